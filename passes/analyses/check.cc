#include "passes/analyses/check.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/baselines.h"

namespace seamline {
namespace {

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

// The time of the excused ops, and of the switches into and out of segments that hold no others.
double ExcusedMs(const Plan& plan, llvm::function_ref<bool(int32_t)> excused) {
  double ms = 0;
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    if (excused(i)) ms += plan.ops[i].latency_ms.value_or(0);
  }
  for (const Switch& change : plan.switches) {
    if (llvm::all_of(plan.segments[change.segment].ops, excused) ||
        llvm::all_of(plan.segments[change.segment - 1].ops, excused)) {
      ms += change.latency_ms;
    }
  }
  return ms;
}

Confidence WholeConfidence(const Plan& plan) { return ConfidenceOf(plan.probability.value_or(1)); }

std::string Percent(double share) { return fmt::format("{:.4g}%", share * 100); }

class Checker {
 public:
  Checker(const Comparison& comparison, const Policy& policy, bool has_baseline)
      : comparison_(comparison),
        plan_(comparison.after),
        policy_(policy),
        has_baseline_(has_baseline),
        accepted_(AcceptedFallbacks(policy.accepted, plan_)),
        changed_(plan_.ops.size()),
        excused_(plan_.ops.size()) {
    for (const int32_t op : comparison.added) changed_[op] = true;
    for (const int32_t op : comparison.retyped) changed_[op] = true;
    if (has_baseline && IsSameCase(comparison.before, plan_)) pace_ = comparison.pace;
    is_improvement_ = IsImprovement();
  }

  CheckedCase Run() && {
    result_.acceptance_used.resize(policy_.accepted.size());
    Findings();
    Doubts();
    Fallbacks();
    if (has_baseline_) {
      NewSwitches();
      Slowdown();
    }
    if (policy_.max_switches) MaxSwitches(*policy_.max_switches);
    if (policy_.min_offload) MinOffload(*policy_.min_offload);
    if (!has_baseline_ && !policy_.no_fallbacks) FallbacksAsWarnings();
    std::ranges::stable_sort(result_.objections, {}, &Objection::severity);
    for (const int32_t entry : accepted_) {
      if (entry != kNoIndex) result_.acceptance_used[entry] = true;
    }
    return std::move(result_);
  }

 private:
  Objection& Object(Severity severity, std::string kind, std::string message,
                    std::vector<int32_t> ops = {}) {
    result_.objections.push_back({severity, std::move(kind), std::move(message), std::move(ops)});
    return result_.objections.back();
  }
  // For what rests on where all the ops run, now and in the baseline.
  void ObjectToChange(Severity severity, std::string kind, std::string message) {
    Object(severity, std::move(kind), std::move(message)).confidence =
        std::max(WholeConfidence(plan_), WholeConfidence(comparison_.before));
  }
  bool IsTie(int32_t op) const { return plan_.ops[op].margin == Margin::kTie; }
  std::string_view Accelerator() const { return DeviceLabel(plan_.accelerator); }

  void Findings() {
    for (int32_t i = 0; i < std::ssize(plan_.findings); ++i) {
      const PlanFinding& finding = plan_.findings[i];
      // A model that was recorded did compile.
      if (finding.kind == FindingKind::kBlocker && !plan_.recorded) {
        Object(Severity::kFailure, "blocker", finding.about.message, finding.ops).finding = i;
      }
      if (finding.kind == FindingKind::kHazard) Hazard(finding, i);
    }
  }

  void Hazard(const PlanFinding& hazard, int32_t position) {
    Objection objection{Severity::kWarning, "hazard", hazard.about.message, hazard.ops};
    objection.finding = position;
    objection.acceptance = AcceptedHazard(policy_.accepted, plan_, hazard);
    if (objection.acceptance != kNoIndex) {
      objection.severity = Severity::kAccepted;
      objection.message = policy_.accepted[objection.acceptance].reason;
      result_.acceptance_used[objection.acceptance] = true;
    } else if (hazard.about.certainty == Certainty::kCertain) {
      objection.severity = Severity::kFailure;
    } else if (!llvm::is_contained(comparison_.new_hazards, position)) {
      return;
    }
    result_.objections.push_back(std::move(objection));
  }

