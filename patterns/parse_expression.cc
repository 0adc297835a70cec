#include <utility>

#include "patterns/parser.h"

namespace seamline::rules {

Syntax Parser::WholeExpression() {
  Syntax expression = Expression();
  if (!Sees(Token::Kind::kEnd)) Expected("the end of the expression");
  return expression;
}

Syntax Parser::LeftToRight(Production operand, std::initializer_list<std::string_view> operators) {
  const Span start = Peek().span;
  Syntax left = (this->*operand)();
  while (SeesAny(operators)) {
    std::string sign(Take().text);
    Syntax right = (this->*operand)();
    left = Make(Kind::kBinary, start, Children(std::move(left), std::move(right)), std::move(sign));
  }
  return left;
}

Syntax Parser::Or() { return LeftToRight(&Parser::And, {"or"}); }
Syntax Parser::And() { return LeftToRight(&Parser::Not, {"and"}); }
Syntax Parser::Default() { return LeftToRight(&Parser::Sum, {"??"}); }
Syntax Parser::Sum() { return LeftToRight(&Parser::Product, {"+", "-"}); }
Syntax Parser::Product() { return LeftToRight(&Parser::Signed, {"*", "/", "//", "%"}); }

Syntax Parser::Not() {
  const Span start = Peek().span;
  if (!Accept("not")) return Comparison();
  return Make(Kind::kUnary, start, Children(Nested(&Parser::Not)), "not");
}

Syntax Parser::Comparison() {
  const Span start = Peek().span;
  Syntax left = Default();
  if (Sees("is") || Sees("in") || (Sees("not") && Sees("in", 1))) {
    const bool is_pattern = Accept("is");
    const bool negated = Accept("not");
    if (!is_pattern) Expect("in");
    Syntax right = is_pattern ? Pattern() : Default();
    Syntax test = Make(is_pattern ? Kind::kIs : Kind::kBinary, start,
                       Children(std::move(left), std::move(right)), "in");
    if (!negated) return test;
    return Make(Kind::kUnary, start, Children(std::move(test)), "not");
  }
  // a < b < c is a < b and b < c.
  Syntax chain;
  while (SeesAny({"==", "!=", "<", "<=", ">", ">="})) {
    std::string sign(Take().text);
    Syntax right = Default();
    Syntax link = Make(Kind::kBinary, start, Children(std::move(left), right), std::move(sign));
    chain = chain.kind == Kind::kOmitted
                ? std::move(link)
                : Make(Kind::kBinary, start, Children(std::move(chain), std::move(link)), "and");
    left = std::move(right);
  }
  if (chain.kind == Kind::kOmitted) return left;
  return chain;
}

Syntax Parser::Signed() {
  const Span start = Peek().span;
  if (Accept("-")) return Make(Kind::kUnary, start, Children(Nested(&Parser::Signed)), "-");
  Syntax base = Postfix();
  if (!Accept("**")) return base;
  return Make(Kind::kBinary, start, Children(std::move(base), Nested(&Parser::Signed)), "**");
}

Syntax Parser::Postfix() {
  Syntax node = Primary();
  while (SeesAny({".", "["})) {
    if (Accept(".")) {
      const Span start = node.span;
      Syntax member = Name();
      node = Make(Kind::kMember, start, Children(std::move(node)), std::move(member.text));
    } else {
      node = Subscript(std::move(node));
    }
  }
  return node;
}

Syntax Parser::Subscript(Syntax object) {
  const Span start = object.span;
  Expect("[");
  std::vector<Syntax> parts = Children(std::move(object), Sees(":") ? Syntax() : Expression());
  const bool is_slice = Accept(":");
  if (is_slice) parts.push_back(Sees("]") ? Syntax() : Expression());
  Expect("]");
  return Make(is_slice ? Kind::kSlice : Kind::kIndex, start, std::move(parts));
}

Syntax Parser::Primary() {
  const Span start = Peek().span;
  if (Sees(Token::Kind::kNumber)) return Number();
  if (Sees(Token::Kind::kString)) return String();
  if (Sees("if")) return Conditional();
  if (Sees("let")) return Let();
  if (Sees("fold")) return Fold();
  if (Accept("(")) {
    Syntax inner = Element();
    Expect(")");
    return inner;
  }
  if (Accept("[")) {
    std::vector<Syntax> elements = Items(&Parser::Element, "]");
    if (elements.size() == 1 && elements[0].kind == Kind::kComprehension &&
        elements[0].text == "bare") {
      return Make(Kind::kComprehension, start, std::move(elements[0].children));
    }
    return Make(Kind::kList, start, std::move(elements));
  }
  if (!Sees(Token::Kind::kName)) Expected("an expression");
  size_t ahead = 1;
  while (Sees(".", ahead) && Sees(Token::Kind::kName, ahead + 1)) ahead += 2;
  return Sees("(", ahead) ? Call() : Name();
}

Syntax Parser::Call() {
  Syntax name = QualifiedName();
  Expect("(");
  return Make(Kind::kCall, name.span, Items(&Parser::Argument, ")"), std::move(name.text));
}

Syntax Parser::Argument() { return Labelled(&Parser::Element); }

// An expression, or a comprehension without its brackets.
Syntax Parser::Element() {
  const Span start = Peek().span;
  Syntax element = Expression();
  if (!Sees("for")) return element;
  std::vector<Syntax> parts = Children(std::move(element));
  while (SeesAny({"for", "if"})) {
    const Token& keyword = Take();
    if (keyword.text == "if") {
      parts.push_back(Expression());
    } else {
      Syntax names = Names();
      Expect("in");
      parts.push_back(Make(Kind::kFor, keyword.span, Children(std::move(names), Expression())));
    }
  }
  return Make(Kind::kComprehension, start, std::move(parts), "bare");
}

Syntax Parser::Conditional() {
  const Span start = Take().span;
  std::vector<Syntax> parts = Children(Expression());
  Expect("then");
  parts.push_back(Expression());
  Expect("else");
  parts.push_back(Expression());
  return Make(Kind::kIf, start, std::move(parts));
}

Syntax Parser::Let() {
  const Span start = Take().span;
  std::vector<Syntax> parts = Children(Names());
  Expect("=");
  parts.push_back(Expression());
  Expect(";");
  parts.push_back(Expression());
  return Make(Kind::kLet, start, std::move(parts));
}

Syntax Parser::Fold() {
  const Span start = Take().span;
  std::vector<Syntax> parts = Children(Names());
  Expect("=");
  parts.push_back(Expression());
  Expect("for");
  parts.push_back(Names());
  Expect("in");
  parts.push_back(Expression());
  Expect("do");
  parts.push_back(Expression());
  return Make(Kind::kFold, start, std::move(parts));
}

// A name to bind, or a list of names to unpack into.
Syntax Parser::Names() {
  const Span start = Peek().span;
  if (!Accept("[")) return Name();
  return Make(Kind::kList, start, Items(&Parser::Name, "]"));
}

}  // namespace seamline::rules
