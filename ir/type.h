// The types of values: element types, shapes with unknown dimensions, and their sizes.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace seamline {

// clang-format off
enum class DType : uint8_t {
  kUnknown, kBool, kString,
  kFp16, kFp32, kFp64, kBf16, kFp8E4M3, kFp8E5M2, kFp4, kComplex64, kComplex128,
  kInt2, kInt4, kInt8, kInt16, kInt32, kInt64,
  kUint1, kUint2, kUint3, kUint4, kUint6, kUint8, kUint16, kUint32, kUint64,
};
// clang-format on

// "fp16", "int32", "uint4"; "unknown" for kUnknown.
std::string_view DTypeName(DType dtype);
std::optional<DType> ParseDType(std::string_view name);
// Bits per element in storage; 0 for strings and unknown types.
int BitWidth(DType dtype);
bool IsFloat(DType dtype);
bool IsInteger(DType dtype);  // signed or not; bool is not
bool IsSignedInteger(DType dtype);

inline constexpr int64_t kUnknownDim = -1;
using Dims = llvm::SmallVector<int64_t, 4>;

// Arithmetic on sizes: unknown (negative) in gives kUnknownDim out, and so does an overflow.
inline int64_t MultiplyDims(int64_t a, int64_t b) {
  int64_t product = 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? kUnknownDim : product;
}
inline int64_t AddDims(int64_t a, int64_t b) {
  int64_t sum = 0;
  return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? kUnknownDim : sum;
}
int64_t Product(llvm::ArrayRef<int64_t> dims);

// "1x3x?x?", or "scalar".
std::string FormatDims(llvm::ArrayRef<int64_t> dims);

enum class TypeKind : uint8_t {
  kTensor,
  kState,   // a mutable tensor that outlives a call
  kList,    // a sequence of tensors; dtype and dims describe one element
  kOpaque,  // dictionaries, tuples and the like
};

struct Type {
  static Type Tensor(DType dtype, llvm::ArrayRef<int64_t> dims) {
    return {TypeKind::kTensor, dtype, true, Dims(dims.begin(), dims.end())};
  }
  static Type Scalar(DType dtype) { return Tensor(dtype, {}); }
  static Type Unranked(DType dtype) { return {TypeKind::kTensor, dtype, false, {}}; }

  int rank() const { return ranked ? static_cast<int>(dims.size()) : -1; }
  // Ranked, with every dimension known.
  bool is_static() const;
  // Null for lists and opaque values, and where a size is unknown or passes 2^63.
  std::optional<int64_t> elements() const;
  std::optional<int64_t> bytes() const;
  // As in the text IR: "fp16[1,3,?,?]", "int32[]", "fp32[*]", "state<fp16[1,4]>".
  std::string ToString() const;

  friend bool operator==(const Type&, const Type&) = default;

  TypeKind kind = TypeKind::kTensor;
  DType dtype = DType::kUnknown;
  bool ranked = false;
  Dims dims;
};

// All that either type knows, or null if they contradict each other.
std::optional<Type> Refine(const Type& a, const Type& b);

// The shape of a NumPy-style broadcast, or null if the known dimensions clash.
std::optional<Dims> Broadcast(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);

}  // namespace seamline
