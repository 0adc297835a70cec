#include "ir/support/cursor.h"

#include <algorithm>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {

Cursor::Cursor(std::string_view text, std::string_view file, Syntax syntax)
    : text_(text), file_(file), is_generated_(syntax.is_generated) {
  const auto mark = [&](std::string_view some, Class as) {
    for (const char c : some) classes_[static_cast<unsigned char>(c)] = as;
  };
  mark("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", Class::kWord);
  mark(syntax.word_marks, Class::kWord);
  mark(" \t\n\v\f\r", Class::kSpace);
  if (syntax.comment != '\0') mark({&syntax.comment, 1}, Class::kComment);
}

size_t Cursor::EndOfLine() const { return std::min(text_.find('\n', position_), text_.size()); }

void Cursor::FailToFind(std::string_view token) { FailHere(fmt::format("expected '{}'", token)); }

bool Cursor::Accept(std::string_view token) {
  if (!IsInWord(token.front())) return Accept(token.front());
  if (PeekWord() != token) return false;
  position_ += token.size();
  return true;
}

void Cursor::Expect(std::string_view token) {
  if (!Accept(token)) FailToFind(token);
}

void Cursor::FailInList(char closing) { FailHere(fmt::format("expected ',' or '{}'", closing)); }

void Cursor::FailAt(size_t position, std::string_view message) {
  if (error_) return;
  const bool stops_short = is_generated_ && position == text_.size();
  error_ =
      Error{PointAt(file_, text_, position,
                    fmt::format("{}{}", stops_short ? "the file is truncated: " : "", message))};
}

}  // namespace seamline
