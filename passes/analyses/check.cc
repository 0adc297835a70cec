#include "passes/analyses/check.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/record_join.h"

namespace seamline {
namespace {

// Whether `module` is, or lies inside, one that `pattern` names. A guess cannot tell a dot from an
// underscore, so they count as the same.
bool ModuleMatches(std::string pattern, std::string module) {
  std::ranges::replace(pattern, '_', '.');
  std::ranges::replace(module, '_', '.');
  pattern += '.';
  module += '.';
  auto [piece, rest] = llvm::StringRef(pattern).split('*');
  llvm::StringRef text = module;
  if (!text.consume_front(piece)) return false;
  while (!rest.empty()) {
    std::tie(piece, rest) = rest.split('*');
    const size_t at = text.find(piece);
    if (at == llvm::StringRef::npos) return false;
    text = text.substr(at + piece.size());
  }
  return true;
}

// The first entry that covers the op itself, or kNoIndex.
int32_t AcceptanceOf(const Policy& policy, const Plan& plan, const PlanOp& op) {
  if (!FallsBack(plan, op)) return kNoIndex;
  const auto fits = [&](const Acceptance& entry) {
    return (entry.op.empty() || PlainOpType(entry.op) == PlainOpType(op.layer.type.str())) &&
           (entry.module.empty() || ModuleMatches(entry.module, std::string(op.source.str()))) &&
           (entry.target.empty() || entry.target == plan.target) &&
           (entry.rule.empty() ||
            (op.cause != kNoIndex && plan.causes[op.cause].refusal.rule == entry.rule));
  };
  const auto found = llvm::find_if(policy.accepted, fits);
  return found == policy.accepted.end() ? kNoIndex
                                        : static_cast<int32_t>(found - policy.accepted.begin());
}

// Accepting an op accepts those that it strands.
std::vector<int32_t> Acceptances(const Policy& policy, const Plan& plan) {
  std::vector<int32_t> entries;
  for (const PlanOp& op : plan.ops) {
    entries.push_back(AcceptanceOf(policy, plan, op));
    if (entries.back() == kNoIndex && op.blame != kNoIndex) {
      entries.back() = AcceptanceOf(policy, plan, plan.ops[op.blame]);
    }
  }
  return entries;
}

// The switches that there would be without the segments whose ops are all excused.
int64_t SwitchesWithout(const Plan& plan, llvm::function_ref<bool(int32_t)> excused) {
  int64_t switches = 0;
  const Segment* last = nullptr;
  for (const Segment& segment : plan.segments) {
    if (llvm::all_of(segment.ops, excused)) continue;
    if (last != nullptr && last->function == segment.function && last->device != segment.device) {
      ++switches;
    }
    last = &segment;
  }
  return std::min<int64_t>(switches, std::ssize(plan.switches));
}

std::string Percent(double share) { return fmt::format("{:.4g}%", share * 100); }

class Checker {
 public:
  Checker(const Comparison& comparison, const Policy& policy, bool has_baseline)
      : comparison_(comparison),
        plan_(comparison.after),
        policy_(policy),
        has_baseline_(has_baseline),
        accepted_(Acceptances(policy, plan_)),
        changed_(plan_.ops.size()),
        excused_(plan_.ops.size()) {
    for (const int32_t op : comparison.added) changed_[op] = true;
    for (const int32_t op : comparison.retyped) changed_[op] = true;
  }

  CheckedCase Run() && {
    Blockers();
    Doubts();
    if (has_baseline_ || (!policy_.max_switches && !policy_.min_offload)) {
      for (const FallbackChange& change : comparison_.introduced) Fallback(change);
    }
    if (has_baseline_) NewSwitches();
    if (policy_.max_switches) MaxSwitches(*policy_.max_switches);
    if (policy_.min_offload) MinOffload(*policy_.min_offload);
    std::ranges::stable_sort(result_.objections, {}, &Objection::severity);
    result_.acceptance_used.resize(policy_.accepted.size());
    for (const int32_t entry : accepted_) {
      if (entry != kNoIndex) result_.acceptance_used[entry] = true;
    }
    return std::move(result_);
  }

