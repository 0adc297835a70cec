#include "ir/type.h"

#include <algorithm>
#include <array>

#include "ir/support/fmt.h"

namespace seamline {
namespace {

struct DTypeInfo {
  std::string_view name;
  int bits;
};

// In the order of DType.
constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {"unknown", 0},    {"bool", 8},         {"string", 0},  {"fp16", 16},   {"fp32", 32},
    {"fp64", 64},      {"bf16", 16},        {"fp8e4m3", 8}, {"fp8e5m2", 8}, {"fp4", 4},
    {"complex64", 64}, {"complex128", 128}, {"int2", 2},    {"int4", 4},    {"int8", 8},
    {"int16", 16},     {"int32", 32},       {"int64", 64},  {"uint1", 1},   {"uint2", 2},
    {"uint3", 3},      {"uint4", 4},        {"uint6", 6},   {"uint8", 8},   {"uint16", 16},
    {"uint32", 32},    {"uint64", 64},
});
static_assert(kDTypes.size() == static_cast<size_t>(DType::kUint64) + 1);

std::string JoinDims(llvm::ArrayRef<int64_t> dims, char separator) {
  std::string text;
  for (const int64_t dim : dims) {
    if (!text.empty()) text += separator;
    text += dim < 0 ? "?" : std::to_string(dim);
  }
  return text;
}

}  // namespace

std::string_view DTypeName(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].name; }

std::optional<DType> ParseDType(std::string_view name) {
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int BitWidth(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].bits; }
bool IsFloat(DType dtype) { return dtype >= DType::kFp16 && dtype <= DType::kFp4; }
bool IsInteger(DType dtype) { return dtype >= DType::kInt2; }
bool IsSignedInteger(DType dtype) { return dtype >= DType::kInt2 && dtype <= DType::kInt64; }

int64_t Product(llvm::ArrayRef<int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product = MultiplyDims(product, dim);
  return product;
}

std::string FormatDims(llvm::ArrayRef<int64_t> dims) {
  return dims.empty() ? "scalar" : JoinDims(dims, 'x');
}

bool Type::is_static() const {
  return ranked && std::ranges::none_of(dims, [](int64_t dim) { return dim < 0; });
}

std::optional<int64_t> Type::elements() const {
  if (!ranked || kind == TypeKind::kList || kind == TypeKind::kOpaque) return std::nullopt;
  const int64_t count = Product(dims);
  return count < 0 ? std::nullopt : std::optional(count);
}

std::optional<int64_t> Type::bytes() const {
  const int64_t bits = MultiplyDims(elements().value_or(kUnknownDim), BitWidth(dtype));
  if (bits < 0 || dtype == DType::kUnknown) return std::nullopt;
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

std::string Type::ToString() const {
  if (kind == TypeKind::kOpaque) return "opaque";
  std::string tensor = fmt::format("{}[{}]", DTypeName(dtype), ranked ? JoinDims(dims, ',') : "*");
  if (kind == TypeKind::kTensor) return tensor;
  return fmt::format("{}<{}>", kind == TypeKind::kState ? "state" : "list", tensor);
}

std::optional<Type> Refine(const Type& a, const Type& b) {
  if (a == Type()) return b;
  if (b == Type()) return a;
  if (a.kind != b.kind) return std::nullopt;
  if (a.dtype != b.dtype && a.dtype != DType::kUnknown && b.dtype != DType::kUnknown) {
    return std::nullopt;
  }
  Type both = a.ranked ? a : b;
  both.dtype = a.dtype == DType::kUnknown ? b.dtype : a.dtype;
  if (!a.ranked || !b.ranked) return both;
  if (a.rank() != b.rank()) return std::nullopt;
  for (size_t i = 0; i < both.dims.size(); ++i) {
    if (a.dims[i] >= 0 && b.dims[i] >= 0 && a.dims[i] != b.dims[i]) return std::nullopt;
    both.dims[i] = std::max(a.dims[i], b.dims[i]);
  }
  return both;
}

std::optional<Dims> Broadcast(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Dims dims(a.begin(), a.end());
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& dim = dims[a.size() - b.size() + i];
    if (b[i] == 1 || b[i] == dim) continue;
    if (dim == 1 || dim < 0) {
      dim = b[i];
    } else if (b[i] >= 0) {
      return std::nullopt;
    }
  }
  return dims;
}

}  // namespace seamline
