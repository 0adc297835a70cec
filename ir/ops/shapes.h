// The shape rules that dialects share. Unknown sizes pass through as kUnknownDim and an unranked
// operand gives an unranked result, so callers need no special cases. A result has the element type
// of the first operand. Axes may count from the end.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ir/ops/op_view.h"
#include "ir/support/result.h"
#include "ir/type.h"

namespace seamline {

// For an infer function with one result.
Result<Types> Single(Result<Type> type);
// The same rank, with every size unknown.
Type UnknownSizes(const Type& type);
// The size of an axis; unknown if there is no such axis.
int64_t DimAt(const Type& type, int64_t axis);
// What is true of a value that may have either type.
Type Common(const Type& a, const Type& b);
// The one size that both stand for. `what` is for the error: "the inner sizes".
Result<int64_t> SameDim(int64_t a, int64_t b, const char* what);
// Fails on a remainder.
Result<int64_t> DivideDim(int64_t size, int64_t divisor);
// `size` plus two amounts, which may be negative. Fails if that leaves less than nothing.
Result<int64_t> PadDim(int64_t size, std::optional<int64_t> before, std::optional<int64_t> after);

Result<size_t> NormalizeAxis(int64_t axis, size_t rank);
// Whether each axis is listed.
Result<llvm::SmallVector<bool, 8>> AxisMask(llvm::ArrayRef<int64_t> axes, size_t rank);

// A window sliding along one axis.
struct Window {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // padding
  int64_t after = 0;
  bool same = false;  // pads as much as it takes for the stride alone to decide the size
  bool ceil = false;  // keeps a last, partial window, unless it starts in the padding
};
Result<int64_t> WindowedSize(int64_t size, const Window& window);
Result<int64_t> TransposedWindowedSize(int64_t size, const Window& window);

// A slice of one axis, as Python takes it. A null bound is left open.
struct SliceRange {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = kUnknownDim;
};
Result<SliceRange> SliceAxis(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
                             int64_t step);

// A tensor whose shape is given by an operand.
Result<Type> ShapedType(DType dtype, const std::optional<PartialInts>& shape);
Result<Type> BroadcastType(DType dtype, const Type& a, const Type& b);
// One size may be -1. With `zero_copies`, a 0 stands for the size that `x` has there.
Result<Type> ReshapeType(const Type& x, const std::optional<PartialInts>& shape, bool zero_copies);
Result<Type> TransposeType(const Type& x, llvm::ArrayRef<int64_t> perm);
// Without `axes`, drops every axis of size 1.
Result<Type> SqueezeType(const Type& x, std::optional<llvm::ArrayRef<int64_t>> axes);
Result<Type> ExpandDimsType(const Type& x, llvm::ArrayRef<int64_t> axes);
// Rank 2, split before `axis`.
Result<Type> FlattenType(const Type& x, int64_t axis);
Result<Type> ReduceType(const Type& x, llvm::ArrayRef<int64_t> axes, bool keep_dims);
Result<Type> WithDim(const Type& x, int64_t axis, int64_t size);
Result<Type> ConcatType(llvm::ArrayRef<Type> parts, int64_t axis);
Result<Type> StackType(llvm::ArrayRef<Type> parts, int64_t axis);
Result<Type> TileType(const Type& x, const std::optional<PartialInts>& repeats);
Result<Type> GatherType(const Type& x, const Type& indices, int64_t axis, int64_t batch_dims = 0);
Result<Type> GatherNdType(const Type& x, const Type& indices, int64_t batch_dims = 0);
// As NumPy's matmul, vectors included.
Result<Type> MatmulType(const Type& a, const Type& b, bool transpose_a = false,
                        bool transpose_b = false);
// How many of start, start + step, ... come before `end`.
Result<int64_t> RangeCount(std::optional<double> start, std::optional<double> end,
                           std::optional<double> step);

}  // namespace seamline
