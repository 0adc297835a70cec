#include "ir/formats/coreml/layer_fields.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/nn/shapes.h"
#include "ir/support/strings.h"

namespace seamline::coreml {
namespace {

using Kind = nn::LayerField::Kind;
using MaybeAttribute = std::optional<Attribute>;

// The messages at `path`: none if one on the way is absent, and several if one repeats.
Result<std::vector<Message>> Descend(const Message& start, llvm::ArrayRef<uint32_t> path) {
  std::vector<Message> messages = {start};
  for (const uint32_t number : path) {
    std::vector<Message> children;
    for (const Message& message : messages) {
      for (const std::string_view bytes : message.All(number)) {
        SL_ASSIGN(children.emplace_back(), Message::Parse(bytes));
      }
    }
    messages = std::move(children);
  }
  return messages;
}

Result<MaybeAttribute> ReadEdges(const Message& parent, uint32_t number) {
  SL_ASSIGN(const auto axes, Descend(parent, {number, fields::border_amounts::kBorderAmounts}));
  std::vector<int64_t> edges;
  for (const Message& axis : axes) {
    edges.push_back(axis.Int(fields::edge_sizes::kStartEdgeSize));
    edges.push_back(axis.Int(fields::edge_sizes::kEndEdgeSize));
  }
  return edges.empty() ? MaybeAttribute() : edges;
}

Result<MaybeAttribute> ReadFloats(const Message& parent, uint32_t number) {
  std::string storage;
  const std::string_view bytes = parent.Packed(number, storage);
  const auto count = static_cast<int64_t>(bytes.size() / sizeof(float));
  SL_ASSIGN(std::vector<double> numbers,
            Tensor::FromBytes(Type::Tensor(DType::kFp32, {count}), std::string(bytes)).Doubles());
  return numbers;
}

MaybeAttribute ReadOneOf(const nn::LayerField& field, const Message& message) {
  for (const std::string& word : field.words) {
    const std::vector<std::string> parts = Split(word, ':');
    if (message.Has(static_cast<uint32_t>(ParseInt(parts[0]).value_or(0)))) return parts[1];
  }
  return std::nullopt;
}

// Null if the field is not set.
Result<MaybeAttribute> ReadAttribute(const nn::LayerField& field, const Message& params) {
  if (field.kind == Kind::kOneOf) return ReadOneOf(field, params);
  const uint32_t number = field.path.back();
  SL_ASSIGN(const auto parents, Descend(params, llvm::ArrayRef<uint32_t>(field.path).drop_back()));
  if (parents.empty() || !parents.back().Has(number)) return std::nullopt;
  const Message& parent = parents.back();
  const int64_t whole = parent.Int(number);
  switch (field.kind) {
    case Kind::kInt:
      return whole != 0 ? MaybeAttribute(whole) : std::nullopt;
    case Kind::kBool:
      return whole != 0;
    case Kind::kFloat:
      return static_cast<double>(parent.Float(number));
    case Kind::kString:
      return std::string(parent.Bytes(number));
    case Kind::kEnum:
      if (whole < 0 || whole >= std::ssize(field.words)) return std::to_string(whole);
      return field.words[static_cast<size_t>(whole)];
    case Kind::kEdges:
      return ReadEdges(parent, number);
    case Kind::kFloats:
      return ReadFloats(parent, number);
    default: {
      SL_ASSIGN(std::vector<int64_t> ints, parent.Ints(number));
      return ints;
    }
  }
}

// The element type of a WeightParams, and the field that holds the elements.
Result<std::pair<DType, uint32_t>> Storage(const Message& weight) {
  using namespace fields::weight_params;
  if (weight.Has(kFloat16Value)) return std::pair(DType::kFp16, kFloat16Value);
  if (weight.Has(kInt8RawValue)) return std::pair(DType::kInt8, kInt8RawValue);
  if (!weight.Has(kRawValue) && !weight.Has(kQuantization)) {
    return std::pair(DType::kFp32, kFloatValue);
  }
  SL_ASSIGN(const Message quantization, weight.Child(kQuantization));
  const int64_t bits = quantization.Int(fields::quantization_params::kNumberOfBits);
  return std::pair(ParseDType(fmt::format("uint{}", bits)).value_or(DType::kUint8), kRawValue);
}

// A weight has the shape that the layer's parameters give it, or is flat if its size is another.
// Codes narrower than a byte are packed in another order than the IR's, so only their size is kept.
Result<Tensor> ReadWeight(const Dims& shape, const Message& weight,
                          const std::shared_ptr<const void>& owner) {
  SL_ASSIGN(const auto storage, Storage(weight));
  const auto [dtype, number] = storage;
  int64_t size = 0;
  const std::vector<std::string_view> runs = weight.All(number);
  for (const std::string_view run : runs) size += std::ssize(run);
  Type type = Type::Tensor(dtype, shape);
  if (shape.empty() || (size > 0 && type.bytes() != size)) type.dims = {size * 8 / BitWidth(dtype)};
  if (runs.size() != 1 || size == 0 || BitWidth(dtype) < 8) return Tensor::Absent(std::move(type));
  return Tensor::FromView(std::move(type), {runs.front(), owner});
}

Dims WeightShape(const nn::LayerField& field, const OpView& op) {
  Dims shape;
  for (const std::string& attribute : field.words) {
    for (const int64_t size : nn::ListOf(op, attribute))
      shape.push_back(std::max(size, kUnknownDim));
  }
  return shape;
}

}  // namespace

Status ReadLayerFields(const nn::LayerType& type, std::string_view bytes,
                       const std::shared_ptr<const void>& owner, Module& module, OpId op) {
  SL_ASSIGN(const Message params, Message::Parse(bytes));
  for (const nn::LayerField& field : type.fields) {
    if (field.kind != Kind::kWeight) {
      SL_ASSIGN(MaybeAttribute value, ReadAttribute(field, params));
      if (value) module[op].attributes.Set(field.name, *std::move(value));
      continue;
    }
    SL_ASSIGN(const std::vector<Message> weights, Descend(params, field.path));
    for (const Message& weight : weights) {
      SL_ASSIGN(Tensor tensor, ReadWeight(WeightShape(field, OpView(module, op)), weight, owner));
      const ValueId value = module.AddConstant("", std::move(tensor));
      module[op].operands.push_back({Symbol(field.name), value});
    }
  }
  return {};
}

}  // namespace seamline::coreml
