// A place in a text that is being parsed. The first error sticks, and from then on the input looks
// exhausted, so a parser's loops end without a check after every step.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

class Cursor {
 public:
  struct Syntax {
    char comment = '\0';          // opens a comment to the end of the line
    std::string_view word_marks;  // what a word may hold besides letters and digits
    bool is_generated = false;    // by a program, so an early end means a truncated file
  };

  Cursor(std::string_view text, std::string_view file, Syntax syntax)
      : text_(text), file_(file), syntax_(syntax) {}

  // The offset of the next token.
  size_t Position();
  void Rewind(size_t position) { position_ = position; }
  bool AtEnd() { return error_ || Position() == text_.size(); }
  char Peek() { return AtEnd() ? '\0' : text_[position_]; }
  std::string_view PeekWord();

  bool Accept(char mark);
  void Expect(char mark);
  // `token` is one mark or a whole word.
  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  // For `for (bool first = true; NextItem(')', first);)`: eats the comma, or the closing mark.
  bool NextItem(char closing, bool& first);

  void FailAt(size_t position, std::string_view message);
  void FailHere(std::string_view message) { FailAt(Position(), message); }
  const std::optional<Error>& error() const { return error_; }

 protected:
  bool IsInWord(char c) const;

  std::string_view text_;
  std::string_view file_;
  size_t position_ = 0;
  std::optional<Error> error_;

 private:
  Syntax syntax_;
};

}  // namespace seamline
