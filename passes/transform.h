// The shape of a pass that changes a model. passes/pass_manager.cc lists them by name.
#pragma once

#include "ir/module.h"
#include "ir/result.h"
#include "passes/plan_options.h"

namespace seamline {

// Returns how many places it changed. What it had to leave undone, such as a fold whose weights
// are missing, it says in Module::notes.
using Transform = Result<int> (*)(Module& module, FunctionId function, const PlanOptions& options);

}  // namespace seamline
