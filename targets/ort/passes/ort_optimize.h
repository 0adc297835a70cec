// What ONNX Runtime does to a graph before any provider sees it. No large weight is read: a folded
// one is worked out only if it is written.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"

namespace seamline {

// ort-expand: an op for which it has no kernel becomes the body of its function. No setting turns
// this off.
Result<int> OrtExpand(Module& module, FunctionId function, const PlanOptions& options);

// ort-optimize: that, and then the optimiser's basic level, until nothing changes.
Result<int> OrtOptimize(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
