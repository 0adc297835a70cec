// The fixes that no pattern can express, since they concern a function as a whole.
#pragma once

#include "ir/module.h"
#include "ir/result.h"
#include "passes/plan_options.h"
#include "passes/plan_state.h"

namespace seamline {

// Binds the flexible inputs' shapes as bind-shapes does, and makes those the only ones allowed.
Result<int> FreezeShapes(Module& module, FunctionId function, const PlanOptions& options);

// Makes fp16 each fp32 input that is only cast to fp16, and each fp32 output that is cast from it.
// Inputs and outputs keep their names.
Result<int> HalveInterface(Module& module, FunctionId function, const PlanOptions& options);

// Reorders each block so that the ops which the accelerator refuses form the fewest runs. Returns
// the number of runs saved. Needs `place`.
Result<int> GroupByDevice(PlanState& state);

}  // namespace seamline
