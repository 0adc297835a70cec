#include "ir/formats/coreml/mil_encoding.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil.pb.h"
#include "ir/formats/coreml/mil_values.h"
#include "ir/formats/coreml/wire.h"

namespace seamline::coreml {
namespace {

void SetDimension(pb::Dimension& dimension, int64_t size) {
  if (size < 0) return dimension.set_unknown("");
  dimension.mutable_constant()->set_size(static_cast<uint64_t>(size));
}

Result<pb::ValueType> ToMessage(const Type& type, int64_t list_length = kUnknownDim) {
  const std::optional<int32_t> code = MilTypeCode(type.dtype);
  if (!code || type.kind == TypeKind::kOpaque) {
    return Fail("an ML Program has no type {}", type.ToString());
  }
  pb::ValueType message;
  pb::ValueType* inner = &message;
  if (type.kind == TypeKind::kState) inner = message.mutable_state_type()->mutable_type();
  if (type.kind == TypeKind::kList) {
    inner = message.mutable_list_type()->mutable_type();
    SetDimension(*message.mutable_list_type()->mutable_length(), list_length);
  }
  pb::TensorType& tensor = *inner->mutable_tensor_type();
  tensor.set_data_type(*code);
  if (type.rank() != 0) tensor.set_rank(type.rank());
  for (const int64_t dim : type.dims) SetDimension(*tensor.add_dimensions(), dim);
  return message;
}

// The field that Core ML reads each element type from.
uint32_t StorageField(DType dtype) {
  using namespace fields::tensor_value;
  switch (dtype) {
    case DType::kString:
      return kStrings;
    case DType::kBool:
      return kBools;
    case DType::kFp32:
      return kFloats;
    case DType::kFp64:
      return kDoubles;
    case DType::kInt16:
    case DType::kUint16:
    case DType::kInt32:
      return kInts;
    case DType::kInt64:
    case DType::kUint64:
      return kLongInts;
    default:
      return kBytes;
  }
}

Result<std::string> EncodeElements(const Tensor& tensor) {
  using namespace fields::tensor_value;
  const uint32_t field = StorageField(tensor.type().dtype);
  std::string values;
  if (field == kStrings) {
    SL_ASSIGN(const std::vector<std::string> strings, tensor.Strings());
    for (const std::string& text : strings) AppendBytes(values, fields::list_value::kValues, text);
  } else if (field == kInts || field == kLongInts) {
    SL_ASSIGN(const std::vector<int64_t> ints, tensor.Ints());
    for (const int64_t number : ints) AppendVarint(values, static_cast<uint64_t>(number));
    values = Wrap(fields::list_value::kValues, values);
  } else {
    SL_ASSIGN(const std::string_view bytes, tensor.Bytes());
    values = Wrap(fields::list_value::kValues, bytes);
  }
  return Wrap(field, values);
}

}  // namespace

Result<std::string> EncodeType(const Type& type) {
  SL_ASSIGN(const pb::ValueType message, ToMessage(type));
  return message.SerializeAsString();
}

Result<std::string> EncodeNamedType(std::string_view name, const Type& type) {
  pb::NamedValueType message;
  message.set_name(std::string(name));
  SL_ASSIGN(*message.mutable_type(), EncodeType(type));
  return message.SerializeAsString();
}

Result<std::string> EncodeImmediate(const Tensor& tensor) {
  SL_ASSIGN(const std::string type, EncodeType(tensor.type()));
  SL_ASSIGN(const std::string elements, EncodeElements(tensor));
  return Wrap(fields::value::kType, type) +
         Wrap(fields::value::kImmediateValue, Wrap(fields::immediate_value::kTensor, elements));
}

Result<std::string> EncodeBlob(const Type& type, const BlobReference& blob) {
  SL_ASSIGN(const std::string encoded, EncodeType(type));
  std::string place = Wrap(fields::blob_file_value::kFileName, blob.file);
  AppendInt(place, fields::blob_file_value::kOffset, static_cast<int64_t>(blob.offset));
  return Wrap(fields::value::kType, encoded) + Wrap(fields::value::kBlobFileValue, place);
}

Result<std::string> EncodeList(const Tensor& tensor) {
  const Type scalar = Type::Scalar(tensor.type().dtype);
  std::vector<Tensor> items;
  if (scalar.dtype == DType::kString) {
    SL_ASSIGN(const std::vector<std::string> strings, tensor.Strings());
    for (const std::string& text : strings) items.push_back(Tensor::FromStrings(scalar, {text}));
  } else {
    SL_ASSIGN(const std::vector<int64_t> ints, tensor.Ints());
    for (const int64_t number : ints) items.push_back(Tensor::FromInts(scalar, {number}));
  }
  std::string list;
  for (const Tensor& item : items) {
    SL_ASSIGN(const std::string value, EncodeImmediate(item));
    AppendBytes(list, fields::list_value::kValues, value);
  }
  SL_ASSIGN(const pb::ValueType type,
            ToMessage({TypeKind::kList, scalar.dtype, true, {}}, std::ssize(items)));
  return Wrap(fields::value::kType, type.SerializeAsString()) +
         Wrap(fields::value::kImmediateValue, Wrap(fields::immediate_value::kList, list));
}

}  // namespace seamline::coreml
