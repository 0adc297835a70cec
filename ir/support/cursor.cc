#include "ir/support/cursor.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {

bool Cursor::IsInWord(char c) const {
  return llvm::isAlnum(c) || llvm::is_contained(syntax_.word_marks, c);
}

size_t Cursor::Position() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (llvm::isSpace(c)) {
      ++position_;
    } else if (c == syntax_.comment && c != '\0') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else {
      break;
    }
  }
  return position_;
}

std::string_view Cursor::PeekWord() {
  if (AtEnd()) return {};
  size_t end = position_;
  while (end < text_.size() && IsInWord(text_[end])) ++end;
  return text_.substr(position_, end - position_);
}

bool Cursor::Accept(char mark) {
  if (Peek() != mark) return false;
  ++position_;
  return true;
}

void Cursor::Expect(char mark) {
  if (!Accept(mark)) FailHere(fmt::format("expected '{}'", mark));
}

bool Cursor::Accept(std::string_view token) {
  if (!IsInWord(token.front())) return Accept(token.front());
  if (PeekWord() != token) return false;
  position_ += token.size();
  return true;
}

void Cursor::Expect(std::string_view token) {
  if (!Accept(token)) FailHere(fmt::format("expected '{}'", token));
}

bool Cursor::NextItem(char closing, bool& first) {
  if (error_ || Accept(closing)) return false;
  if (!std::exchange(first, false) && !Accept(',')) {
    FailHere(fmt::format("expected ',' or '{}'", closing));
  }
  return !error_;
}

void Cursor::FailAt(size_t position, std::string_view message) {
  if (error_) return;
  const bool stops_short = syntax_.is_generated && position == text_.size();
  error_ =
      Error{PointAt(file_, text_, position,
                    fmt::format("{}{}", stops_short ? "the file is truncated: " : "", message))};
}

}  // namespace seamline
