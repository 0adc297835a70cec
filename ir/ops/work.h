// How much an op computes and moves, whatever device runs it.
#pragma once

#include <cstdint>
#include "ir/amount.h"
#include "ir/ops/op_view.h"

namespace seamline {

// Each figure is unknown where a size is.
struct Work {
  Amount<double> flops;
  Amount<int64_t> input_bytes;   // operands computed at run time
  Amount<int64_t> weight_bytes;  // constant operands, at their size once decompressed
  Amount<int64_t> output_bytes;
};

// Where the op's table entry has no work function: ops that only move data do no arithmetic,
// reductions do one operation per input element, and all others one per output element.
Work CountWork(const OpView& op);

}  // namespace seamline
