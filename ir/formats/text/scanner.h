// The tokens and literals of the text IR.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ir/attribute.h"
#include "ir/support/cursor.h"
#include "ir/support/result.h"
#include "ir/type.h"

namespace seamline::text {

// Whether `name` can be written without quotes.
bool IsPlainName(std::string_view name);

class Scanner : public Cursor {
 public:
  Scanner(std::string_view text, std::string_view file);

  std::string Name();  // a word, or a quoted string
  std::string String();
  int64_t Int();
  Attribute Literal();
  Type ParseType();

 private:
  Attribute Scalar();
  Attribute List();
};

}  // namespace seamline::text
