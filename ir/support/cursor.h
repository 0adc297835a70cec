// A place in a text that is being parsed. The first error sticks, and from then on the input looks
// exhausted, so a parser's loops end without a check after every step.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ir/support/result.h"

namespace seamline {

class Cursor {
 public:
  struct Syntax {
    char comment = '\0';          // opens a comment to the end of the line
    std::string_view word_marks;  // what a word may hold besides letters and digits
    bool is_generated = false;    // by a program, so an early end means a truncated file
  };

  Cursor(std::string_view text, std::string_view file, Syntax syntax);

  // The offset of the next token.
  size_t Position() {
    while (position_ < text_.size() && ClassOf(text_[position_]) >= Class::kSpace) {
      position_ = ClassOf(text_[position_]) == Class::kSpace ? position_ + 1 : EndOfLine();
    }
    return position_;
  }
  void Rewind(size_t position) { position_ = position; }
  bool AtEnd() { return error_ || Position() == text_.size(); }
  char Peek() { return AtEnd() ? '\0' : text_[position_]; }
  std::string_view PeekWord() {
    if (AtEnd()) return {};
    size_t end = position_;
    while (end < text_.size() && IsInWord(text_[end])) ++end;
    return {text_.data() + position_, end - position_};
  }

  bool Accept(char mark) {
    if (Peek() != mark) return false;
    ++position_;
    return true;
  }
  void Expect(char mark) {
    if (!Accept(mark)) FailToFind({&mark, 1});
  }
  // `token` is one mark or a whole word.
  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  // For `for (bool first = true; NextItem(')', first);)`: eats the comma, or the closing mark.
  bool NextItem(char closing, bool& first) {
    if (error_ || Accept(closing)) return false;
    if (!std::exchange(first, false) && !Accept(',')) FailInList(closing);
    return !error_;
  }

  void FailAt(size_t position, std::string_view message);
  void FailHere(std::string_view message) { FailAt(Position(), message); }
  const std::optional<Error>& error() const { return error_; }

 protected:
  bool IsInWord(char c) const { return ClassOf(c) == Class::kWord; }

  std::string_view text_;
  std::string_view file_;
  size_t position_ = 0;
  std::optional<Error> error_;

 private:
  enum class Class : uint8_t { kMark, kWord, kSpace, kComment };

  Class ClassOf(char c) const { return classes_[static_cast<unsigned char>(c)]; }
  size_t EndOfLine() const;
  void FailToFind(std::string_view token);
  void FailInList(char closing);

  std::array<Class, 256> classes_ = {};
  bool is_generated_;
};

}  // namespace seamline
