// The recursive-descent parser behind syntax.h. After an error it sees only the end of the text,
// so that every loop stops and no caller needs to check.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "patterns/lexer.h"
#include "patterns/syntax.h"

namespace seamline::rules {

class Parser {
 public:
  Parser(Span span, Diagnostics& diagnostics);

  std::vector<Declaration> File();
  Syntax WholeExpression();

 private:
  using Kind = Syntax::Kind;
  using Production = Syntax (Parser::*)();

  // Tokens and trees (parser.cc).
  const Token& Peek(size_t ahead = 0) const {
    if (diagnostics_.failed() || next_ + ahead >= tokens_.size()) return tokens_.back();
    return tokens_[next_ + ahead];
  }
  const Token& Take();
  bool Sees(std::string_view text, size_t ahead = 0) const { return Peek(ahead).text == text; }
  bool Sees(Token::Kind kind, size_t ahead = 0) const { return Peek(ahead).kind == kind; }
  bool SeesAny(std::initializer_list<std::string_view> texts) const {
    const std::string_view next = Peek().text;
    return !next.empty() && std::any_of(texts.begin(), texts.end(), [&](std::string_view text) {
      return text[0] == next[0] && text == next;
    });
  }
  bool Accept(std::string_view text) {
    const bool seen = Sees(text);
    if (seen) ++next_;
    return seen;
  }
  void Expect(std::string_view text);
  void Expected(std::string_view what);
  // A node that spans from `start` to the last token taken.
  Syntax Make(Kind kind, Span start, std::vector<Syntax> children = {}, std::string text = {});
  // Runs a production that can recur, within the limit on depth.
  Syntax Nested(Production production);
  // Items up to `close`, separated by commas.
  std::vector<Syntax> Items(Production item, std::string_view close);
  Syntax Labelled(Production value);
  Syntax Name();
  Syntax QualifiedName();
  Syntax Number();
  Syntax String();
  void StringParts(const Token& token, std::vector<Syntax>& parts);

  // Declarations (parse_declaration.cc).
  void Version();
  Declaration OneDeclaration();
  void Definition(Declaration& declaration, Production body);
  void RuleBody(Declaration& declaration);
  Clause OneClause();

  // Expressions, loosest first (parse_expression.cc).
  Syntax Expression() { return Nested(&Parser::Or); }
  Syntax LeftToRight(Production operand, std::initializer_list<std::string_view> operators);
  Syntax Or();
  Syntax And();
  Syntax Not();
  Syntax Comparison();
  Syntax Default();
  Syntax Sum();
  Syntax Product();
  Syntax Signed();
  Syntax Postfix();
  Syntax Subscript(Syntax object);
  Syntax Primary();
  Syntax Call();
  Syntax Argument();
  Syntax Element();
  Syntax Conditional();
  Syntax Let();
  Syntax Fold();
  Syntax Names();

  // Patterns, loosest first (parse_pattern.cc).
  Syntax Pattern() { return Nested(&Parser::Alternatives); }
  Syntax Alternatives();
  Syntax Captured();
  Syntax Applied();
  Syntax Atom();
  Syntax Operand();
  Syntax LabelledOperand();

  Diagnostics& diagnostics_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

// Children for Make, moved rather than copied as an initializer list's would be.
template <typename... Nodes>
std::vector<Syntax> Children(Nodes... nodes) {
  std::vector<Syntax> children;
  children.reserve(sizeof...(nodes));
  (children.push_back(std::move(nodes)), ...);
  return children;
}

}  // namespace seamline::rules
