#include "ir/formats/text/scanner.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/support/strings.h"

namespace seamline::text {
namespace {

constexpr std::string_view kWordMarks = "_.-+";

}  // namespace

bool IsPlainName(std::string_view name) {
  return !name.empty() && llvm::all_of(name, [](char c) {
    return llvm::isAlnum(c) || llvm::is_contained(kWordMarks, c);
  });
}

Scanner::Scanner(std::string_view text, std::string_view file)
    : Cursor(text, file, {.comment = '#', .word_marks = kWordMarks}) {}

std::string Scanner::Name() {
  if (Peek() == '"') return String();
  const std::string_view word = PeekWord();
  if (word.empty()) FailHere("expected a name");
  position_ += word.size();
  return std::string(word);
}

std::string Scanner::String() {
  const size_t start = Position();
  Expect("\"");
  std::string value;
  while (!error_) {
    const char c = position_ < text_.size() ? text_[position_++] : '\n';
    const std::string_view rest = text_.substr(position_);
    if (c == '"') break;
    if (c == '\n') {
      FailAt(start, "this string never ends");
    } else if (c != '\\') {
      value += c;
    } else if (rest.starts_with('"') || rest.starts_with('\\')) {
      value += text_[position_++];
    } else if (uint8_t byte = 0; rest.size() >= 3 && rest[0] == 'x' &&
                                 llvm::tryGetHexFromNibbles(rest[1], rest[2], byte)) {
      value += static_cast<char>(byte);
      position_ += 3;
    } else {
      FailAt(position_ - 1, R"(unknown escape; there are \", \\ and \xNN)");
    }
  }
  return value;
}

int64_t Scanner::Int() {
  const std::string_view word = PeekWord();
  const std::optional<int64_t> value = ParseInt(word);
  if (!value) FailHere("expected an integer");
  position_ += word.size();
  return value.value_or(0);
}

Attribute Scanner::Scalar() {
  if (Peek() == '"') return String();
  const std::string_view word = PeekWord();
  Attribute value = word == "true";
  if (const auto whole = ParseInt(word)) {
    value = *whole;
  } else if (const auto real = ParseDouble(word)) {
    value = *real;
  } else if (word != "true" && word != "false") {
    FailHere("expected a number, a string, true or false");
  }
  position_ += word.size();
  return value;
}

Attribute Scanner::List() {
  const size_t start = Position();
  std::vector<int64_t> ints;
  std::vector<double> numbers;
  std::vector<std::string> strings;
  for (bool first = true; NextItem(']', first);) {
    const Attribute item = Scalar();
    if (const auto whole = AsInt(item)) ints.push_back(*whole);
    if (const auto number = AsDouble(item)) numbers.push_back(*number);
    if (auto string = AsString(item)) strings.push_back(*std::move(string));
  }
  if (!strings.empty() && !numbers.empty()) FailAt(start, "a list mixes strings and numbers");
  if (!strings.empty()) return strings;
  if (ints.size() == numbers.size()) return ints;
  return numbers;
}

Attribute Scanner::Literal() { return Accept("[") ? List() : Scalar(); }

Type Scanner::ParseType() {
  Type type;
  if (Accept("opaque")) return {.kind = TypeKind::kOpaque};
  if (Accept("state")) {
    type.kind = TypeKind::kState;
  } else if (Accept("list")) {
    type.kind = TypeKind::kList;
  }
  if (type.kind != TypeKind::kTensor) Expect("<");
  const std::string_view word = PeekWord();
  const std::optional<DType> dtype = ParseDType(word);
  if (!dtype) FailHere("expected a type, as in fp16[1,3,?,?]");
  position_ += word.size();
  type.dtype = dtype.value_or(DType::kUnknown);
  Expect("[");
  type.ranked = !Accept("*");
  if (!type.ranked) Expect("]");
  for (bool first = true; type.ranked && NextItem(']', first);) {
    if (Peek() == '-') FailHere("a dimension is ? or at least 0");
    type.dims.push_back(Accept("?") ? kUnknownDim : Int());
  }
  if (type.kind != TypeKind::kTensor) Expect(">");
  return type;
}

}  // namespace seamline::text
