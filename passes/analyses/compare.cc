#include "passes/analyses/compare.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

// Finds the ops that fall back in `plan` but not in `other`, and groups them by root cause.
class FallbackFinder {
 public:
  FallbackFinder(const Plan& plan, const Plan& other, const std::vector<int32_t>& partners)
      : plan_(plan), other_(other), partners_(partners) {}

  std::vector<FallbackChange> Run() && {
    const auto count = static_cast<int32_t>(plan_.ops.size());
    for (int32_t start = 0, end = 0; start < count; start = end + 1) {
      end = start;
      while (end < count && plan_.ops[end].device != plan_.accelerator) ++end;
      AddStretch(start, end);
    }
    ChargeSwitches();
    std::ranges::stable_sort(changes_, {}, [&](const FallbackChange& change) {
      return std::tuple(change.tie, -change.latency_ms, !IsRoot(change.ops.front()), -change.cost);
    });
    return std::move(changes_);
  }

 private:
  const PlanOp* Partner(int32_t i) const {
    return partners_[i] == kNoIndex ? nullptr : &other_.ops[partners_[i]];
  }
  bool IsNew(int32_t i) const {
    return FallsBack(plan_, plan_.ops[i]) &&
           (Partner(i) == nullptr || !FallsBack(other_, *Partner(i)));
  }
  bool IsRoot(int32_t i) const { return IsNew(i) && plan_.ops[i].why == Why::kUnsupported; }

  bool IsTie(int32_t i) const {
    const PlanOp& op = plan_.ops[i];
    if (op.why == Why::kUnsupported) return false;
    if (op.margin == Margin::kTie && op.runner_up == plan_.accelerator) return true;
    // A record cannot tell a tie, but the plan that it is compared with can.
    return plan_.recorded && Partner(i) != nullptr && Partner(i)->margin == Margin::kTie &&
           Partner(i)->runner_up == op.device;
  }

  // Among neighbours that are all off the accelerator, a new refusal explains the other new ones.
  void AddStretch(int32_t start, int32_t end) {
    int32_t root = start;
    while (root < end && !IsRoot(root)) ++root;
    for (int32_t i = start; i < end; ++i) {
      if (!IsNew(i)) continue;
      if (IsRoot(i)) root = i;
      const int32_t blame = plan_.ops[i].blame;
      int32_t leader = root < end ? root : i;
      if (blame != kNoIndex && IsRoot(blame)) leader = blame;
      FallbackChange& change = ChangeFor(leader);
      (leader == i ? change.ops : change.stranded).push_back(i);
      change.cost += plan_.ops[i].cost.value_or(0);
      change.latency_ms += plan_.ops[i].latency_ms.value_or(0);
    }
  }

  // A switch counts if the segment on one side of it holds nothing but new fallbacks.
  void ChargeSwitches() {
    std::vector<FallbackChange*> owners(plan_.ops.size());
    for (FallbackChange& change : changes_) {
      for (const int32_t op : llvm::concat<int32_t>(change.ops, change.stranded))
        owners[op] = &change;
    }
    for (const Switch& one : plan_.switches) {
      for (const int32_t segment : {one.segment, one.segment - 1}) {
        const std::vector<int32_t>& ops = plan_.segments[segment].ops;
        if (ops.empty() || llvm::any_of(ops, [&](int32_t op) { return owners[op] == nullptr; }))
          continue;
        owners[ops.front()]->latency_ms += one.latency_ms;
        break;
      }
    }
  }

  FallbackChange& ChangeFor(int32_t leader) {
    const int32_t cause = plan_.ops[leader].cause;
    const auto [entry, added] =
        positions_.try_emplace({cause, IsTie(leader), IsRoot(leader)}, changes_.size());
    if (added) changes_.push_back({.cause = cause, .tie = IsTie(leader)});
    return changes_[entry->second];
  }

  const Plan& plan_;
  const Plan& other_;
  const std::vector<int32_t>& partners_;
  std::map<std::tuple<int32_t, bool, bool>, size_t> positions_;
  std::vector<FallbackChange> changes_;
};

// A package and its compiled form list operands in different orders.
bool HaveSameTypes(const Plan& before, const PlanOp& old, const Plan& after, const PlanOp& op) {
  const auto then = [&](int32_t tensor) { return before.tensors[tensor].type; };
  const auto now = [&](int32_t tensor) { return after.tensors[tensor].type; };
  const auto sorted = [](llvm::ArrayRef<int32_t> tensors, const auto& type_of) {
    std::multiset<std::string> types;
    for (const int32_t tensor : tensors) types.insert(type_of(tensor).ToString());
    return types;
  };
  return std::ranges::equal(old.outputs, op.outputs, {}, then, now) &&
         (std::ranges::equal(old.inputs, op.inputs, {}, then, now) ||
          sorted(old.inputs, then) == sorted(op.inputs, now));
}

