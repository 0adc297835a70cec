#include "ir/formats/coreml/mil_literals.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "ir/formats/coreml/description.h"
#include "ir/support/strings.h"

namespace seamline::coreml {
namespace {

constexpr int kMaxLiteralDepth = 32;
constexpr std::string_view kTensorOpening = "tensor<";
constexpr size_t kLongestKnownType = 256;

bool IsCompoundType(std::string_view word) {
  return word == "tensor" || word == "tensor_buffer" || word == "state" || word == "list" ||
         word == "tuple" || word == "dict";
}

std::optional<double> ParseFloat(std::string_view word) {
  using Limits = std::numeric_limits<double>;
  const double sign = word.starts_with('-') ? -1 : 1;
  const std::string_view size = word.substr(sign < 0 ? 1 : 0);
  if (size == "nan") return Limits::quiet_NaN();
  if (size == "inf") return sign * Limits::infinity();
  return ParseDouble(word);
}

std::optional<int64_t> ParseWhole(std::string_view word, DType dtype) {
  if (dtype == DType::kBool) {
    return word == "true" || word == "false" ? std::optional<int64_t>(word == "true")
                                             : std::nullopt;
  }
  if (uint64_t value = 0; dtype == DType::kUint64) {
    return llvm::to_integer(word, value, 10) ? std::optional(static_cast<int64_t>(value))
                                             : std::nullopt;
  }
  const std::optional<int64_t> value = ParseInt(word);
  if (!value || BitWidth(dtype) == 64) return value;
  const int64_t count = int64_t{1} << BitWidth(dtype);
  const int64_t lowest = IsSignedInteger(dtype) ? -count / 2 : 0;
  return *value >= lowest && *value < lowest + count ? value : std::nullopt;
}

}  // namespace

std::string MilScanner::String() {
  const size_t start = Position();
  Expect('"');
  std::string value;
  while (!error_) {
    size_t stop = position_;
    while (stop < text_.size() && text_[stop] != '"' && text_[stop] != '\\') ++stop;
    if (stop == text_.size()) {
      FailAt(start, "this string never ends");
      break;
    }
    value += text_.substr(position_, stop - position_);
    position_ = stop + 1;
    if (text_[stop] == '"') break;
    // Only these two escapes have been seen. Any other backslash stands for itself.
    const bool escape = text_.substr(position_).find_first_of("\"\\") == 0;
    value += escape ? text_[position_++] : '\\';
  }
  return value;
}

std::optional<std::string_view> MilScanner::TakePlainString() {
  if (AtEnd()) return std::nullopt;
  llvm::StringRef rest = text_.substr(position_);
  if (!rest.consume_front("tensor<string, []>(\"") && !rest.consume_front("string(\""))
    return std::nullopt;
  const llvm::StringRef value = rest.take_until([](char c) { return c == '"' || c == '\\'; });
  rest = rest.drop_front(value.size());
  if (!rest.consume_front("\")")) return std::nullopt;
  position_ = text_.size() - rest.size();
  return value;
}

bool MilScanner::TooDeep(int depth) {
  if (depth > kMaxLiteralDepth)
    FailHere(fmt::format("this nests deeper than {}", kMaxLiteralDepth));
  return error_.has_value();
}

// A variable may be called `state` or `int32`, so the token after the word decides.
bool MilScanner::AtType() {
  const size_t start = Position();
  if (!error_ && text_.substr(start).starts_with(kTensorOpening)) return true;
  const std::string_view word = PeekWord();
  position_ += word.size();
  const char next = Peek();
  position_ = start;
  if (next == '<') return IsCompoundType(word);
  return (next == '(' || IsInWord(next)) && ParseDType(word).has_value();
}

DType MilScanner::ParseElementType() {
  const std::optional<DType> dtype = ParseDType(PeekWord());
  if (!dtype) FailHere("expected an element type, such as fp16");
  Word();
  return dtype.value_or(DType::kUnknown);
}

int64_t MilScanner::ParseDim() {
  if (Accept('?')) return kUnknownDim;
  const int64_t dim = ParseInt(PeekWord()).value_or(-1);
  if (dim < 0) FailHere("expected a size or '?'");
  Word();
  return std::max<int64_t>(dim, 0);
}

Dims MilScanner::ParseDims() {
  Dims dims;
  Expect('[');
  for (bool first = true; NextItem(']', first);) dims.push_back(ParseDim());
  if (dims.size() > kMaxRank) FailHere(fmt::format("a type has over {} dimensions", kMaxRank));
  return dims;
}

// `fp16, [1, 8]`, or for a buffer `fp16, shape=[1, 8], strides=[32, 1]`.
Type MilScanner::ParseTensorType(bool buffer) {
  Type type = Type::Unranked(ParseElementType());
  while (Accept(',')) {
    const bool is_shape = !buffer || Word() == "shape";
    if (buffer) Expect('=');
    const Dims dims = ParseDims();
    if (is_shape) type = Type::Tensor(type.dtype, dims);
  }
  return type;
}

std::optional<SharedType> MilScanner::TakeKnownType() {
  if (AtEnd() || !text_.substr(position_).starts_with(kTensorOpening)) return std::nullopt;
  const std::string_view rest = text_.substr(position_, kLongestKnownType);
  const std::string_view spelling = rest.substr(0, rest.find('>') + 1);
  const auto known = types_.find(spelling);
  if (known == types_.end()) return std::nullopt;
  position_ += spelling.size();
  return known->second;
}

SharedType MilScanner::ParseType() {
  if (const std::optional<SharedType> known = TakeKnownType()) return *known;
  return ParseShape(0).type;
}

MilScanner::Shape MilScanner::ParseShape(int depth) {
  if (depth <= kMaxLiteralDepth) {
    if (const std::optional<SharedType> known = TakeKnownType()) return {.type = *known};
  }
  const size_t start = Position();
  Shape shape = ParseNewShape(depth);
  const std::string_view spelling = text_.substr(start, position_ - start);
  if (!error_ && spelling.starts_with(kTensorOpening)) types_.try_emplace(spelling, shape.type);
  return shape;
}

MilScanner::Shape MilScanner::ParseNewShape(int depth) {
  const std::string_view word = PeekWord();
  if (!IsCompoundType(word)) return {.type = Type::Scalar(ParseElementType())};
  Shape shape{.type = {.kind = TypeKind::kOpaque}};
  if (TooDeep(depth)) return shape;
  Word();
  Expect('<');
  if (word.starts_with("tensor")) {
    shape.type = ParseTensorType(word == "tensor_buffer");
  } else if (word == "tuple" || word == "dict") {
    shape.kind = word == "dict" ? Shape::Kind::kDictionary : Shape::Kind::kTuple;
    do {
      shape.parts.push_back(ParseShape(depth + 1));
    } while (Accept(','));
    if (word == "dict" && shape.parts.size() != 2) FailHere("a dict has a key and a value type");
  } else {
    shape.parts.push_back(ParseShape(depth + 1));
    if (word == "list") shape.kind = Shape::Kind::kList;
    if (word == "list" && Accept(',')) ParseDim();
    if (shape.parts.front().type.kind == TypeKind::kTensor) {
      shape.type = shape.parts.front().type;
      shape.type.kind = word == "list" ? TypeKind::kList : TypeKind::kState;
    }
  }
  Expect('>');
  return shape;
}

Literal MilScanner::ParseValue(int depth) {
  const Shape shape = ParseShape(depth);
  Expect('(');
  Literal literal = ParseLiteral(shape, depth + 1);
  Expect(')');
  return literal;
}

Literal MilScanner::ParseLiteral(const Shape& shape, int depth) {
  if (TooDeep(depth)) return {};
  if (AtType()) return ParseValue(depth);
  if (shape.kind == Shape::Kind::kTensor) {
    return {.tensor = std::make_shared<const Tensor>(ParseTensor(shape.type))};
  }
  if (shape.type.kind == TypeKind::kList && shape.type.rank() == 0) {
    const Type list = Type::Tensor(shape.type.dtype, {kUnknownDim});
    return {.tensor = std::make_shared<const Tensor>(ParseTensor(list))};
  }
  return ParseCollection(shape, depth);
}

Literal MilScanner::ParseCollection(const Shape& shape, int depth) {
  Literal literal{.is_dictionary = shape.kind == Shape::Kind::kDictionary};
  const auto add = [&](size_t part) {
    literal.items.push_back(ParseLiteral(shape.parts[part], depth + 1));
  };
  if (shape.kind == Shape::Kind::kList) {
    Expect('[');
    for (bool first = true; NextItem(']', first);) add(0);
  } else if (shape.kind == Shape::Kind::kTuple) {
    Expect('(');
    for (size_t part = 0; part < shape.parts.size(); ++part) {
      if (part > 0) Expect(',');
      add(part);
    }
    Expect(')');
  } else {
    Expect('{');
    for (bool first = true; NextItem('}', first);) {
      Expect('{');
      add(0);
      Expect(',');
      add(1);
      Expect('}');
    }
  }
  return literal;
}

void MilScanner::ParseElements(DType dtype, Elements& elements, int depth) {
  if (TooDeep(depth)) return;
  if (Accept('[')) {
    for (bool first = true; NextItem(']', first);) ParseElements(dtype, elements, depth + 1);
    return;
  }
  if (dtype == DType::kString) return elements.strings.push_back(String());
  const size_t start = Position();
  const std::string_view word = Word();
  if (IsInteger(dtype) || dtype == DType::kBool) {
    if (const auto value = ParseWhole(word, dtype)) return elements.ints.push_back(*value);
  } else if (const auto value = ParseFloat(word)) {
    return elements.floats.push_back(*value);
  }
  FailAt(start, fmt::format("expected a value of type {}", DTypeName(dtype)));
}

Tensor MilScanner::ParseTensor(Type type) {
  if (PeekWord() == "BLOBFILE") return ParseBlob(std::move(type));
  const size_t start = Position();
  Elements elements;
  ParseElements(type.dtype, elements, 0);
  const auto count =
      static_cast<int64_t>(elements.ints.size() + elements.floats.size() + elements.strings.size());
  if (type.rank() == 1 && !type.is_static()) type.dims = {count};
  if (type.elements() != count) {
    FailAt(start, fmt::format("a constant of type {} has {} elements", type.ToString(), count));
  }
  if (!elements.floats.empty()) return Tensor::FromDoubles(std::move(type), elements.floats);
  if (type.dtype != DType::kString) return Tensor::FromInts(std::move(type), elements.ints);
  return Tensor::FromStrings(std::move(type), std::move(elements.strings));
}

Tensor MilScanner::ParseBlob(Type type) {
  const size_t start = Position();
  Word();
  Expect('(');
  Elements elements;
  for (bool first = true; NextItem(')', first);) {
    const bool is_path = Word() == "path";
    Expect('=');
    ParseShape(0);
    Expect('(');
    ParseElements(is_path ? DType::kString : DType::kUint64, elements, 0);
    Expect(')');
  }
  if (elements.strings.size() != 1 || elements.ints.size() != 1) {
    FailAt(start, "a BLOBFILE has one path and one offset");
    return Tensor::Absent(std::move(type));
  }
  return blobs_.Locate(std::move(type), elements.strings.front(),
                       static_cast<uint64_t>(elements.ints.front()));
}

}  // namespace seamline::coreml