 private:
  void Object(Severity severity, std::string kind, std::string message,
              std::vector<int32_t> ops = {}) {
    result_.objections.push_back({severity, std::move(kind), std::move(message), std::move(ops)});
  }
  bool IsTie(int32_t op) const { return plan_.ops[op].margin == Margin::kTie; }
  std::string_view Accelerator() const { return DeviceLabel(plan_.accelerator); }

  void Blockers() {
    for (const PlanFinding& finding : plan_.findings) {
      // A model that was recorded did compile.
      if (finding.kind != FindingKind::kBlocker || plan_.recorded) continue;
      Object(Severity::kFailure, "blocker", finding.about.message, finding.ops);
    }
  }

  void Doubts() {
    std::vector<int32_t> unknown;
    std::vector<int32_t> undecided;
    for (int32_t i = 0; i < std::ssize(plan_.ops) && !plan_.recorded; ++i) {
      if (plan_.ops[i].unknown && accepted_[i] == kNoIndex) unknown.push_back(i);
      if (plan_.ops[i].undecided && !FallsBack(plan_, plan_.ops[i])) undecided.push_back(i);
    }
    if (!unknown.empty()) {
      Object(Severity::kFailure, "unknown-op",
             fmt::format("no rule says whether the {} takes it", Accelerator()), unknown);
    }
    if (!undecided.empty()) {
      Object(Severity::kWarning, "undecided", "a size is unknown, so a limit was not checked",
             undecided);
    }
  }

  // An op that is as it was, yet judged otherwise, is not the model's doing if the rules differ.
  bool IsDueToRules(int32_t op) const {
    if (!has_baseline_ || !RulesDiffer(comparison_.before, plan_) || plan_.recorded) return false;
    if (plan_.ops[op].why == Why::kUnsupported) return !changed_[op];
    return IsSameGraph();  // a choice by cost depends on the op's neighbours too
  }
  bool IsSameGraph() const {
    return comparison_.added.empty() && comparison_.removed.empty() && comparison_.retyped.empty();
  }

  Objection Judge(int32_t op, const FallbackChange& change) const {
    if (accepted_[op] != kNoIndex) {
      return {.severity = Severity::kAccepted,
              .kind = "fallback",
              .message = policy_.accepted[accepted_[op]].reason,
              .acceptance = accepted_[op]};
    }
    if (change.tie) {
      return {Severity::kWarning, "tie",
              fmt::format("costs the same on the {}, so it may run on either", Accelerator())};
    }
    if (IsDueToRules(op)) {
      return {Severity::kWarning, "rules-changed",
              "is as it was, and falls back under this version of the rules; save a new baseline"};
    }
    return {Severity::kFailure, "fallback", has_baseline_ ? "is a new fallback" : "falls back"};
  }

  // The ops that a group strands go with its gravest verdict, unless they are accepted themselves.
  void Fallback(const FallbackChange& change) {
    std::map<std::pair<Severity, int32_t>, Objection> verdicts;
    for (const int32_t op : change.ops) {
      Objection verdict = Judge(op, change);
      verdict.cause = change.cause;
      excused_[op] = verdict.severity != Severity::kFailure;
      const std::pair key(verdict.severity, verdict.acceptance);
      verdicts.try_emplace(key, std::move(verdict)).first->second.ops.push_back(op);
    }
    Objection& gravest = verdicts.begin()->second;
    gravest.stranded = change.stranded;
    for (const int32_t op : change.stranded) excused_[op] = gravest.severity != Severity::kFailure;
    for (auto& entry : verdicts) result_.objections.push_back(std::move(entry.second));
  }

  void NewSwitches() {
    const Plan& before = comparison_.before;
    if (plan_.switches.size() <= before.switches.size()) return;
    const std::vector<int32_t> accepted_before = Acceptances(policy_, before);
    const auto now = [&](int32_t op) { return excused_[op] || accepted_[op] != kNoIndex; };
    const auto then = [&](int32_t op) { return accepted_before[op] != kNoIndex; };
    const auto or_tie = [&](int32_t op) { return now(op) || IsTie(op); };
    const int64_t allowed = SwitchesWithout(before, then);
    if (SwitchesWithout(plan_, now) <= allowed) return;
    std::string message =
        fmt::format("{}, up from {}", Plural(std::ssize(plan_.switches), "switch", "switches"),
                    before.switches.size());
    if (SwitchesWithout(plan_, or_tie) <= allowed) {
      Object(Severity::kWarning, "tie", message + ", but only by ties");
    } else if (RulesDiffer(before, plan_) && IsSameGraph() && !plan_.recorded) {
      Object(Severity::kWarning, "rules-changed", message + " under this version of the rules");
    } else {
      Object(Severity::kFailure, "switches", std::move(message));
    }
  }

