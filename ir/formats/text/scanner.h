// The tokens and literals of the text IR. The first error sticks, and from then on the input
// looks exhausted, so the parser's loops end without a check after every step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/attribute.h"
#include "ir/result.h"
#include "ir/type.h"

namespace seamline::text {

// Whether `name` can be written without quotes.
bool IsPlainName(std::string_view name);

class Scanner {
 public:
  Scanner(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  // The offset of the next token.
  size_t Position();
  void Rewind(size_t position) { position_ = position; }
  bool AtEnd() { return error_ || Position() == text_.size(); }
  char Peek() { return AtEnd() ? '\0' : text_[position_]; }
  std::string_view PeekWord();

  // `token` is punctuation or a whole word.
  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  // For `while (scanner.NextItem(")", first))`: eats the comma, or the closing token.
  bool NextItem(std::string_view closing, bool& first);

  std::string Name();  // a word, or a quoted string
  std::string String();
  int64_t Int();
  Attribute Literal();
  Type ParseType();

  void FailAt(size_t position, std::string_view message);
  void FailHere(std::string_view message) { FailAt(Position(), message); }
  const std::optional<Error>& error() const { return error_; }

 private:
  Attribute Scalar();
  Attribute List();

  std::string_view text_;
  std::string_view file_;
  size_t position_ = 0;
  std::optional<Error> error_;
};

}  // namespace seamline::text
