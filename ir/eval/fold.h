// Computing on constants while a model is planned, with the evaluators that `run` uses.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline {

// The OpInfo::evaluate of every op that folds. An op has an evaluator whether or not it folds: its
// dialect's table decides that, since folding changes plans.
//
// Floats are computed as doubles and rounded once, so a folded constant does not depend on the
// processor's vector instructions. A reshaped weight is not read.
Result<std::vector<Tensor>> FoldOp(const OpView& op);

Result<Tensor> CastTensor(const Tensor& x, DType dtype);
Result<Tensor> TransposeTensor(const Tensor& x, llvm::ArrayRef<int64_t> perm);

}  // namespace seamline
