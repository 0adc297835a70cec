// The results of MIL ops on constants. Each function is an OpInfo::evaluate.
#pragma once

#include "ir/ops/kernels.h"
#include "ir/ops/op_view.h"
#include "ir/support/result.h"

namespace seamline::mil {

// evaluate_math.cc
Result<Tensors> EvaluateUnary(const OpView& op);
Result<Tensors> EvaluateBinary(const OpView& op);
Result<Tensors> EvaluateSelect(const OpView& op);
Result<Tensors> EvaluateBandPart(const OpView& op);
Result<Tensors> EvaluateCast(const OpView& op);
Result<Tensors> EvaluateReduce(const OpView& op);
Result<Tensors> EvaluateCumsum(const OpView& op);
Result<Tensors> EvaluateMatmul(const OpView& op);

// evaluate_movement.cc
Result<Tensors> EvaluateTranspose(const OpView& op);
Result<Tensors> EvaluateReverse(const OpView& op);
Result<Tensors> EvaluateSlice(const OpView& op);
Result<Tensors> EvaluateSplit(const OpView& op);
Result<Tensors> EvaluateConcat(const OpView& op);
Result<Tensors> EvaluatePad(const OpView& op);
Result<Tensors> EvaluateTile(const OpView& op);
Result<Tensors> EvaluateGather(const OpView& op);
Result<Tensors> EvaluateShape(const OpView& op);
Result<Tensors> EvaluateFill(const OpView& op);
Result<Tensors> EvaluateRange(const OpView& op);

}  // namespace seamline::mil
