#include "ir/tensor.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace seamline {
namespace {

static_assert(std::endian::native == std::endian::little);

// The bits of element `index`, in a packing of `width` bits each.
uint64_t LoadBits(std::string_view bytes, size_t index, int width) {
  const size_t bit = index * static_cast<size_t>(width);
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + bit / 8, std::min(sizeof word, bytes.size() - bit / 8));
  return width == 64 ? word : (word >> (bit % 8)) & ((uint64_t{1} << width) - 1);
}

template <typename Bits>
std::string Pack(size_t count, int width, Bits bits_of) {
  std::string bytes((count * static_cast<size_t>(width) + 7) / 8, '\0');
  for (size_t i = 0; i < count; ++i) {
    const uint64_t bits = bits_of(i);
    const size_t start = i * static_cast<size_t>(width);
    if (width % 8 == 0) {
      std::memcpy(&bytes[start / 8], &bits, static_cast<size_t>(width / 8));
      continue;
    }
    for (size_t bit = 0; bit < static_cast<size_t>(width); ++bit) {
      char& byte = bytes[(start + bit) / 8];
      byte = static_cast<char>(byte | (((bits >> bit) & 1) << ((start + bit) % 8)));
    }
  }
  return bytes;
}

bool IsWhole(DType dtype) { return IsInteger(dtype) || dtype == DType::kBool; }
bool IsCommonFloat(DType dtype) { return dtype >= DType::kFp16 && dtype <= DType::kBf16; }

int64_t DecodeInt(uint64_t bits, DType dtype) {
  const int spare = IsSignedInteger(dtype) ? 64 - BitWidth(dtype) : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

double DecodeDouble(uint64_t bits, DType dtype) {
  switch (dtype) {
    case DType::kFp16:
      return HalfToDouble(static_cast<uint16_t>(bits));
    case DType::kBf16:
      return Eigen::numext::bit_cast<Eigen::bfloat16>(static_cast<uint16_t>(bits));
    case DType::kFp32:
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case DType::kFp64:
      return std::bit_cast<double>(bits);
    case DType::kUint64:
      return static_cast<double>(bits);
    default:
      return static_cast<double>(DecodeInt(bits, dtype));
  }
}

uint64_t EncodeDouble(double value, DType dtype) {
  switch (dtype) {
    case DType::kFp16:
      return DoubleToHalf(value);
    case DType::kBf16:
      return Eigen::numext::bit_cast<uint16_t>(Eigen::bfloat16(static_cast<float>(value)));
    case DType::kFp32:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    case DType::kFp64:
      return std::bit_cast<uint64_t>(value);
    case DType::kBool:
      return value != 0 ? 1 : 0;
    default:
      constexpr double kLargest = 0x1.fffffffffffffp62;
      if (std::isnan(value)) return 0;
      return static_cast<uint64_t>(static_cast<int64_t>(std::clamp(value, -0x1p63, kLargest)));
  }
}

template <typename T, typename Decode>
Result<std::vector<T>> Unpack(const Tensor& tensor, Decode decode) {
  SL_ASSIGN(const std::string_view bytes, tensor.Bytes());
  const DType dtype = tensor.type().dtype;
  const int width = BitWidth(dtype);
  std::vector<T> values(static_cast<size_t>(tensor.type().elements().value_or(0)));
  for (size_t i = 0; i < values.size(); ++i) values[i] = decode(LoadBits(bytes, i, width), dtype);
  return values;
}

}  // namespace

uint16_t DoubleToHalf(double value) {
  return Eigen::numext::bit_cast<uint16_t>(Eigen::half(static_cast<float>(value)));
}

double HalfToDouble(uint16_t bits) { return Eigen::numext::bit_cast<Eigen::half>(bits); }

Tensor Tensor::FromInts(Type type, llvm::ArrayRef<int64_t> values) {
  if (!IsInteger(type.dtype)) {
    return FromDoubles(std::move(type), std::vector<double>(values.begin(), values.end()));
  }
  std::string bytes = Pack(values.size(), BitWidth(type.dtype),
                           [&](size_t i) { return static_cast<uint64_t>(values[i]); });
  return FromBytes(std::move(type), std::move(bytes));
}

Tensor Tensor::FromDoubles(Type type, llvm::ArrayRef<double> values) {
  const DType dtype = type.dtype;
  if (!IsWhole(dtype) && !IsCommonFloat(dtype)) return Absent(std::move(type));
  return FromBytes(std::move(type), Pack(values.size(), BitWidth(dtype),
                                         [&](size_t i) { return EncodeDouble(values[i], dtype); }));
}

bool Tensor::in_memory() const {
  return !std::holds_alternative<std::monostate>(storage_) && external() == nullptr;
}

Result<std::string_view> Tensor::Bytes() const {
  const std::optional<int64_t> size = type_.bytes();
  if (!size || type_.dtype == DType::kString) {
    return Fail("a constant of type {} has no plain bytes", type_.ToString());
  }
  std::string_view bytes;
  if (const auto* owned = std::get_if<std::string>(&storage_)) {
    bytes = *owned;
  } else if (const auto* view = std::get_if<View>(&storage_)) {
    bytes = view->bytes;
  } else if (const External* file = external()) {
    SL_ASSIGN(bytes, file->source->Read(file->offset, static_cast<uint64_t>(*size)));
  } else {
    return Fail("the weights are missing");
  }
  if (std::cmp_not_equal(bytes.size(), *size)) {
    return Fail("a constant of type {} needs {} bytes but has {}", type_.ToString(), *size,
                bytes.size());
  }
  return bytes;
}

Result<std::vector<int64_t>> Tensor::Ints() const {
  if (!IsWhole(type_.dtype)) return Fail("expected integers, found {}", type_.ToString());
  return Unpack<int64_t>(*this, DecodeInt);
}

Result<std::vector<double>> Tensor::Doubles() const {
  if (!IsWhole(type_.dtype) && !IsCommonFloat(type_.dtype)) {
    return Fail("cannot read a constant of type {} as numbers", type_.ToString());
  }
  return Unpack<double>(*this, DecodeDouble);
}

Result<std::vector<std::string>> Tensor::Strings() const {
  if (const auto* strings = std::get_if<std::vector<std::string>>(&storage_)) return *strings;
  return Fail("expected strings, found {}", type_.ToString());
}

}  // namespace seamline
