// Moving elements without computing on them, so any element type will do. A negative index counts
// from the end, and one that is out of range is a Fault.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/eval/array.h"
#include "ir/eval/kernels/math.h"
#include "ir/ops/shapes.h"

namespace seamline::eval {

Array SliceAll(const Array& x, llvm::ArrayRef<SliceRange> ranges);
Array Reverse(const Array& x, Axes axes);
// Reverses the first lengths[b] steps of each batch b.
Array ReverseSequences(const Array& x, const Array& lengths, int64_t time_axis, int64_t batch_axis);
// The result has the type of the widest part.
Array Concat(llvm::ArrayRef<Array> parts, int64_t axis);
Array Stack(llvm::ArrayRef<Array> parts, int64_t axis);
// Repeats each axis until it has the size in `dims`.
Array Tile(const Array& x, Axes dims);
// Zeroes all but `below` diagonals under the main one and `above` over it; these may be negative.
Array KeepBand(const Array& x, int64_t below, int64_t above);

// [N, C * block², H, W] and [N, C, H * block, W * block], in either direction. With
// `channel_first`, a block's elements are neighbouring channels, as in PyTorch's pixel_shuffle.
Array DepthToSpace(const Array& x, int64_t block, bool channel_first);
Array SpaceToDepth(const Array& x, int64_t block, bool channel_first);

// What lies beyond the ends of "abc".
enum class Border : uint8_t {
  kConstant,
  kReplicate,  // aa|abc|cc
  kReflect,    // cb|abc|ba
  kSymmetric,  // ba|abc|cb
  kWrap,       // bc|abc|ab
};
// The position that `at` stands for on an axis of `size`, which is positive; -1 for the constant.
int64_t BorderIndex(Border border, int64_t at, int64_t size);
// An amount for each axis; a negative one cuts.
Array Pad(const Array& x, Axes before, Axes after, Border border, double constant = 0);

Array Gather(const Array& x, const Array& indices, int64_t axis, int64_t batch_dims = 0);
Array GatherElements(const Array& x, const Array& indices, int64_t axis);
Array GatherNd(const Array& x, const Array& indices, int64_t batch_dims);

// The inverses. Without `merge`, an update replaces what was there.
using Merge = std::optional<Arithmetic>;
Array Scatter(const Array& x, const Array& indices, const Array& updates, int64_t axis,
              Merge merge);
Array ScatterElements(const Array& x, const Array& indices, const Array& updates, int64_t axis,
                      Merge merge);
Array ScatterNd(const Array& x, const Array& indices, const Array& updates, Merge merge);

// One row of coordinates for each element that is not zero.
Array NonZero(const Array& x);
// An index outside 0 to `depth` gives `off` throughout.
Array OneHot(const Array& indices, int64_t depth, int64_t axis, const Array& on, const Array& off,
             DType dtype);
// start, start + step, ...
Array Range(int64_t count, double start, double step);

}  // namespace seamline::eval
