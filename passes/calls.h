// Regions as functions, and back.
#pragma once

#include "ir/module.h"
#include "ir/result.h"
#include "passes/plan_options.h"
#include "passes/plan_state.h"

namespace seamline {

// The state's module with each region moved into a function of its own, named like "main_ane_3",
// with the attributes "device" and, for a composite, "composite". Constants move inside. Ops with
// nested blocks stay where they are, around calls. Needs partition-graph.
Result<Module> OutlineRegions(PlanState& state);

// Whether `function` calls another.
bool HasCalls(const Module& module, FunctionId function);

// A Transform. Refuses recursion.
Result<int> InlineCalls(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
