// From a model to a Plan, by the target's own pipeline of passes.
#pragma once

#include "ir/module.h"
#include "ir/result.h"
#include "passes/plan.h"
#include "passes/plan_options.h"
#include "targets/target.h"

namespace seamline {

// `module` is left as it is; passes that change a model work on a copy.
Result<Plan> MakePlan(const Module& module, const Target& target, const PlanOptions& options);

}  // namespace seamline
