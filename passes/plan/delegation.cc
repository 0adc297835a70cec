#include "passes/plan/delegation.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <utility>

#include "ir/delegates.h"
#include "ir/excerpt.h"
#include "ir/support/strings.h"
#include "passes/planner.h"

namespace seamline {
namespace {

struct RecordedSource {
  Symbol module;
  Symbol location;
};

void ReadSources(const Module& module, FunctionId function,
                 IdMap<LayerId, RecordedSource>& sources) {
  for (const OpId id : module.Walk(module[function].body)) {
    const Op& op = module[id];
    const RecordedSource source{
        Symbol(op.attributes.String(kSourceAttribute).value_or("")),
        Symbol(op.attributes.String(kSourceLocationAttribute).value_or(""))};
    if (!op.origins.empty()) sources[op.origins.front()] = source;
  }
}

// A recorded line with no module is at the network's top level.
void ApplySources(const IdMap<LayerId, RecordedSource>& sources, Plan& plan) {
  const auto is_recorded = [&](const PlanOp& op) { return !sources[op.layer_id].location.empty(); };
  if (llvm::none_of(plan.ops, is_recorded)) return;
  for (PlanOp& op : plan.ops) {
    op.source = sources[op.layer_id].module;
    op.source_location = sources[op.layer_id].location;
    op.source_is_guess = false;
  }
}

// With no delegate's graph, the target's figures only weigh the ops against each other.
void KeepOnlyShares(Plan& plan) {
  for (PlanOp& op : plan.ops) {
    op.ms = {};
    op.latency_ms = {};
    op.estimates.clear();
  }
  for (Segment& segment : plan.segments) segment.ms = segment.latency_ms = 0;
  for (DeviceTotal& total : plan.totals.devices) total.ms = total.latency_ms = 0;
  plan.totals.ms.reset();
}

}  // namespace

const Delegate* DelegateOf(const Plan& plan, const PlanOp& op) {
  if (!plan.delegates || op.segment == kNoIndex) return nullptr;
  const int32_t partition = plan.segments[op.segment].partition;
  return partition != kNoIndex ? &(*plan.delegates)[partition] : nullptr;
}

void MarkDelegates(PlanState& state) {
  const Module& module = state.module();
  state.outer = IdMap<LayerId, OuterDecision>(module.num_layers());
  for (const OpId op : state.graph().ops) {
    const std::optional<int64_t> partition = module[op].attributes.Int(kDelegateAttribute);
    if (partition && *partition >= 0 && !module[op].origins.empty())
      state.outer[module[op].origins.front()].partition = static_cast<int32_t>(*partition);
  }
}

Status PlanDelegates(PlanState& state, Plan& plan) {
  const FunctionId caller = state.functions().front();
  auto delegates = std::make_shared<std::vector<Delegate>>(ListDelegates(state.module(), caller));
  IdMap<LayerId, RecordedSource> sources(state.module().num_layers());
  ReadSources(state.module(), caller, sources);
  for (const Delegate& delegate : *delegates)
    ReadSources(state.module(), delegate.function, sources);

  std::vector<DelegatePlan> inner;
  PlanOptions options = state.options();
  options.model.clear();
  options.function.clear();
  options.source_map.reset();
  options.interface = state.interface;
  const Excerpter excerpter(state.module());
  for (const Run& run : state.segments) {
    if (run.partition == kNoIndex) continue;
    if (run.partition >= std::ssize(*delegates))
      return Fail("{} names a delegate that does not exist",
                  state.module().Describe(run.ops.front()));
    const FunctionId function = (*delegates)[run.partition].function;
    const Target* target = state.target().ForDelegate(state.module()[function]);
    if (target == nullptr) continue;
    if (run.ops.size() > 1 || (!inner.empty() && inner.back().partition >= run.partition))
      return Fail("delegate {} is called more than once, or out of turn", run.partition);
    Result<Plan> made = MakePlan(excerpter.Of(function), *target, options);
    if (!made.ok()) return made.error().In(fmt::format("delegate {}", run.partition));
    inner.push_back({run.ops.front(), run.partition, *std::move(made)});
  }
  plan.delegates = std::move(delegates);
  plan.estimate_is_latency = state.info().estimate_is_latency;
  if (!inner.empty()) {
    SplicePlans(state.module(), std::move(inner), plan);
  } else if (options.allow.empty() && options.deny.empty() &&
             options.strategy == Strategy::kRuntime) {
    KeepOnlyShares(plan);
  } else {
    return Fail(
        "the file fixes where every op runs, so --allow, --deny and --strategy change nothing");
  }
  ApplySources(sources, plan);
  return {};
}

}  // namespace seamline
