// The passes behind the rewrites that take a freedom away from an ONNX model's callers.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"

namespace seamline {

// ort-freeze-shapes: inputs take only their --shape, and the shape arithmetic is folded. ONNX has
// no default shapes, so an input that --shape leaves with only its first axis open gets a batch
// of 1.
Result<int> OrtFreezeShapes(Module& module, FunctionId function, const PlanOptions& options);

// ort-freeze-initializers: no initializer can be overridden any more.
Result<int> OrtFreezeInitializers(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
