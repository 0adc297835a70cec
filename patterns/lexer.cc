#include "patterns/lexer.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace seamline::rules {
namespace {

// Longer signs come before their prefixes.
constexpr std::string_view kSigns[] = {"...", "==", "!=", "<=", ">=", "//", "**", "??", "(", ")",
                                       "[",   "]",  "{",  "}",  ",",  ":",  ";",  ".",  "@", "|",
                                       "?",   "=",  "<",  ">",  "+",  "-",  "*",  "/",  "%"};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

size_t NameLength(std::string_view text) {
  return std::ranges::find_if_not(text, IsNameCharacter) - text.begin();
}

// Takes in trailing letters too, so that "3x3" is one bad number and not two tokens.
size_t NumberLength(std::string_view text) {
  size_t length = NameLength(text);
  const auto continues_with = [&](std::string_view signs) {
    return length + 1 < text.size() && signs.find(text[length]) != std::string_view::npos &&
           llvm::isDigit(text[length + 1]);
  };
  if (continues_with(".")) length += 1 + NameLength(text.substr(length + 1));
  if (llvm::toLower(text[length - 1]) == 'e' && continues_with("+-")) {
    length += 1 + NameLength(text.substr(length + 1));
  }
  return length;
}

// Zero if the line ends first.
size_t StringLength(std::string_view text) {
  for (size_t i = 1; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == text[0]) return i + 1;
    if (text[i] == '\\') ++i;
  }
  return 0;
}

size_t SignLength(std::string_view text) {
  for (const std::string_view sign : kSigns) {
    if (text[0] == sign[0] && text.starts_with(sign)) return sign.size();
  }
  return 0;
}

size_t BlankLength(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) return kByteOrderMark.size();
  if (text[0] == '#') return std::min(text.find('\n'), text.size());
  return llvm::isSpace(text[0]) ? 1 : 0;
}

std::pair<Token::Kind, size_t> Measure(std::string_view text) {
  if (llvm::isDigit(text[0])) return {Token::Kind::kNumber, NumberLength(text)};
  if (IsNameCharacter(text[0])) return {Token::Kind::kName, NameLength(text)};
  if (text[0] == '"' || text[0] == '\'') return {Token::Kind::kString, StringLength(text)};
  return {Token::Kind::kSign, SignLength(text)};
}

std::string Complaint(char c) {
  if (c == '"' || c == '\'') return "this string does not end on its line";
  if (c == '&') return "unexpected '&'; write 'and'";
  if (c == '!') return "unexpected '!'; write 'not'";
  if (llvm::isPrint(c)) return fmt::format("unexpected '{}'", c);
  return fmt::format("unexpected byte 0x{:02X}; rule files are UTF-8 text",
                     static_cast<uint8_t>(c));
}

}  // namespace

std::vector<Token> Tokenize(Span span, Diagnostics& diagnostics) {
  const std::string_view text = std::string_view(span.file->text).substr(0, span.end);
  std::vector<Token> tokens;
  tokens.reserve(std::min<size_t>((span.end - span.begin) / 3 + 2, 1 << 14));
  size_t at = span.begin;
  while (at < text.size()) {
    const std::string_view rest = text.substr(at);
    if (const size_t blank = BlankLength(rest); blank > 0) {
      at += blank;
      continue;
    }
    const auto [kind, length] = Measure(rest);
    if (length == 0) {
      diagnostics.Report({span.file, at, at + 1}, Complaint(rest[0]));
      break;
    }
    tokens.push_back({kind, rest.substr(0, length), {span.file, at, at + length}});
    at += length;
  }
  const size_t end = tokens.empty() ? span.begin : tokens.back().span.end;
  tokens.push_back({Token::Kind::kEnd, "", {span.file, end, end}});
  return tokens;
}

}  // namespace seamline::rules