void CompareOps(Comparison& result, bool with_tensors) {
  const Plan& before = result.before;
  const Plan& after = result.after;
  // A capture lists only the ops that have a device.
  const auto counts = [&](const PlanOp& op) {
    return with_tensors || (op.device && op.layer.type.base() != "classify");
  };
  for (int32_t i = 0; i < std::ssize(after.ops); ++i) {
    const PlanOp& op = after.ops[i];
    if (result.pairing.before_of[i] == kNoIndex) {
      if (counts(op)) result.added.push_back(i);
      continue;
    }
    const PlanOp& old = before.ops[result.pairing.before_of[i]];
    if (FallsBack(before, old) && FallsBack(after, op) && old.device != op.device) {
      result.moved.push_back(i);
    }
    if (with_tensors && !HaveSameTypes(before, old, after, op)) {
      result.retyped.push_back(i);
    }
  }
  for (int32_t i = 0; i < std::ssize(before.ops); ++i) {
    if (result.pairing.after_of[i] == kNoIndex && counts(before.ops[i]))
      result.removed.push_back(i);
  }
}

// By name, and then by type and by position: an output that nobody named is "var_195" in one export
// and "var_201" in the next.
void ComparePorts(Comparison& result, bool is_input) {
  const Plan& before = result.before;
  const Plan& after = result.after;
  std::vector<int32_t> gone = is_input ? before.inputs : before.outputs;
  std::vector<int32_t> come = is_input ? after.inputs : after.outputs;
  const bool has_names = !before.delegates && !after.delegates;
  const auto pair_off = [&](auto same) {
    std::erase_if(come, [&](int32_t now) {
      const auto then = llvm::find_if(
          gone, [&](int32_t old) { return same(before.tensors[old], after.tensors[now]); });
      if (then == gone.end()) return false;
      if (before.tensors[*then].type != after.tensors[now].type ||
          (has_names && before.tensors[*then].name != after.tensors[now].name)) {
        result.ports.push_back({is_input, *then, now});
      }
      gone.erase(then);
      return true;
    });
  };
  pair_off([](const PlanTensor& a, const PlanTensor& b) { return a.name == b.name; });
  pair_off([](const PlanTensor& a, const PlanTensor& b) { return a.type == b.type; });
  if (gone.size() == come.size())
    pair_off([](const PlanTensor&, const PlanTensor&) { return true; });
  for (const int32_t tensor : gone) result.ports.push_back({is_input, tensor, kNoIndex});
  for (const int32_t tensor : come) result.ports.push_back({is_input, kNoIndex, tensor});
}

std::vector<int32_t> HazardsOnlyIn(const Plan& plan, const Plan& other) {
  std::map<std::string_view, int64_t> excess;
  for (const auto& [side, sign] : {std::pair(&plan, 1), std::pair(&other, -1)}) {
    for (const PlanFinding& finding : side->findings) {
      excess[finding.about.rule] += sign * std::max<int64_t>(std::ssize(finding.ops), 1);
    }
  }
  std::vector<int32_t> hazards;
  for (int32_t i = 0; i < std::ssize(plan.findings); ++i) {
    const PlanFinding& finding = plan.findings[i];
    if (finding.kind == FindingKind::kHazard && excess[finding.about.rule] > 0)
      hazards.push_back(i);
  }
  return hazards;
}

// It moves no op, so nothing else would show it.
void NoteNewAdvice(Comparison& result) {
  for (const PlanFinding& finding : result.after.findings) {
    const auto same = [&](const PlanFinding& known) {
      return known.about.rule == finding.about.rule;
    };
    if (finding.kind == FindingKind::kAdvice && llvm::none_of(result.before.findings, same)) {
      result.notes.push_back(fmt::format("New advice: {}.", finding.about.message));
    }
  }
}

void AddComparisonNotes(Comparison& result, bool with_tensors) {
  const Plan& before = result.before;
  const Plan& after = result.after;
  if (RulesDiffer(before, after) && before.accelerator == after.accelerator) {
    result.notes.emplace_back(
        "The plans rest on different versions of Seamline's rules, so an op that did not change "
        "may still have moved, and their latencies do not compare.");
  }
  if (before.recorded != after.recorded) {
    result.notes.emplace_back(
        "One side is recorded and the other predicted, so a difference may be a misprediction.");
  }
  if (!with_tensors) {
    result.notes.emplace_back("A capture has no shapes or weights, so ops are aligned by type.");
  }
  if (2 * result.added.size() > after.ops.size() && 2 * result.removed.size() > before.ops.size()) {
    result.notes.emplace_back("Most ops have no counterpart; these may be different networks.");
  }
}

}  // namespace

bool FallsBack(const Plan& plan, const PlanOp& op) {
  return op.device && op.device != plan.accelerator && op.why != Why::kBoundary;
}

