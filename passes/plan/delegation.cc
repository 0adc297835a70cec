#include "passes/plan/delegation.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <memory>
#include <set>
#include <string>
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

using Shapes = std::map<std::string, Dims>;

// Those of `asked` that are for the graph behind `call`. They may go by the caller's name for a
// tensor, or by the graph's.
Shapes ShapesFor(const Module& module, OpId call, const Shapes& asked,
                 std::set<std::string>& used) {
  Shapes own;
  for (const Operand& operand : module[call].operands) {
    const std::string inner(operand.name.str());
    for (const std::string& name : {inner, std::string(module[operand.value].name)}) {
      const auto found = asked.find(name);
      if (found == asked.end()) continue;
      own[inner] = found->second;
      used.insert(name);
    }
  }
  return own;
}

// torch.export's ranges start at 0 unless they say otherwise, and that is then the default.
void NoteEmptyInputs(Plan& inner) {
  for (const int32_t input : inner.inputs) {
    const PlanTensor& tensor = inner.tensors[input];
    if (tensor.type.elements() != 0) continue;
    inner.notes.push_back(
        fmt::format("Core ML prepares a delegate for {} {}, which is empty, so its costs say "
                    "nothing. Export with a min for each Dim, or give --shape.",
                    tensor.name, tensor.type.ToString()));
    return;
  }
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
  std::set<std::string> bound;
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
    options.shapes = ShapesFor(state.module(), run.ops.front(), state.options().shapes, bound);
    Result<Plan> made = MakePlan(excerpter.Of(function), *target, options);
    if (!made.ok()) return made.error().In(fmt::format("delegate {}", run.partition));
    NoteEmptyInputs(*made);
    inner.push_back({run.ops.front(), run.partition, *std::move(made)});
  }
  for (const auto& [name, shape] : state.options().shapes) {
    if (!bound.contains(name))
      return Fail(
          "--shape: '{}' is no input of a delegate whose graph is planned; other sizes are fixed "
          "in the file",
          name);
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
