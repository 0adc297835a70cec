#include "ir/formats/coreml/mil_values.h"

#include <array>
#include <string>
#include <vector>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil.pb.h"

namespace seamline::coreml {
namespace {

constexpr auto kMilTypes = std::to_array<std::pair<int32_t, DType>>({
    {1, DType::kBool},     {2, DType::kString},   {10, DType::kFp16},   {11, DType::kFp32},
    {12, DType::kFp64},    {13, DType::kBf16},    {21, DType::kInt8},   {22, DType::kInt16},
    {23, DType::kInt32},   {24, DType::kInt64},   {25, DType::kInt4},   {31, DType::kUint8},
    {32, DType::kUint16},  {33, DType::kUint32},  {34, DType::kUint64}, {35, DType::kUint4},
    {36, DType::kUint2},   {37, DType::kUint1},   {38, DType::kUint6},  {39, DType::kUint3},
    {40, DType::kFp8E4M3}, {41, DType::kFp8E5M2},
});

Result<Type> ToType(const pb::TensorType& tensor) {
  if (tensor.dimensions_size() > kMaxRank) return Fail("a type has over {} dimensions", kMaxRank);
  Type type{.ranked = tensor.rank() >= 0};
  for (const auto& [code, dtype] : kMilTypes) {
    if (code == tensor.data_type()) type.dtype = dtype;
  }
  for (const pb::Dimension& dimension : tensor.dimensions()) {
    const uint64_t size = dimension.constant().size();
    if (size > INT64_MAX) return Fail("a dimension of {} is too large", size);
    type.dims.push_back(dimension.has_constant() ? static_cast<int64_t>(size) : kUnknownDim);
  }
  if (!type.ranked) return Type::Unranked(type.dtype);
  if (type.rank() != tensor.rank()) {
    return Fail("a type of rank {} has {} dimensions", tensor.rank(), type.rank());
  }
  return type;
}

Result<Type> ToType(const pb::ValueType& value) {
  if (value.has_tensor_type()) return ToType(value.tensor_type());
  const pb::ValueType& inner =
      (value.has_list_type() ? value.list_type() : value.state_type()).type();
  if (!inner.has_tensor_type()) return Type{.kind = TypeKind::kOpaque};
  SL_ASSIGN(Type type, ToType(inner.tensor_type()));
  type.kind = value.has_list_type() ? TypeKind::kList : TypeKind::kState;
  return type;
}

// Tools that strip a model's weights leave the type and no elements.
Result<Tensor> Checked(Tensor tensor, size_t found, std::optional<int64_t> wanted,
                       std::string_view unit) {
  if (wanted && std::cmp_equal(found, *wanted)) return tensor;
  if (found == 0) return Tensor::Absent(tensor.type());
  return Fail("a constant of type {} has {} {}", tensor.type().ToString(), found, unit);
}

Result<Tensor> DecodeFloats(const Type& type, DType stored, const Message& values) {
  std::string storage;
  const std::string_view bytes = values.Packed(fields::list_value::kValues, storage);
  const auto count = static_cast<int64_t>(bytes.size()) * 8 / BitWidth(stored);
  const Tensor floats = Tensor::FromBytes(Type::Tensor(stored, {count}), std::string(bytes));
  if (type.dtype == stored)
    return Checked(floats.Retyped(type), bytes.size(), type.bytes(), "bytes");
  SL_ASSIGN(const std::vector<double> numbers, floats.Doubles());
  return Checked(Tensor::FromDoubles(type, numbers), numbers.size(), type.elements(), "elements");
}

// The declared type says what the elements are; the field, only how they are stored.
Result<Tensor> DecodeTensor(const Type& type, const Message& tensor) {
  using namespace fields::tensor_value;
  if (tensor.fields().empty()) return Tensor::Absent(type);
  const Field& field = tensor.fields().back();
  SL_ASSIGN(const Message values, Message::Parse(field.bytes));
  switch (field.number) {
    case kFloats:
      return DecodeFloats(type, DType::kFp32, values);
    case kDoubles:
      return DecodeFloats(type, DType::kFp64, values);
    case kBytes: {
      const std::string_view bytes = values.Bytes(fields::list_value::kValues);
      return Checked(Tensor::FromBytes(type, std::string(bytes)), bytes.size(), type.bytes(),
                     "bytes");
    }
    case kStrings: {
      const std::vector<std::string_view> all = values.All(fields::list_value::kValues);
      return Checked(Tensor::FromStrings(type, {all.begin(), all.end()}), all.size(),
                     type.elements(), "elements");
    }
    case kInts:
    case kLongInts:
    case kBools: {
      SL_ASSIGN(const std::vector<int64_t> ints, values.Ints(fields::list_value::kValues));
      return Checked(Tensor::FromInts(type, ints), ints.size(), type.elements(), "elements");
    }
    default:
      return Tensor::Absent(type);
  }
}

// The payload of the first field of that number; empty if there is none.
std::string_view FirstField(std::string_view bytes, uint32_t number) {
  std::string_view found;
  ForEachDelimited(bytes, [&](uint32_t its_number, std::string_view payload) {
    if (its_number == number) found = payload;
    return its_number != number;
  });
  return found;
}

}  // namespace

std::optional<int32_t> MilTypeCode(DType dtype) {
  for (const auto& [code, known] : kMilTypes) {
    if (known == dtype) return code;
  }
  return std::nullopt;
}

Result<SharedType> ValueDecoder::DecodeType(std::string_view bytes) {
  if (const auto known = types_.find(bytes); known != types_.end()) return known->second;
  pb::ValueType message;
  SL_TRY(ParseInto(bytes, message));
  SL_ASSIGN(const Type type, ToType(message));
  return types_.try_emplace(bytes, type).first->second;
}

Result<TensorPtr> ValueDecoder::Decode(std::string_view bytes) {
  constexpr size_t kMaxSharedBytes = 64;
  const bool shared = bytes.size() <= kMaxSharedBytes;
  if (shared) {
    if (const auto known = values_.find(bytes); known != values_.end()) return known->second;
  }
  SL_ASSIGN(Tensor decoded, DecodeAnew(bytes));
  auto tensor = std::make_shared<const Tensor>(std::move(decoded));
  if (shared) values_[bytes] = tensor;
  return tensor;
}

Result<Tensor> ValueDecoder::DecodeAnew(std::string_view bytes) {
  SL_ASSIGN(const Message value, Message::Parse(bytes));
  SL_ASSIGN(Type type, DecodeType(value.Bytes(fields::value::kType)));
  if (value.Has(fields::value::kBlobFileValue)) {
    SL_ASSIGN(const Message blob, value.Child(fields::value::kBlobFileValue));
    return blobs_.Locate(std::move(type), blob.Bytes(fields::blob_file_value::kFileName),
                         static_cast<uint64_t>(blob.Int(fields::blob_file_value::kOffset)));
  }
  SL_ASSIGN(const Message immediate, value.Child(fields::value::kImmediateValue));
  if (type.kind == TypeKind::kList && type.rank() == 0) {
    SL_ASSIGN(const Message list, immediate.Child(fields::immediate_value::kList));
    return DecodeList(std::move(type), list);
  }
  if (type.kind != TypeKind::kTensor) return Tensor::Absent(std::move(type));
  SL_ASSIGN(const Message tensor, immediate.Child(fields::immediate_value::kTensor));
  return DecodeTensor(type, tensor);
}

Result<Tensor> ValueDecoder::DecodeList(Type type, const Message& list) {
  const Type scalar = Type::Scalar(type.dtype);
  std::vector<std::string> strings;
  std::string bytes;
  const std::vector<std::string_view> items = list.All(fields::list_value::kValues);
  for (const std::string_view item : items) {
    if (type.dtype == DType::kString) {
      strings.emplace_back(StringValue(item));
      continue;
    }
    SL_ASSIGN(const Message tensor,
              Message::Parse(FirstField(FirstField(item, fields::value::kImmediateValue),
                                        fields::immediate_value::kTensor)));
    SL_ASSIGN(const Tensor element, DecodeTensor(scalar, tensor));
    SL_ASSIGN(const std::string_view stored, element.Bytes());
    bytes += stored;
  }
  type = Type::Tensor(type.dtype, {static_cast<int64_t>(items.size())});
  if (type.dtype == DType::kString) return Tensor::FromStrings(type, std::move(strings));
  return Tensor::FromBytes(type, std::move(bytes));
}

std::string_view StringValue(std::string_view bytes) {
  for (const uint32_t number : {fields::value::kImmediateValue, fields::immediate_value::kTensor,
                                fields::tensor_value::kStrings, fields::list_value::kValues}) {
    bytes = FirstField(bytes, number);
  }
  return bytes;
}

}  // namespace seamline::coreml