  void Doubts() {
    std::vector<int32_t> unknown;
    std::vector<int32_t> undecided;
    for (int32_t i = 0; i < std::ssize(plan_.ops) && !plan_.recorded; ++i) {
      if (plan_.ops[i].unknown && accepted_[i] == kNoIndex) unknown.push_back(i);
      if (plan_.ops[i].undecided && !FallsBack(plan_, plan_.ops[i])) undecided.push_back(i);
    }
    if (!unknown.empty()) {
      Object(Severity::kWarning, "unknown-op",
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
    const int32_t cause = plan_.ops[op].cause;
    if (cause != kNoIndex && plan_.causes[cause].refusal.rule == "deny") return false;
    if (plan_.ops[op].why == Why::kUnsupported) return !changed_[op];
    return IsSameGraph();  // a choice by cost depends on the op's neighbours too
  }
  bool IsSameGraph() const {
    return comparison_.added.empty() && comparison_.removed.empty() && comparison_.retyped.empty();
  }

  // More of the work is on the accelerator and it is no slower, or it is plainly faster and has
  // not left the accelerator.
  bool IsImprovement() const {
    constexpr double kNotableShare = 0.01;
    const Offload then = comparison_.before_offload.value_or(Offload());
    const Offload now = comparison_.after_offload.value_or(Offload());
    if (!has_baseline_ || now.share == 0) return false;
    const Pace::Verdict pace = pace_ ? pace_->Judge() : Pace::Verdict::kSame;
    const bool same_measure = then.by_arithmetic == now.by_arithmetic || then.share == 0;
    return pace == Pace::Verdict::kFaster ||
           (pace != Pace::Verdict::kSlower && same_measure && comparison_.before_offload &&
            now.share > then.share + kNotableShare);
  }

  void Fallbacks() {
    if (policy_.no_fallbacks && has_baseline_) {
      for (const FallbackChange& change : AllFallbacks(plan_)) Fallback(change);
    } else if (policy_.no_fallbacks || has_baseline_) {
      for (const FallbackChange& change : comparison_.introduced) Fallback(change);
    }
  }

  // With nothing to hold the plan to, only a refusal is worth a word. Within its limits, nothing
  // is; past them, the reader needs every cause.
  void FallbacksAsWarnings() {
    if (std::ranges::count(plan_.totals.devices, plan_.main_accelerator, &DeviceTotal::device) == 0)
      return;
    const bool has_limit = policy_.max_switches || policy_.min_offload;
    const bool is_past_limit = llvm::any_of(result_.objections, [](const Objection& objection) {
      return objection.kind == "switches" || objection.kind == "offload";
    });
    for (const FallbackChange& change : comparison_.introduced) {
      const PlanOp& first = plan_.ops[change.ops.front()];
      if (first.unknown) continue;  // it has a warning of its own
      if (has_limit ? is_past_limit : first.why == Why::kUnsupported) Fallback(change);
    }
  }

  // It stands if any one of the ops falls back, and did not before.
  Confidence FallbackConfidence(const std::vector<int32_t>& ops) const {
    Confidence best = Confidence::kUnsure;
    for (const int32_t op : ops) {
      Confidence own = SideConfidence(plan_, plan_.ops[op]);
      if (const int32_t old = comparison_.pairing.before_of[op]; old != kNoIndex) {
        own = std::max(own, SideConfidence(comparison_.before, comparison_.before.ops[old]));
      }
      best = std::min(best, own);
    }
    return best;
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
    if (policy_.no_fallbacks) return {Severity::kFailure, "fallback", "falls back"};
    if (!has_baseline_) return {Severity::kWarning, "fallback", "falls back"};
    if (IsDueToRules(op)) {
      return {Severity::kWarning, "rules-changed",
              "is as it was, and falls back under this version of the rules; save a new baseline"};
    }
    if (is_improvement_) {
      return {Severity::kWarning, "fallback",
              "is a new fallback, in a plan that is better overall"};
    }
    return {Severity::kFailure, "fallback", "is a new fallback"};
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
    for (auto& entry : verdicts) {
      entry.second.confidence = FallbackConfidence(entry.second.ops);
      result_.objections.push_back(std::move(entry.second));
    }
  }

  void NewSwitches() {
    const Plan& before = comparison_.before;
    if (plan_.switches.size() <= before.switches.size() || is_improvement_) return;
    const std::vector<int32_t> accepted_before = AcceptedFallbacks(policy_.accepted, before);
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
      ObjectToChange(Severity::kFailure, "switches", std::move(message));
    }
  }

  void Slowdown() {
    if (!pace_ || pace_->ratio() <= 1) return;
    // The baseline already pays for the accepted fallbacks that it has.
    std::vector<bool> is_new(plan_.ops.size());
    for (const int32_t op : OpsOf(comparison_.introduced)) is_new[op] = true;
    Pace own = *pace_;
    if (!is_improvement_) {
      own.after_ms -= ExcusedMs(plan_, [&](int32_t op) { return is_new[op] && excused_[op]; });
    }
    if (own.ratio() <= 1) return;
    const Pace::Verdict verdict = own.Judge(policy_.max_slowdown);
    if (verdict == Pace::Verdict::kSame) return;
    const bool is_real = verdict == Pace::Verdict::kSlower;
    const std::string message =
        fmt::format("{} {}: {:.3g} ms, up from {:.3g} ms", is_real ? "is" : "may be", pace_->Text(),
                    pace_->after_ms, pace_->before_ms);
    ObjectToChange(
        is_real ? Severity::kFailure : Severity::kWarning, "slowdown",
        is_real ? fmt::format("{}, and the limit is {}", message, Percent(policy_.max_slowdown))
                : message + "; across devices, that is too close to call");
  }

  void MaxSwitches(int64_t most) {
    const int64_t switches = std::ssize(plan_.switches);
    if (switches <= most) return;
    const std::string message =
        fmt::format("{}, over the limit of {}", Plural(switches, "switch", "switches"), most);
    if (SwitchesWithout(plan_, [&](int32_t op) { return IsTie(op); }) <= most) {
      Object(Severity::kWarning, "tie", message + ", but only by ties");
    } else {
      Object(Severity::kFailure, "switches", message).confidence = WholeConfidence(plan_);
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
    const std::optional<Offload>& offload = comparison_.after_offload;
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
      Object(Severity::kFailure, "offload", message).confidence = WholeConfidence(plan_);
    }
  }

  const Comparison& comparison_;
  const Plan& plan_;
  const Policy& policy_;
  bool has_baseline_;
  std::vector<int32_t> accepted_;  // by op
  std::vector<bool> changed_;
  std::vector<bool> excused_;  // new fallbacks that do not fail
  std::optional<Pace> pace_;   // null if the baseline is of another case
  bool is_improvement_ = false;
  CheckedCase result_;
};

}  // namespace

bool CheckedCase::Has(Severity severity) const {
  return std::ranges::find(objections, severity, &Objection::severity) != objections.end();
}

Severity InterfaceObjection::severity() const {
  return change.effect == InterfaceChange::Effect::kBreaks ? Severity::kFailure
                                                           : Severity::kWarning;
}

bool CheckReport::passed() const {
  return errors.empty() &&
         llvm::none_of(cases, [](const CheckedCase& one) { return one.Has(Severity::kFailure); }) &&
         llvm::none_of(interface, [](const InterfaceObjection& one) {
           return one.severity() == Severity::kFailure;
         });
}

CheckedCase CheckPlan(Plan plan, std::optional<MeasuredPlan> baseline, const Policy& policy) {
  const bool has_baseline = baseline.has_value();
  plan.interface = nullptr;
  Comparison comparison =
      ComparePlans(std::move(baseline).value_or(MeasuredPlan()), Measured(std::move(plan)));
  CheckedCase result = Checker(comparison, policy, has_baseline).Run();
  result.plan = std::move(comparison.after);
  return result;
}

}  // namespace seamline