std::optional<Offload> MeasureOffload(const Plan& plan) {
  bool falls_back = false;
  bool costed = true;
  bool counted = true;
  double flops = 0;
  double offloaded_flops = 0;
  for (const PlanOp& op : plan.ops) {
    flops += op.work->flops.value_or(0);
    if (!FallsBack(plan, op)) {
      offloaded_flops += op.work->flops.value_or(0);
      continue;
    }
    falls_back = true;
    costed &= op.cost.has_value();
    counted &= op.work->flops.has_value() && !op.unknown;
  }
  if (!falls_back) return Offload{1};
  if (const std::optional<double> share = plan.OffloadedCost(); costed && share)
    return Offload{*share};
  if (counted && flops > 0) return Offload{offloaded_flops / flops, true};
  return std::nullopt;
}

MeasuredPlan Measured(Plan plan) {
  const std::optional<Offload> offload = MeasureOffload(plan);
  return {std::move(plan), offload};
}

Confidence SideConfidence(const Plan& plan, const PlanOp& op) {
  if (plan.recorded) return Confidence::kSure;
  if (op.unknown) return Confidence::kUnsure;
  const bool stays_off = op.why == Why::kUnsupported && op.rival != kNoIndex &&
                         plan.rivals[op.rival].device != plan.accelerator;
  return stays_off ? Confidence::kSure : op.confidence;
}

std::vector<FallbackChange> AllFallbacks(const Plan& plan) {
  return FallbackFinder(plan, Plan(), std::vector(plan.ops.size(), kNoIndex)).Run();
}

std::vector<int32_t> OpsOf(const std::vector<FallbackChange>& changes) {
  std::vector<int32_t> ops;
  for (const FallbackChange& change : changes) {
    llvm::append_range(ops, change.ops);
    llvm::append_range(ops, change.stranded);
  }
  std::ranges::sort(ops);
  return ops;
}

bool RulesDiffer(const Plan& before, const Plan& after) {
  return !before.rules_version.empty() && !after.rules_version.empty() &&
         before.rules_version != after.rules_version;
}

std::vector<int32_t> BlockersOnlyIn(const Plan& plan, const Plan& other) {
  std::vector<int32_t> blockers;
  for (int32_t i = 0; i < std::ssize(plan.findings); ++i) {
    const PlanFinding& finding = plan.findings[i];
    const auto same = [&](const PlanFinding& known) {
      return known.kind == finding.kind && known.about.rule == finding.about.rule;
    };
    if (finding.kind == FindingKind::kBlocker && llvm::none_of(other.findings, same)) {
      blockers.push_back(i);
    }
  }
  return blockers;
}

bool Comparison::unchanged() const {
  // Other rules find other hazards in the same model.
  const bool same_hazards =
      RulesDiffer(before, after)
          ? llvm::none_of(
                new_hazards,
                [&](int32_t i) { return after.findings[i].about.certainty == Certainty::kCertain; })
          : new_hazards.empty() && fixed_hazards.empty();
  return same_hazards && interface.empty() && introduced.empty() && fixed.empty() &&
         added.empty() && moved.empty() && retyped.empty() && removed.empty() && ports.empty() &&
         before.switches.size() == after.switches.size() && BlockersOnlyIn(before, after).empty() &&
         BlockersOnlyIn(after, before).empty();
}

Comparison ComparePlans(Plan before, Plan after) {
  return ComparePlans(Measured(std::move(before)), Measured(std::move(after)));
}

Comparison ComparePlans(MeasuredPlan before, MeasuredPlan after) {
  Comparison result{std::move(before.plan), std::move(after.plan), before.offload, after.offload};
  const bool with_tensors = !result.before.tensors.empty() && !result.after.tensors.empty();
  result.pairing = AlignPlans(result.before, result.after);
  result.introduced = FallbackFinder(result.after, result.before, result.pairing.before_of).Run();
  result.fixed = FallbackFinder(result.before, result.after, result.pairing.after_of).Run();
  CompareOps(result, with_tensors);
  if (with_tensors) {
    ComparePorts(result, true);
    ComparePorts(result, false);
    NoteNewAdvice(result);
    result.fixed_hazards = HazardsOnlyIn(result.before, result.after);
  }
  // A capture says nothing of hazards, but with no plan at all, each is new.
  if (with_tensors || result.before.ops.empty()) {
    result.new_hazards = HazardsOnlyIn(result.after, result.before);
  }
  if (result.after.interface && !result.after.interface->is_partial) {
    if (const auto offered = InterfaceOf(&result.before)) {
      result.interface = CompareInterfaces(*offered, *result.after.interface);
    }
  }
  result.pace =
      ComparePace(result.before, result.after, result.introduced.empty() && result.fixed.empty());
  AddComparisonNotes(result, with_tensors);
  return result;
}

}  // namespace seamline
