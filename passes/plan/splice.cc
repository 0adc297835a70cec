// Putting the plans of delegates' graphs in the place of the ops that call them. The caller's plan
// lists their layers already, as folded, so its ops keep their positions.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/delegates.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "passes/partition/partition.h"
#include "passes/plan/build_plan.h"
#include "passes/plan/delegation.h"

namespace seamline {
namespace {

// No time of a kernel between delegates has been measured, so it may be this far out either way.
constexpr double kKernelSpread = 4;

// From positions in one plan to those in another.
struct Renumbering {
  void operator()(int32_t& index) const {
    if (index != kNoIndex) index = positions[index];
  }
  template <typename List>
  void All(List& indices) const {
    for (int32_t& index : indices) (*this)(index);
  }

  std::vector<int32_t> positions;
};

template <typename T>
int32_t EndOf(const std::vector<T>& list) {
  return static_cast<int32_t>(list.size());
}

void Shift(int32_t& index, int32_t by) {
  if (index != kNoIndex) index += by;
}

void AddTo(std::optional<TimeRange>& sum, const std::optional<TimeRange>& part) {
  sum = sum && part ? std::optional(TimeRange{sum->low + part->low, sum->high + part->high})
                    : std::nullopt;
}

class Splicer {
 public:
  Splicer(const Module& module, Plan& plan)
      : module_(module), plan_(plan), position_(module.num_layers(), kNoIndex) {
    for (int32_t i = 0; i < EndOf(plan.ops); ++i) position_[plan.ops[i].layer_id] = i;
  }

  void Run(std::vector<DelegatePlan> inner) {
    const std::vector<Segment> outer = std::exchange(plan_.segments, {});
    std::vector<int32_t> region_of(std::exchange(plan_.regions, {}).size(), kNoIndex);
    plan_.switches.clear();
    Totals& totals = plan_.totals;
    totals.devices = inner.front().plan.totals.devices;
    totals.latency_ms = totals.overhead_ms = 0;
    totals.latency_range_ms = TimeRange();
    totals.alternatives = inner.front().plan.totals.alternatives;
    for (UnitsLatency& other : totals.alternatives) other = {other.units, 0, TimeRange(), false};
    totals.decoding = inner.size() == 1 ? inner.front().plan.totals.decoding : std::nullopt;
    if (plan_.strategy != Strategy::kRuntime) totals.runtime_latency_ms = 0;

    auto next = inner.begin();
    for (const Segment& segment : outer) {
      if (next != inner.end() && next->partition == segment.partition) {
        AddDelegate(segment, *next++);
      } else {
        AddOwn(segment, region_of);
      }
    }
    SumUp();
    MergeCauses(plan_);
    ListSwitches();
    RankOutcomes();
  }

 private:
  void AddTime(const Totals& part) {
    Totals& totals = plan_.totals;
    const double ms = part.latency_ms.value_or(0);
    totals.latency_ms = totals.latency_ms.value_or(0) + ms;
    AddTo(totals.latency_range_ms, part.latency_range_ms);
    totals.overhead_ms += part.overhead_ms;
    if (totals.runtime_latency_ms)
      *totals.runtime_latency_ms += part.runtime_latency_ms.value_or(ms);
  }

  void AddOwn(Segment segment, std::vector<int32_t>& region_of) {
    const int32_t id = EndOf(plan_.segments);
    for (const int32_t index : segment.ops) {
      PlanOp& op = plan_.ops[index];
      int32_t& region = region_of[op.region];
      if (region == kNoIndex) {
        region = EndOf(plan_.regions);
        plan_.regions.push_back({segment.device, id});
      }
      op.region = region;
      op.segment = id;
    }
    const double ms = segment.latency_ms;
    const TimeRange range{ms / kKernelSpread, ms * kKernelSpread};
    AddTime({.latency_ms = ms, .latency_range_ms = range});
    for (UnitsLatency& other : plan_.totals.alternatives) {
      other.ms += ms;
      AddTo(other.range_ms, range);
    }
    plan_.totals.decoding.reset();
    plan_.segments.push_back(std::move(segment));
  }

