// Cuts rule text into tokens. Keywords are ordinary names, which the parser knows by position.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "patterns/source.h"

namespace seamline::rules {

struct Token {
  enum class Kind : uint8_t { kName, kNumber, kString, kSign, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;  // A string keeps its quotes and escapes.
  Span span;
};

// The tokens of `span` up to the first error, always ending in a kEnd.
std::vector<Token> Tokenize(Span span, Diagnostics& diagnostics);

}  // namespace seamline::rules
