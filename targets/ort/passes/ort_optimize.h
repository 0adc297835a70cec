// ort-optimize: what ONNX Runtime does to a graph before any provider sees it.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"

namespace seamline {

// Folds constants, drops ops that do nothing, folds batch norms, scales and biases into
// convolutions, and gives each reader of a DequantizeLinear its own. No weight is read: a folded
// one has a type and no values.
Result<int> OrtOptimize(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
