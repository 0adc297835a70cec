#include <utility>

#include "patterns/parser.h"

namespace seamline::rules {

Syntax Parser::Alternatives() {
  const Span start = Peek().span;
  Accept("|");
  std::vector<Syntax> alternatives;
  do {
    alternatives.push_back(Captured());
  } while (Accept("|"));
  if (alternatives.size() == 1) return std::move(alternatives[0]);
  return Make(Kind::kEither, start, std::move(alternatives));
}

Syntax Parser::Captured() {
  if (!Sees("@", 1)) return Applied();
  Syntax name = Name();
  Take();
  return Make(Kind::kCapture, name.span, Children(Nested(&Parser::Captured)), std::move(name.text));
}

Syntax Parser::Applied() {
  const Span start = Peek().span;
  Syntax node = Atom();
  const bool optional = Sees("?") && Sees("(", 1) && Accept("?");
  if (Accept("(")) {
    std::vector<Syntax> parts = Items(&Parser::LabelledOperand, ")");
    parts.insert(parts.begin(), std::move(node));
    node = Make(Kind::kApply, start, std::move(parts));
  }
  if (optional) node = Make(Kind::kOptional, start, Children(std::move(node)));
  if (Accept("[")) {
    Syntax index = Number();
    Expect("]");
    node = Make(Kind::kResult, start, Children(std::move(node), std::move(index)));
  }
  return node;
}

Syntax Parser::Atom() {
  const Span start = Peek().span;
  if (Sees(Token::Kind::kNumber)) return Number();
  if (Sees(Token::Kind::kString)) return String();
  if (Accept("-")) {
    Syntax number = Number();
    number.integer = -number.integer;
    number.real = -number.real;
    number.span.begin = start.begin;
    return number;
  }
  if (Accept("[")) return Make(Kind::kList, start, Items(&Parser::Operand, "]"));
  if (Accept("(")) {
    Syntax inner = Pattern();
    if (Accept("where")) {
      inner = Make(Kind::kGuard, inner.span, Children(inner, Expression()));
    }
    Expect(")");
    return inner;
  }
  if (!Sees(Token::Kind::kName)) Expected("a pattern");
  return QualifiedName();
}

Syntax Parser::Operand() {
  const Span start = Peek().span;
  Syntax node = Pattern();
  if (Accept("?")) return Make(Kind::kMaybe, start, Children(std::move(node)));
  if (Accept("...")) return Make(Kind::kRepeat, start, Children(std::move(node)));
  return node;
}

Syntax Parser::LabelledOperand() { return Labelled(&Parser::Operand); }

}  // namespace seamline::rules
