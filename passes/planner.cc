#include "passes/planner.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/embedded.h"
#include "ir/support/memory.h"
#include "ir/support/strings.h"
#include "passes/partition/partition.h"
#include "passes/plan/build_plan.h"
#include "passes/plan/delegation.h"
#include "passes/plan/guess_sources.h"
#include "passes/plan/interface.h"
#include "passes/plan/source_map.h"
#include "passes/transforms/transforms.h"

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
  if (dialects.empty() || ops.empty() || llvm::any_of(ops, is_spoken)) return {};
  const std::string& format = state.module().format;
  return Fail("target '{}' does not run {} models; leave out --target for one that does",
              state.info().name, format.empty() ? state.module()[ops[0]].type.dialect() : format);
}

// The way from a dialect that the model has and the target lacks, to one that the target speaks.
const Lowering* FindLowering(PlanState& state) {
  const std::vector<std::string>& spoken = state.info().dialects;
  for (const auto* lowerings : {&state.info().lowerings, &CatalogueOf(state.target()).lowerings}) {
    for (const Lowering& lowering : *lowerings) {
      const auto needs_it = [&](OpId op) {
        return state.module()[op].type.dialect() == lowering.from;
      };
      if (llvm::is_contained(spoken, lowering.to) && !llvm::is_contained(spoken, lowering.from) &&
          llvm::any_of(state.graph().ops, needs_it)) {
        return &lowering;
      }
    }
  }
  return nullptr;
}

// A lowering that is no mere transform: a runtime in front of the target, which plans for itself.
bool IsOuterRuntime(const PlanState& state, const Lowering* lowering) {
  return lowering != nullptr &&
         llvm::any_of(CatalogueOf(state.target()).passes, [&](const PassInfo& pass) {
           return pass.name == lowering->pass && !pass.is_transform;
         });
}

// annotate-target goes by layer, and so misses what the outer runtime keeps of a split one.
void PinOuterParts(PlanState& state) {
  for (const auto& [op, decision] : state.outer_parts) {
    if (decision.refusal == nullptr) continue;
    OpSupport pinned{.unknown = decision.refusal->evidence == Evidence::kUnknown};
    pinned.backends.insert(0);
    for (BackendId backend = 1; backend < state.info().backends.size(); ++backend) {
      if (state.DeviceOf(backend) != state.DeviceOf(0)) pinned.Refuse(backend, *decision.refusal);
    }
    state.support[op] = std::move(pinned);
    state.support.ShareRejections(op);
  }
  state.memo.reset();
}

// Binding changes types and no op, so the verdicts still have their places.
Status BindShapesForCosts(PlanState& state, PassManager& passes) {
  std::vector<CompositeMatch> composites = std::move(state.composites);
  SL_TRY(passes.Run("bind-shapes"));
  state.composites = std::move(composites);
  state.stage = Stage::kAnnotated;
  return ApplyStatedCosts(state);
}

// The digests of the built-in rules and costs under `prefix`. A sweep asks for each of its plans.
const std::string& DigestsUnder(const std::string& prefix) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, added] = known.try_emplace(prefix);
  if (!added) return entry->second;
  for (const EmbeddedFile& file : EmbeddedFilesUnder(prefix)) {
    if (!file.path.ends_with(".slir")) entry->second += std::to_string(StableHash(file.text));
  }
  return entry->second;
}

// A digest of the built-in rules and costs that the target and the passes loaded.
std::string RulesVersion(const PlanState& state) {
  std::set<std::string> prefixes = state.data;
  if (!state.info().data.empty()) prefixes.insert(state.info().data);
  std::string digests;
  for (const std::string& prefix : prefixes) digests += DigestsUnder(prefix);
  return fmt::format("{:016x}", StableHash(digests));
}

