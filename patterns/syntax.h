// The syntax tree of a rule file, before any name is resolved.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "patterns/source.h"

namespace seamline::rules {

// An expression or a pattern. The comments give `text` in quotes, then the children.
struct Syntax {
  enum class Kind : uint8_t {
    kOmitted,
    kInteger,
    kFloat,
    kString,  // "content"
    kName,    // "name", or in a pattern "dialect.name"
    kList,    // elements

    // Expressions only.
    kFormat,         // parts
    kMember,         // "name" object
    kIndex,          // object, index
    kSlice,          // object, begin, end
    kCall,           // "name" arguments
    kUnary,          // "operator" operand
    kBinary,         // "operator" left, right
    kIf,             // condition, then, else
    kLet,            // names, value, body
    kFold,           // names, initial value, names, list, body
    kComprehension,  // element, then each kFor or condition
    kFor,            // names, list
    kIs,             // subject, pattern

    // Patterns only.
    kApply,     // head, operands
    kOptional,  // kApply
    kEither,    // alternatives
    kCapture,   // "name" pattern
    kResult,    // pattern, kInteger
    kGuard,     // pattern, condition
    kMaybe,     // pattern
    kRepeat,    // pattern
  };

  // The name in front of an argument or operand, or empty.
  std::string_view label() const { return label_span.text(); }

  Kind kind = Kind::kOmitted;
  // Of the whole subtree. The parser bounds both, so that walks may recurse.
  int16_t height = 1;
  int32_t size = 1;
  Span span;
  std::string text;
  int64_t integer = 0;
  double real = 0;
  std::vector<Syntax> children;
  Span label_span;
};

struct Clause {
  Syntax keyword;
  std::vector<Syntax> arguments;
};

struct Declaration {
  Syntax keyword;
  Syntax name;
  std::vector<Syntax> names;  // A definition's parameters, or the places of a rule.
  Syntax body;                // Of a definition.
  std::vector<Clause> clauses;
};

// The declarations after `version`. They are incomplete if `diagnostics` has failed.
std::vector<Declaration> ParseFile(const SourceFile& file, Diagnostics& diagnostics);
// An expression that is the whole of `span`.
Syntax ParseExpression(Span span, Diagnostics& diagnostics);

}  // namespace seamline::rules