  void MaxSwitches(int64_t most) {
    const int64_t switches = std::ssize(plan_.switches);
    if (switches <= most) return;
    const std::string message =
        fmt::format("{}, over the limit of {}", Plural(switches, "switch", "switches"), most);
    if (SwitchesWithout(plan_, [&](int32_t op) { return IsTie(op); }) <= most) {
      Object(Severity::kWarning, "tie", message + ", but only by ties");
    } else {
      Object(Severity::kFailure, "switches", message);
    }
  }

  void MinOffload(double least) {
    constexpr double kRounding = 1e-9;
    if (least > 0 && plan_.accelerator != plan_.main_accelerator) {
      Object(Severity::kFailure, "offload",
             fmt::format("the compute units exclude the {}", DeviceLabel(plan_.main_accelerator)));
      return;
    }
    double tied = 0;
    std::vector<int32_t> uncosted;
    for (int32_t i = 0; i < std::ssize(plan_.ops); ++i) {
      const PlanOp& op = plan_.ops[i];
      if (!FallsBack(plan_, op)) continue;
      if (IsTie(i) && op.runner_up == plan_.accelerator) tied += op.cost.value_or(0);
      if (!op.cost) uncosted.push_back(i);
    }
    const std::optional<Offload> offload = MeasureOffload(plan_);
    const double share = offload ? offload->share : 0;
    if (share + kRounding >= least) return;
    if (!offload) {
      Object(Severity::kFailure, "offload",
             fmt::format(
                 "falls back at an unknown cost, so the {}'s share cannot be shown to reach {}",
                 Accelerator(), Percent(least)),
             uncosted);
      return;
    }
    const std::string message =
        fmt::format("{} of the {} is on the {}, under the limit of {}", Percent(share),
                    offload->by_arithmetic ? "arithmetic" : "cost", Accelerator(), Percent(least));
    if (share + tied + kRounding >= least) {
      Object(Severity::kWarning, "tie", message + ", but only by ties");
    } else {
      Object(Severity::kFailure, "offload", message);
    }
  }

  const Comparison& comparison_;
  const Plan& plan_;
  const Policy& policy_;
  bool has_baseline_;
  std::vector<int32_t> accepted_;  // by op
  std::vector<bool> changed_;
  std::vector<bool> excused_;  // new fallbacks that do not fail
  CheckedCase result_;
};

std::vector<std::string> InputTypes(const Plan& plan) {
  std::vector<std::string> types;
  types.reserve(plan.inputs.size());
  for (const int32_t input : plan.inputs) types.push_back(plan.tensors[input].type.ToString());
  return types;
}

}  // namespace

bool CheckedCase::Has(Severity severity) const {
  return std::ranges::find(objections, severity, &Objection::severity) != objections.end();
}

bool CheckReport::passed() const {
  return errors.empty() &&
         llvm::none_of(cases, [](const CheckedCase& one) { return one.Has(Severity::kFailure); });
}

const Plan* FindBaseline(const std::vector<Plan>& baselines, const Plan& plan) {
  const std::vector<std::string> inputs = InputTypes(plan);
  const Plan* best = nullptr;
  std::pair<bool, bool> best_fit;
  for (const Plan& baseline : baselines) {
    if (baseline.target != plan.target || baseline.units_name() != plan.units_name()) continue;
    const std::pair fit(baseline.functions == plan.functions, InputTypes(baseline) == inputs);
    if (best != nullptr && fit <= best_fit) continue;
    best = &baseline;
    best_fit = fit;
  }
  return best;
}

CheckedCase CheckPlan(Plan plan, const Plan* baseline, const Policy& policy) {
  Comparison comparison = ComparePlans(baseline != nullptr ? *baseline : Plan(), std::move(plan));
  CheckedCase result = Checker(comparison, policy, baseline != nullptr).Run();
  result.plan = std::move(comparison.after);
  return result;
}

}  // namespace seamline
