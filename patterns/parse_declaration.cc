#include <fmt/format.h>

#include <algorithm>

#include "ir/support/strings.h"
#include "patterns/parser.h"

namespace seamline::rules {
namespace {

constexpr int64_t kVersion = 1;

const std::vector<std::string>& DeclarationKeywords() {
  static const std::vector<std::string> keywords = {
      "dialect", "source",  "ops",    "pattern", "let",       "disable", "support", "limit",
      "refuse",  "blocker", "hazard", "advice",  "composite", "rewrite", "cost"};
  return keywords;
}

const std::vector<std::string>& ClauseKeywords() {
  static const std::vector<std::string> keywords = {
      "match",  "let",     "where",  "require", "say",     "found", "limit",     "evidence",
      "source", "fix",     "recipe", "atomic",  "escapes", "into",  "exactness", "precondition",
      "range",  "assumes", "param",  "pass",    "ms",      "saves", "certainty"};
  return keywords;
}

bool Contains(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::vector<Declaration> Parser::File() {
  Version();
  std::vector<Declaration> declarations;
  while (!Sees(Token::Kind::kEnd)) declarations.push_back(OneDeclaration());
  return declarations;
}

void Parser::Version() {
  if (!Accept("version")) Expected(fmt::format("a rule file to start with 'version {}'", kVersion));
  const Syntax version = Number();
  if (version.integer != kVersion) {
    diagnostics_.Report(version.span, fmt::format("this build reads version {} only", kVersion));
  }
}

Declaration Parser::OneDeclaration() {
  if (!Contains(DeclarationKeywords(), Peek().text)) {
    diagnostics_.Report(Peek().span,
                        fmt::format("expected a declaration, found '{}'{}", Peek().text,
                                    DidYouMean(Peek().text, DeclarationKeywords())));
  }
  Declaration declaration;
  declaration.keyword = Name();
  declaration.name = Name();
  const std::string& keyword = declaration.keyword.text;
  if (keyword == "source") {
    declaration.body = String();
  } else if (keyword == "ops" || keyword == "pattern") {
    Definition(declaration, &Parser::Pattern);
  } else if (keyword == "let") {
    Definition(declaration, &Parser::Expression);
  } else if (keyword != "dialect" && keyword != "disable") {
    RuleBody(declaration);
  }
  return declaration;
}

void Parser::Definition(Declaration& declaration, Production body) {
  if (declaration.keyword.text != "ops" && Accept("(")) {
    declaration.names = Items(&Parser::Name, ")");
  }
  Expect("=");
  declaration.body = (this->*body)();
}

void Parser::RuleBody(Declaration& declaration) {
  if (Accept("on")) {
    do {
      declaration.names.push_back(Name());
    } while (Accept(","));
  }
  Expect("{");
  if (!SeesAny({"match", "pass"})) Expected("'match', which comes first in a rule");
  while (!Sees("}") && !Sees(Token::Kind::kEnd)) declaration.clauses.push_back(OneClause());
  Expect("}");
}

Clause Parser::OneClause() {
  if (!Contains(ClauseKeywords(), Peek().text)) {
    diagnostics_.Report(
        Peek().span,
        fmt::format("expected a clause or '}}', found '{}'{}", Peek().text,
                    Sees("=") ? "; compare with '=='" : DidYouMean(Peek().text, ClauseKeywords())));
  }
  Clause clause{Name(), {}};
  const std::string& keyword = clause.keyword.text;
  std::vector<Syntax>& arguments = clause.arguments;
  if (keyword == "match") {
    arguments.push_back(Pattern());
  } else if (keyword == "let" || keyword == "param") {
    arguments.push_back(keyword == "let" ? Names() : Name());
    Expect("=");
    arguments.push_back(Expression());
    if (keyword == "param") arguments.push_back(String());
    Accept(";");
  } else if (keyword == "require") {
    arguments.push_back(Expression());
    if (Accept("else")) arguments.push_back(Expression());
  } else if (keyword == "source") {
    do {
      arguments.push_back(Sees(Token::Kind::kString) ? String() : Name());
    } while (Accept(","));
  } else if (keyword == "exactness" || keyword == "certainty" ||
             (keyword == "evidence" && !Sees("("))) {
    arguments.push_back(Name());
  } else if (keyword == "evidence") {
    const Span start = Peek().span;
    arguments.push_back(Make(Kind::kFormat, start, Children(Expression())));
  } else if (keyword != "atomic" && keyword != "escapes") {
    arguments.push_back(Expression());
  }
  return clause;
}

}  // namespace seamline::rules
