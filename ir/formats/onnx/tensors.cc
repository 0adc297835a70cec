#include "ir/formats/onnx/tensors.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "ir/formats/protobuf_field.h"
#include "ir/ops/onnx/onnx_ops.h"
#include "ir/support/strings.h"
#include "ir/weight_cache.h"

namespace seamline::onnx {
namespace {

// An integer tensor this small is a shape or a list of axes, which planning needs wherever it is.
constexpr int64_t kLargestParameter = 64;

// A data file beside the model, mapped on first use.
class ExternalFile : public WeightSource {
 public:
  explicit ExternalFile(std::string path) : path_(std::move(path)) {}

  Result<std::string_view> Read(uint64_t offset, uint64_t size) const override {
    std::call_once(once_, [&] { file_.emplace(MappedFile::Open(path_)); });
    if (!file_->ok()) return file_->error();
    const std::string_view bytes = (**file_)->bytes();
    if (offset > bytes.size() || size > bytes.size() - offset) {
      return Fail("{}: is truncated: it has {} bytes, and a weight of {} starts at {}", path_,
                  bytes.size(), size, offset);
    }
    return bytes.substr(offset, size);
  }

 private:
  std::string path_;
  mutable std::once_flag once_;
  mutable std::optional<Result<std::shared_ptr<const MappedFile>>> file_;
};

// Each number in an integer field holds the bits of one element, or of one byte of narrower ones.
void AppendBits(uint64_t bits, DType dtype, std::string& bytes) {
  char raw[sizeof bits];
  std::memcpy(raw, &bits, sizeof bits);
  bytes.append(raw, static_cast<size_t>(std::clamp(BitWidth(dtype) / 8, 1, 8)));
}

// A run of varints in the model's file, decoded on first use.
class VarintRun : public WeightSource {
 public:
  VarintRun(Tensor::View run, DType dtype) : run_(std::move(run)), dtype_(dtype) {}

  Result<std::string_view> Read(uint64_t /*offset*/, uint64_t /*size*/) const override {
    std::call_once(once_, [&] {
      std::string_view rest = run_.bytes;
      for (uint64_t bits = 0; TakeVarint(rest, bits);) AppendBits(bits, dtype_, bytes_);
    });
    return std::string_view(bytes_);
  }

 private:
  Tensor::View run_;
  DType dtype_;
  mutable std::once_flag once_;
  mutable std::string bytes_;
};

template <typename List>
std::string RawBytes(const List& list) {
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(*list.data())};
}

std::string InlineBytes(const pb::TensorProto& tensor, DType dtype) {
  if (tensor.has_raw_data()) return tensor.raw_data();
  if (!tensor.float_data().empty()) return RawBytes(tensor.float_data());
  if (!tensor.double_data().empty()) return RawBytes(tensor.double_data());
  std::string bytes;
  for (const int32_t bits : tensor.int32_data()) AppendBits(bits, dtype, bytes);
  for (const int64_t bits : tensor.int64_data()) AppendBits(bits, dtype, bytes);
  for (const uint64_t bits : tensor.uint64_data()) AppendBits(bits, dtype, bytes);
  return bytes;
}

template <typename List>
Result<Type> ConstantType(int data_type, const List& dims) {
  Type type = Type::Tensor(DTypeOf(data_type), Dims(dims.begin(), dims.end()));
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) {
    return Fail("has a negative dimension");
  }
  if (!type.elements()) return Fail("its shape {} is too large", FormatDims(type.dims));
  return type;
}

Status CheckSize(const Type& type, size_t size) {
  if (BitWidth(type.dtype) == 0 || std::cmp_equal(size, type.bytes().value_or(-1))) return {};
  return Fail("has {} of data, which does not fit its type {}",
              Plural(static_cast<int64_t>(size), "byte"), type.ToString());
}

}  // namespace

Type ReadType(const pb::TypeProto& type) {
  if (type.has_optional_type()) return ReadType(type.optional_type().elem_type());
  if (type.has_map_type() || type.has_opaque_type()) return {.kind = TypeKind::kOpaque};
  if (type.has_sequence_type()) {
    Type element = ReadType(type.sequence_type().elem_type());
    if (element.kind != TypeKind::kTensor) return {.kind = TypeKind::kOpaque};
    element.kind = TypeKind::kList;
    return element;
  }
  const auto& tensor = type.has_tensor_type() ? type.tensor_type() : type.sparse_tensor_type();
  Type result = Type::Unranked(DTypeOf(tensor.elem_type()));
  result.ranked = tensor.has_shape();
  for (const auto& dim : tensor.shape().dim()) {
    result.dims.push_back(dim.has_dim_value() ? std::max(dim.dim_value(), kUnknownDim)
                                              : kUnknownDim);
  }
  return result;
}