// `source` is `module`, in either form that PlanState takes.
Result<Plan> RunPipeline(const Module& module, const auto& source, const Target& target,
                         const PlanOptions& options) {
  Result<Plan> plan = WithinMemory("", [&]() -> Result<Plan> {
    SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
    PlanState state(source, target, options, std::move(functions));
    // The delegates' graphs are planned after their caller.
    if (!state.has_delegates()) state.SetLastUse();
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
    if (IsDelegate(module[id])) continue;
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
  const auto& described = state.options().interface;
  state.interface = described != nullptr ? described : DescribeInterface(state.module());
  const auto any_function = [&](auto holds) { return llvm::any_of(state.functions(), holds); };
  if (any_function([&](FunctionId id) { return HasCalls(state.module(), id); })) {
    SL_TRY(passes.Run("inline-calls"));
  }
  const auto is_flexible = [&](FunctionId id) {
    return !state.module()[id].flexible_inputs.empty();
  };
  const Lowering* lowering = FindLowering(state);
  state.binds_shapes_last =
      IsOuterRuntime(state, lowering) || llvm::is_contained(state.info().passes, kBindShapesLast);
  // In a file with delegates, shapes are for their graphs.
  if (!state.binds_shapes_last && !state.has_delegates() &&
      (!state.options().shapes.empty() || any_function(is_flexible))) {
    SL_TRY(passes.Run("bind-shapes"));
  }
  if (!state.options().params.empty()) SL_TRY(passes.Run("bind-params"));
  if (state.has_delegates()) MarkDelegates(state);
  if (lowering == nullptr) return CheckDialect(state);
  // The user's rewrites get their turn on the source's ops now, and on the lowered ones later.
  if (!state.target().rules().UserRewriteNames().empty()) SL_TRY(passes.Run("rewrite"));
  return passes.Lower(*lowering);
}

std::vector<std::string> TargetPipeline(const Target& target) {
  std::vector<std::string> names = target.info().passes;
  std::erase(names, kBindShapesLast);
  if (!target.rules().UserRewriteNames().empty()) names.insert(names.begin(), "rewrite");
  names.emplace_back("merge-composite");
  return names;
}

Result<Plan> FinishPlan(PlanState& state, PassManager& passes) {
  SL_TRY(passes.Reach(Stage::kAnnotated));
  if (!state.outer_parts.empty()) {
    PinOuterParts(state);
    state.stage = Stage::kAnnotated;
  }
  if (state.binds_shapes_last && !state.options().shapes.empty()) {
    SL_TRY(BindShapesForCosts(state, passes));
  }
  if (state.options().merge_regions && !state.merged) SL_TRY(passes.Run("merge-regions"));
  SL_TRY(passes.Reach(Stage::kPartitioned));
  SL_ASSIGN(Plan plan, BuildPlan(state));
  plan.rules_version = RulesVersion(state);
  if (state.has_delegates()) {
    SL_TRY(PlanDelegates(state, plan));
  } else {
    GuessSources(plan);
  }
  if (state.options().source_map) SL_TRY(state.options().source_map->Apply(plan));
  return plan;
}

Result<Plan> MakePlan(const Module& module, const Target& target, const PlanOptions& options) {
  return RunPipeline(module, module, target, options);
}

Result<Plan> MakePlan(InPlace source, const Target& target, const PlanOptions& options) {
  return RunPipeline(source.module, source, target, options);
}

Result<Plan> MakePlan(Excerpt excerpt, const Target& target, PlanOptions options) {
  const auto devices = std::exchange(options.recorded, {});
  const auto refusals = std::exchange(options.recorded_refusals, {});
  if (!devices.empty()) options.recorded.resize(excerpt.layers.size());
  for (size_t i = 0; i < excerpt.layers.size(); ++i) {
    const LayerId whole = excerpt.layers[i];
    if (devices.covers(whole)) options.recorded[LayerId(i)] = devices[whole];
    for (const auto& refusal : llvm::make_range(refusals.equal_range(whole)))
      options.recorded_refusals.emplace(LayerId(i), refusal.second);
  }
  SL_ASSIGN(Plan plan, MakePlan(InPlace{excerpt.module}, target, options));
  for (PlanOp& op : plan.ops) op.layer_id = excerpt.InWhole(op.layer_id);
  return plan;
}

}  // namespace seamline
