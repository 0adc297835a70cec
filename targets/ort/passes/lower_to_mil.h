// lower-to-mil: ONNX ops become MIL ops, by the rewrites in targets/ort/lowering.
//
// An op that no rewrite matches stays as it is. Core ML has no 64-bit integers, so those become
// 32-bit throughout the function.
#pragma once

#include <functional>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"

namespace seamline {

// Lowers all that it can, once the shapes that the model computes are folded where they are known.
Result<int> LowerToMil(Module& module, FunctionId function, const PlanOptions& options);

// Lowers the ops that `wanted` picks. With `fp16`, every fp32 tensor of the function becomes fp16
// first, as when a model is converted.
Result<int> LowerOpsToMil(Module& module, FunctionId function,
                          const std::function<bool(OpId)>& wanted, bool fp16);

}  // namespace seamline
