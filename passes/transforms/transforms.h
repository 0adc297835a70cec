// The passes that change a model, apart from those in canonicalise.h. passes/pass_manager.cc lists
// them by name.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "passes/plan_state.h"

namespace seamline {

// Returns how many places it changed. What it had to leave undone, such as a fold whose weights
// are missing, it says in Module::notes.
using Transform = Result<int> (*)(Module& module, FunctionId function, const PlanOptions& options);

// The state's module with each region moved into a function of its own, named like "main_ane_3",
// with the attributes "device" and, for a composite, "composite". Constants move inside. Ops with
// nested blocks stay where they are, around calls. Needs partition-graph.
Result<Module> OutlineRegions(PlanState& state);

// Whether `function` calls another.
bool HasCalls(const Module& module, FunctionId function);

// A Transform. Refuses recursion.
Result<int> InlineCalls(Module& module, FunctionId function, const PlanOptions& options);

// Binds the flexible inputs' shapes as bind-shapes does, and makes those the only ones allowed.
Result<int> FreezeShapes(Module& module, FunctionId function, const PlanOptions& options);

// Reorders each block so that the ops which the accelerator refuses form the fewest runs. Returns
// the number of runs saved. Needs `place`.
Result<int> GroupByDevice(PlanState& state);

}  // namespace seamline
