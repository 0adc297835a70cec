#include "passes/planner.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/memory.h"
#include "ir/strings.h"
#include "passes/build_plan.h"
#include "passes/calls.h"
#include "passes/guess_sources.h"
#include "passes/source_map.h"
#include "passes/two_level.h"
#include "targets/rules_version.h"

namespace seamline {
namespace {

// A model none of whose ops the target's rules speak of would plan as all unknown.
Status CheckDialect(PlanState& state) {
  const std::vector<std::string>& dialects = state.info().dialects;
  const std::vector<OpId>& ops = state.graph().ops;
  const auto is_spoken = [&](OpId op) {
    const std::string_view dialect = state.module()[op].type.dialect();
    return llvm::is_contained(dialects, dialect) || DialectOps(dialect).empty();
  };
  const bool is_lowered = state.module().format == "onnx" && llvm::is_contained(dialects, "mil");
  if (dialects.empty() || ops.empty() || is_lowered || llvm::any_of(ops, is_spoken)) return {};
  return Fail("target '{}' does not run {} models; leave out --target for one that does",
              state.info().name, state.module().format);
}

// An ONNX model on a target whose rules speak of MIL.
Status LowerOnnx(PlanState& state, PassManager& passes) {
  if (state.module().format != "onnx" || !llvm::is_contained(state.info().dialects, "mil")) {
    return {};
  }
  // The user's rewrites get their turn on ONNX ops now, and on MIL ops later.
  if (!state.target().rules().UserRewriteNames().empty()) SL_TRY(passes.Run("rewrite"));
  if (state.info().family != "apple") return passes.Run("lower-to-mil");
  return PartitionAsOnnxRuntime(state);
}

// `source` is `module`, in either form that PlanState takes.
Result<Plan> RunPipeline(const Module& module, const auto& source, const Target& target,
                         const PlanOptions& options) {
  Result<Plan> plan = WithinMemory("", [&]() -> Result<Plan> {
    SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
    PlanState state(source, target, options, std::move(functions));
    PassManager passes(state);
    SL_TRY(PrepareModel(state, passes));
    SL_TRY(passes.Run(TargetPipeline(target)));
    return FinishPlan(state, passes);
  });
  if (!plan.ok() && !options.model.empty()) return plan.error().In(options.model);
  return plan;
}

}  // namespace

Result<std::vector<FunctionId>> SelectFunctions(const Module& module, const PlanOptions& options) {
  std::vector<FunctionId> subgraphs;
  std::vector<std::string> names;
  for (const FunctionId id : module.functions()) {
    if (!options.function.empty() && module[id].name == options.function) return std::vector{id};
    if (module[id].attributes.Int("subgraph")) subgraphs.push_back(id);
    names.emplace_back(module[id].name.str());
  }
  if (!options.function.empty()) {
    return Fail("there is no function '{}'; the model has {}", options.function, Join(names, ", "));
  }
  return subgraphs.empty() ? std::vector{module.default_function} : subgraphs;
}

Status PrepareModel(PlanState& state, PassManager& passes) {
  const auto any_function = [&](auto holds) { return llvm::any_of(state.functions(), holds); };
  if (any_function([&](FunctionId id) { return HasCalls(state.module(), id); })) {
    SL_TRY(passes.Run("inline-calls"));
  }
  const auto is_flexible = [&](FunctionId id) {
    return !state.module()[id].flexible_inputs.empty();
  };
  if (!state.options().shapes.empty() || any_function(is_flexible)) {
    SL_TRY(passes.Run("bind-shapes"));
  }
  if (!state.options().params.empty()) SL_TRY(passes.Run("bind-params"));
  SL_TRY(LowerOnnx(state, passes));
  return CheckDialect(state);
}

std::vector<std::string> TargetPipeline(const Target& target) {
  std::vector<std::string> names = target.info().passes;
  if (!target.rules().UserRewriteNames().empty()) names.insert(names.begin(), "rewrite");
  names.emplace_back("merge-composite");
  return names;
}

Result<Plan> FinishPlan(PlanState& state, PassManager& passes) {
  if (state.options().merge_regions && !state.merged) SL_TRY(passes.Run("merge-regions"));
  SL_TRY(passes.Reach(Stage::kPartitioned));
  SL_ASSIGN(Plan plan, BuildPlan(state));
  plan.rules_version = RulesVersion(state.info().family);
  GuessSources(plan);
  if (state.options().source_map) SL_TRY(state.options().source_map->Apply(plan));
  return plan;
}

Result<Plan> MakePlan(const Module& module, const Target& target, const PlanOptions& options) {
  return RunPipeline(module, module, target, options);
}

Result<Plan> MakePlan(InPlace source, const Target& target, const PlanOptions& options) {
  return RunPipeline(source.module, source, target, options);
}

}  // namespace seamline
