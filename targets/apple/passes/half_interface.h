// half-interface: an ML Program's inputs and outputs become fp16, where it only casts them.
#pragma once

#include "passes/transforms/transforms.h"

namespace seamline {

// Makes fp16 each fp32 input that is only cast to fp16, and each fp32 output that is cast from it.
// Inputs and outputs keep their names.
Result<int> HalveInterface(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
