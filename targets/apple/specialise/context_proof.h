// Proves that a decoder whose tensors grow with its context can run at the longest context instead.
//
// With q tokens a call, the context has e = position + q entries, from q up to the cache's length.
// The function is inferred at both ends, and each op must keep one of two properties, which then
// hold for every length in between:
//
//   an integer is *linear*    each element is a + b * position
//   a tensor is *padded*      one axis has e entries, and they are the first e of the tensor that
//                             the same op gives at the longest context
//
// The padding must leave without a trace: hidden by the mask before a softmax, and so multiplied
// by zero after it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "targets/apple/specialise/specialise.h"

namespace seamline::apple {

// Added to attention scores, this or less makes their weight zero.
inline constexpr double kHiddenScore = -1e4;

// An operand that stands for where the call is, and so must be computed from the position.
struct PositionUse {
  OpId op;
  size_t operand = 0;
  std::vector<int64_t> first;  // at position 0
  std::vector<int64_t> step;   // for each further position
};

// A slice of one size whose start moves with the position.
struct MovingSlice {
  PositionUse begin;  // with an entry for each axis, none negative; its `operand` means nothing
  Dims size;          // at the longest context, before any axis is squeezed
};

struct ContextProof {
  std::vector<PositionUse> uses;
  std::vector<MovingSlice> slices;
};

struct ContextEnds {
  const ShapeSample& shortest;
  const ShapeSample& longest;
  ValueId input;    // the one that grows
  double fill = 0;  // what the caller pads it with
  int64_t tokens = 0;
  int64_t length = 0;  // of the longest context; above `tokens`
};

// The error names the first op at which the proof fails.
Result<ContextProof> ProveContext(FunctionId function, const ContextEnds& ends);

}  // namespace seamline::apple