  // The graph's inputs and outputs become the call's, by their names.
  Renumbering AdoptTensors(const PlanOp& caller, const Op& call, const Renumbering& ops,
                           Plan& inner) {
    llvm::StringMap<int32_t> inputs;
    llvm::StringMap<int32_t> outputs;
    std::vector<int32_t> fed(caller.inputs.begin(), caller.inputs.end());
    std::erase_if(fed, [&](int32_t tensor) { return plan_.tensors[tensor].is_weight; });
    auto next = fed.begin();
    for (const Operand& operand : call.operands) {
      if (!IsWeight(module_, operand.value) && next != fed.end())
        inputs[operand.name.str()] = *next++;
    }
    for (const int32_t tensor : caller.outputs) outputs[plan_.tensors[tensor].name] = tensor;

    Renumbering tensors;
    for (PlanTensor& tensor : inner.tensors) {
      ops(tensor.producer);
      const llvm::StringMap<int32_t>& ends = tensor.is_input ? inputs : outputs;
      const auto same = tensor.is_input || tensor.is_output ? ends.find(tensor.name) : ends.end();
      if (same == ends.end()) {
        tensors.positions.push_back(EndOf(plan_.tensors));
        tensor.is_input = tensor.is_output = false;
        plan_.tensors.push_back(std::move(tensor));
        continue;
      }
      tensors.positions.push_back(same->second);
      if (!tensor.is_input) plan_.tensors[same->second].producer = tensor.producer;
    }
    return tensors;
  }

  void AddDelegate(const Segment& place, DelegatePlan& delegate) {
    Plan& inner = delegate.plan;
    Renumbering ops;
    for (const PlanOp& op : inner.ops) {
      int32_t position = position_.covers(op.layer_id) ? position_[op.layer_id] : kNoIndex;
      if (position == kNoIndex) {
        position = EndOf(plan_.ops);
        plan_.ops.emplace_back();
      }
      ops.positions.push_back(position);
    }
    PlanOp& slot = plan_.ops[place.ops.front()];
    const PlanOp caller =
        std::exchange(slot, {.layer = slot.layer, .layer_id = slot.layer_id, .ms = 0});
    const Renumbering tensors = AdoptTensors(caller, module_[delegate.call], ops, inner);
    const int32_t first_segment = EndOf(plan_.segments);
    const int32_t first_cause = EndOf(plan_.causes);
    for (auto&& [op, position] : llvm::zip(inner.ops, ops.positions)) {
      Shift(op.segment, first_segment);
      Shift(op.region, EndOf(plan_.regions));
      Shift(op.composite, EndOf(plan_.composites));
      Shift(op.rival, EndOf(plan_.rivals));
      Shift(op.cause, first_cause);
      ops(op.blame);
      ops(op.fused_into);
      tensors.All(op.inputs);
      tensors.All(op.outputs);
      plan_.ops[position] = std::move(op);
    }
    for (Segment& segment : inner.segments) {
      segment.function = place.function;
      segment.partition = place.partition;
      ops.All(segment.ops);
    }
    for (Region& region : inner.regions) Shift(region.segment, first_segment);
    for (Composite& composite : inner.composites) ops.All(composite.ops);
    for (Rival& rival : inner.rivals) ops.All(rival.ops);
    for (Cause& cause : inner.causes) {
      ops.All(cause.ops);
      ops.All(cause.stranded);
      for (int32_t& companion : cause.companions) Shift(companion, first_cause);
    }
    for (Switch& change : inner.switches) {
      ops(change.at);
      inner_switches_[change.segment + first_segment] = std::move(change);
    }
    std::ranges::move(inner.segments, std::back_inserter(plan_.segments));
    std::ranges::move(inner.regions, std::back_inserter(plan_.regions));
    std::ranges::move(inner.composites, std::back_inserter(plan_.composites));
    std::ranges::move(inner.rivals, std::back_inserter(plan_.rivals));
    std::ranges::move(inner.causes, std::back_inserter(plan_.causes));
    AddRemarks(ops, inner);
    AddFigures(inner);
  }

