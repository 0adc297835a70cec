#include "patterns/parser.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>

namespace seamline::rules {
namespace {

constexpr int kMaxDepth = 64;
constexpr int kMaxHeight = 128;
constexpr int kMaxSize = 50'000;

Syntax Literal(Span span, std::string text) {
  Syntax node;
  node.kind = Syntax::Kind::kString;
  node.span = span;
  node.text = std::move(text);
  return node;
}

}  // namespace

std::vector<Declaration> ParseFile(const SourceFile& file, Diagnostics& diagnostics) {
  return Parser({&file, 0, file.text.size()}, diagnostics).File();
}

Syntax ParseExpression(Span span, Diagnostics& diagnostics) {
  return Parser(span, diagnostics).WholeExpression();
}

Parser::Parser(Span span, Diagnostics& diagnostics)
    : diagnostics_(diagnostics), tokens_(Tokenize(span, diagnostics)) {}

const Token& Parser::Take() {
  const Token& token = Peek();
  if (token.kind != Token::Kind::kEnd) ++next_;
  return token;
}

void Parser::Expect(std::string_view text) {
  if (!Accept(text)) Expected(fmt::format("'{}'", text));
}

void Parser::Expected(std::string_view what) {
  std::string found = fmt::format("'{}'", Peek().text);
  if (Sees(Token::Kind::kEnd)) found = "the end";
  if (Sees(Token::Kind::kString)) found = "a string";
  diagnostics_.Report(Peek().span, fmt::format("expected {}, found {}", what, found));
}

Syntax Parser::Make(Kind kind, Span start, std::vector<Syntax> children, std::string text) {
  Syntax node;
  node.kind = kind;
  node.span = start;
  if (next_ > 0) node.span.end = std::max(start.end, tokens_[next_ - 1].span.end);
  node.text = std::move(text);
  node.children = std::move(children);
  for (const Syntax& child : node.children) {
    node.height = std::max(node.height, static_cast<int16_t>(child.height + 1));
    node.size += child.size;
  }
  if (node.height > kMaxHeight || node.size > kMaxSize) {
    diagnostics_.Report(start, "this is too long; name its parts with 'let' or 'pattern'");
  }
  return node;
}

Syntax Parser::Nested(Production production) {
  if (depth_ == kMaxDepth) {
    diagnostics_.Report(Peek().span, "this nests too deeply; name its parts");
    return {};
  }
  ++depth_;
  Syntax node = (this->*production)();
  --depth_;
  return node;
}

std::vector<Syntax> Parser::Items(Production item, std::string_view close) {
  std::vector<Syntax> items;
  while (!Sees(close)) {
    items.push_back((this->*item)());
    if (!Accept(",")) break;
  }
  if (!Accept(close)) Expected(fmt::format("',' or '{}'", close));
  return items;
}

Syntax Parser::Labelled(Production value) {
  if (!Sees(Token::Kind::kName) || !Sees(":", 1)) return (this->*value)();
  const Token& label = Take();
  Take();
  Syntax node = (this->*value)();
  node.label_span = label.span;
  return node;
}

Syntax Parser::Name() {
  if (!Sees(Token::Kind::kName)) Expected("a name");
  const Token& token = Take();
  return Make(Kind::kName, token.span, {}, std::string(token.text));
}

Syntax Parser::QualifiedName() {
  Syntax name = Name();
  while (Accept(".")) {
    const Syntax part = Name();
    name = Make(Kind::kName, name.span, {}, name.text + "." + part.text);
  }
  return name;
}

Syntax Parser::Number() {
  if (!Sees(Token::Kind::kNumber)) Expected("a number");
  const Token& token = Take();
  std::string digits(token.text);
  std::erase(digits, '_');
  const bool is_float = digits.find_first_of(".eE") != std::string::npos;
  Syntax node = Make(is_float ? Kind::kFloat : Kind::kInteger, token.span);
  const llvm::StringRef text(digits);
  if (is_float ? text.getAsDouble(node.real) || !std::isfinite(node.real)
               : text.getAsInteger(10, node.integer)) {
    diagnostics_.Report(token.span, fmt::format("'{}' is not a 64-bit number", token.text));
  }
  return node;
}

Syntax Parser::String() {
  const Span start = Peek().span;
  if (!Sees(Token::Kind::kString)) Expected("a string");
  std::vector<Syntax> parts = Children(Literal(start, ""));
  while (Sees(Token::Kind::kString)) StringParts(Take(), parts);
  if (parts.size() == 1) return Make(Kind::kString, start, {}, std::move(parts[0].text));
  return Make(Kind::kFormat, start, std::move(parts));
}

// `parts` ends in a literal, before and after.
void Parser::StringParts(const Token& token, std::vector<Syntax>& parts) {
  const std::string_view text = token.text.substr(0, token.text.size() - 1);
  const auto within = [&](size_t begin, size_t end) {
    return Span{token.span.file, token.span.begin + begin, token.span.begin + end};
  };
  for (size_t i = 1; i < text.size() && !diagnostics_.failed(); ++i) {
    if (text[i] == '\\') {
      if (std::string_view("n\\\"'").find(text[++i]) == std::string_view::npos) {
        diagnostics_.Report(within(i - 1, i + 1), R"(unknown escape; there are \n, \\, \" and \')");
      }
      parts.back().text += text[i] == 'n' ? '\n' : text[i];
    } else if (text.substr(i, 2) == "{{" || text.substr(i, 2) == "}}") {
      parts.back().text += text[++i];
    } else if (text[i] != '{') {
      parts.back().text += text[i];
    } else if (const size_t close = text.find('}', i); close == std::string_view::npos) {
      diagnostics_.Report(within(i, i + 1), "this '{' is not closed; write '{{' for a brace");
    } else {
      parts.push_back(ParseExpression(within(i + 1, close), diagnostics_));
      parts.push_back(Literal(token.span, ""));
      i = close;
    }
  }
}

}  // namespace seamline::rules