Result<int> DataTypeOf(DType dtype) {
  constexpr int kLastDataType = 26;
  const bool has_number =
      dtype != DType::kUnknown && dtype != DType::kFp8E4M3 && dtype != DType::kFp8E5M2;
  for (int number = 1; has_number && number <= kLastDataType; ++number) {
    if (DTypeOf(number) == dtype) return number;
  }
  return Fail("a new tensor of type {} cannot be written as ONNX", DTypeName(dtype));
}

Result<pb::TensorProto> WriteTensor(const Tensor& tensor) {
  pb::TensorProto proto;
  SL_ASSIGN(const int data_type, DataTypeOf(tensor.type().dtype));
  proto.set_data_type(data_type);
  for (const int64_t size : tensor.type().dims) proto.add_dims(size);
  if (tensor.type().dtype == DType::kString) {
    SL_ASSIGN(const std::vector<std::string> strings, tensor.Strings());
    for (const std::string& text : strings) proto.add_string_data(text);
    return proto;
  }
  SL_ASSIGN(const std::string_view bytes, tensor.Bytes());
  proto.set_raw_data(std::string(bytes));
  ReleaseWeight(tensor);
  return proto;
}

TensorReader::TensorReader(std::shared_ptr<const MappedFile> file, const std::string& path)
    : file_(std::move(file)), folder_(std::filesystem::path(path).parent_path().string()) {}

Result<Tensor> TensorReader::Read(const pb::TensorProto& tensor) {
  SL_ASSIGN(Type type, ConstantType(tensor.data_type(), tensor.dims()));
  if (tensor.data_location() == kExternalLocation) return ReadExternal(tensor, std::move(type));
  if (!tensor.left_in_file().empty()) return ReadInFile(tensor, std::move(type));
  if (type.dtype == DType::kString) {
    if (tensor.string_data_size() != type.elements()) return Tensor::Absent(std::move(type));
    return Tensor::FromStrings(std::move(type),
                               {tensor.string_data().begin(), tensor.string_data().end()});
  }
  std::string bytes = InlineBytes(tensor, type.dtype);
  if (bytes.empty() && type.elements() != 0) return Tensor::Absent(std::move(type));
  SL_TRY(CheckSize(type, bytes.size()));
  return Tensor::FromBytes(std::move(type), std::move(bytes));
}

Result<Tensor> TensorReader::Read(const pb::SparseTensorProto& tensor) {
  SL_ASSIGN(Type type, ConstantType(tensor.values().data_type(), tensor.dims()));
  return Tensor::Absent(std::move(type));
}

Result<Tensor> TensorReader::ReadInFile(const pb::TensorProto& tensor, Type type) const {
  const auto& place = tensor.left_in_file();
  // Protobuf lets a writer break a list into several runs, though no ONNX writer does.
  if (place.size() != 3) return Tensor::Absent(std::move(type));
  Tensor::View run = {file_->bytes().substr(place[1], place[2]), file_};
  using T = pb::TensorProto;
  if (place[0] == T::kRawDataFieldNumber || place[0] == T::kFloatDataFieldNumber ||
      place[0] == T::kDoubleDataFieldNumber) {
    SL_TRY(CheckSize(type, run.bytes.size()));
    return Tensor::FromView(std::move(type), std::move(run));
  }
  auto source = std::make_shared<VarintRun>(std::move(run), type.dtype);
  return Tensor::FromExternal(std::move(type), {std::move(source), place[1]});
}

Result<Tensor> TensorReader::ReadExternal(const pb::TensorProto& tensor, Type type) {
  std::string location;
  std::optional<int64_t> offset = 0;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = ParseInt(entry.value());
  }
  if (location.empty()) return Fail("its external data has no location");
  if (offset.value_or(-1) < 0) return Fail("its external data has a bad offset");
  SL_ASSIGN(const std::string path, ResolveInside(folder_, folder_, location));
  std::shared_ptr<const WeightSource>& source = external_[path];
  if (source == nullptr) source = std::make_shared<ExternalFile>(path);
  Tensor external = Tensor::FromExternal(type, {source, static_cast<uint64_t>(*offset)});
  if (type.dtype == DType::kInt64 && type.elements() <= kLargestParameter) {
    if (const Result<std::string_view> bytes = external.Bytes(); bytes.ok()) {
      return Tensor::FromBytes(std::move(type), std::string(*bytes));
    }
  }
  return external;
}

std::vector<std::string> TensorReader::MissingFiles() const {
  std::vector<std::string> missing;
  for (const auto& [path, source] : external_) {
    if (std::error_code error; !std::filesystem::exists(path, error)) {
      missing.push_back(FileName(path));
    }
  }
  return missing;
}

}  // namespace seamline::onnx
