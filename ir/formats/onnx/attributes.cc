#include "ir/formats/onnx/attributes.h"

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/ops/op_view.h"

namespace seamline::onnx {
namespace {

enum AttributeType : uint8_t {
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensorAttribute = 4,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
};

template <typename T, typename List>
Attribute ListOf(const List& list) {
  return std::vector<T>(list.begin(), list.end());
}

}  // namespace

std::optional<Attribute> ReadPlainAttribute(const pb::AttributeProto& attribute) {
  // The oldest files have no type, and proto3 writers leave out a value of zero.
  const int type = attribute.type();
  if (type == kInt || attribute.has_i()) return int64_t{attribute.i()};
  if (type == kFloat || attribute.has_f()) return double{attribute.f()};
  if (type == kString || attribute.has_s()) return attribute.s();
  if (type == kInts || !attribute.ints().empty()) return ListOf<int64_t>(attribute.ints());
  if (type == kFloats || !attribute.floats().empty()) return ListOf<double>(attribute.floats());
  if (type == kStrings || !attribute.strings().empty()) {
    return ListOf<std::string>(attribute.strings());
  }
  return std::nullopt;
}

pb::AttributeProto WritePlainAttribute(std::string_view name, const Attribute& value) {
  pb::AttributeProto proto;
  proto.set_name(std::string(name));
  if (const auto* real = std::get_if<double>(&value)) {
    proto.set_type(kFloat);
    proto.set_f(static_cast<float>(*real));
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    proto.set_type(kString);
    proto.set_s(*text);
  } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&value)) {
    proto.set_type(kInts);
    for (const int64_t each : *integers) proto.add_ints(each);
  } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
    proto.set_type(kFloats);
    for (const double each : *reals) proto.add_floats(static_cast<float>(each));
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    proto.set_type(kStrings);
    for (const std::string& each : *texts) proto.add_strings(each);
  } else {
    proto.set_type(kInt);
    proto.set_i(AsInt(value).value_or(0));
  }
  return proto;
}

pb::AttributeProto WriteTensorAttribute(std::string_view name, pb::TensorProto tensor) {
  pb::AttributeProto proto;
  proto.set_name(std::string(name));
  proto.set_type(kTensorAttribute);
  *proto.mutable_t() = std::move(tensor);
  return proto;
}

Result<Tensor> ReadTensorAttribute(const pb::AttributeProto& attribute, TensorReader& tensors) {
  if (attribute.has_t()) return tensors.Read(attribute.t());
  if (attribute.has_sparse_tensor()) return TensorReader::Read(attribute.sparse_tensor());
  const std::optional<Attribute> plain = ReadPlainAttribute(attribute);
  if (!plain) return Fail("attribute '{}' has no value", attribute.name());
  Tensor tensor = ToTensor(*plain);
  if (tensor.type().dtype != DType::kInt32) return tensor;
  return Tensor::FromInts(Type::Tensor(DType::kInt64, tensor.type().dims), *AsInts(*plain));
}

}  // namespace seamline::onnx