  void AddRemarks(const Renumbering& ops, Plan& inner) {
    for (PlanFinding& finding : inner.findings) {
      ops.All(finding.ops);
      const auto [same, is_new] =
          findings_.try_emplace({finding.about.rule, finding.about.message}, plan_.findings.size());
      if (is_new) {
        plan_.findings.push_back(std::move(finding));
      } else {
        llvm::append_range(plan_.findings[same->second].ops, finding.ops);
      }
    }
    for (const std::string& note : inner.notes) {
      if (!llvm::is_contained(plan_.notes, note)) plan_.notes.push_back(note);
    }
  }

  void AddFigures(const Plan& inner) {
    AddTime(inner.totals);
    plan_.totals.weight_bytes += inner.totals.weight_bytes;
    if (plan_.probability) *plan_.probability *= inner.probability.value_or(1);
    const std::vector<UnitsLatency>& choices = inner.totals.alternatives;
    llvm::erase_if(plan_.totals.alternatives, [&](const UnitsLatency& sum) {
      return std::ranges::count(choices, sum.units, &UnitsLatency::units) == 0;
    });
    for (UnitsLatency& sum : plan_.totals.alternatives) {
      const UnitsLatency& own = *std::ranges::find(choices, sum.units, &UnitsLatency::units);
      sum.ms += own.ms;
      AddTo(sum.range_ms, own.range_ms);
    }
    if (!std::exchange(has_version_, true)) {
      plan_.rules_version =
          fmt::format("{:016x}", StableHash(plan_.rules_version + inner.rules_version));
    }
  }

  void SumUp() {
    SumTotals(plan_);
    for (const Segment& segment : plan_.segments) {
      std::ranges::find(plan_.totals.devices, segment.device, &DeviceTotal::device)->latency_ms +=
          segment.latency_ms;
    }
  }

  // Those inside a delegate keep what its own plan knew of them.
  void ListSwitches() {
    FindSwitches(plan_);
    for (Switch& change : plan_.switches) {
      const auto own = inner_switches_.find(change.segment);
      if (own == inner_switches_.end()) continue;
      change.at = own->second.at;
      change.ms = own->second.ms;
      change.latency_ms = own->second.latency_ms;
    }
  }

  void RankOutcomes() {
    std::ranges::stable_sort(plan_.findings, {}, &PlanFinding::kind);
    RankUnits(plan_.totals.alternatives);
    const double running = static_cast<double>(std::ssize(plan_.ops) - plan_.totals.folded_ops);
    std::ranges::stable_sort(plan_.rivals, std::greater(), [](const Rival& rival) {
      return rival.probability * static_cast<double>(rival.ops.size());
    });
    for (int32_t i = 0; i < EndOf(plan_.rivals); ++i) {
      Rival& rival = plan_.rivals[i];
      rival.is_whole &=
          plan_.delegates->size() == 1 && 2 * static_cast<double>(rival.ops.size()) >= running;
      for (const int32_t op : rival.ops) plan_.ops[op].rival = i;
    }
  }

  const Module& module_;
  Plan& plan_;
  IdMap<LayerId, int32_t> position_;
  std::map<int32_t, Switch> inner_switches_;  // by the segment that they enter
  std::map<std::pair<std::string, std::string>, size_t> findings_;
  bool has_version_ = false;
};

}  // namespace

void SplicePlans(const Module& module, std::vector<DelegatePlan> inner, Plan& plan) {
  Splicer(module, plan).Run(std::move(inner));
}

}  // namespace seamline
