// From a model to a Plan, by the target's own pipeline of passes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/excerpt.h"
#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/pass_manager.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/plan_state.h"
#include "passes/target/target.h"

namespace seamline {

// Among TargetInfo::passes, this says that the runtime chooses its ops from the sizes that the
// model declares. --shape is then bound after annotate-target, and changes only the costs. The same
// holds behind an outer runtime.
inline constexpr std::string_view kBindShapesLast = "bind-shapes-last";

// `module` is left as it is; passes that change a model work on a copy. Errors name the model.
Result<Plan> MakePlan(const Module& module, const Target& target, const PlanOptions& options);
// The same plan without the copy. Afterwards the module is fit only to be destroyed.
Result<Plan> MakePlan(InPlace source, const Target& target, const PlanOptions& options);
// The plan of the excerpt's function. Layers in `options` and in the plan are those of the whole.
Result<Plan> MakePlan(Excerpt excerpt, const Target& target, PlanOptions options);

// The steps of MakePlan, for those who run passes of their own in between or need the state:
//
//   SL_ASSIGN(auto functions, SelectFunctions(module, options));
//   PlanState state(module, target, options, functions);
//   PassManager passes(state);
//   SL_TRY(PrepareModel(state, passes));
//   SL_TRY(passes.Run(TargetPipeline(target)));
//   return FinishPlan(state, passes);

// The function that the options name, else the default one; for TFLite, all subgraphs.
Result<std::vector<FunctionId>> SelectFunctions(const Module& module, const PlanOptions& options);
// What any pipeline needs first: calls inlined, parameters and shapes bound, and the model in a
// dialect that the target speaks.
Status PrepareModel(PlanState& state, PassManager& passes);
// The user's rewrites, the target's own passes, and merge-composite.
std::vector<std::string> TargetPipeline(const Target& target);
// Runs the passes up to partition-graph that have not run, and builds the plan.
Result<Plan> FinishPlan(PlanState& state, PassManager& passes);

}  // namespace seamline
