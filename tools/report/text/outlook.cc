#include "tools/report/text/outlook.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cmath>
#include <vector>

#include "ir/support/strings.h"
#include "passes/analyses/pace.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string WholePercent(double share) {
  return share < 0.005 ? "under 1%" : fmt::format("{:.0f}%", share * 100);
}

// A range deserves no more than two digits.
double TwoDigits(double value) {
  if (!(value > 0) || !std::isfinite(value)) return 0;
  const double step = std::pow(10.0, std::floor(std::log10(value)) - 1);
  return std::round(value / step) * step;
}

}  // namespace

std::string FormatRange(const TimeRange& range) {
  std::string low = FormatMs(TwoDigits(range.low));
  const std::string high = FormatMs(TwoDigits(range.high));
  if (const size_t unit = low.rfind(' '); high.ends_with(low.substr(unit))) low.resize(unit);
  return fmt::format("{} to {}", low, high);
}

std::string FormatLatency(std::optional<double> ms, int64_t uncosted_ops,
                          const std::optional<TimeRange>& range) {
  if (ms && uncosted_ops > 0) return "≥ " + FormatMs(ms);
  return ms && range ? fmt::format("{} ({})", FormatMs(ms), FormatRange(*range)) : FormatMs(ms);
}

std::string LatencyText(const Plan& plan) {
  return FormatLatency(CallMs(plan), plan.totals.uncosted_ops, plan.totals.latency_range_ms);
}

std::string LatencyBasis(const Plan& plan) {
  if (plan.totals.latency_range_ms) return "";
  const bool is_own =
      !plan.totals.latency_ms || (plan.estimate_is_latency && plan.totals.figures.empty());
  return is_own ? plan.estimate_label : "from peak rates";
}

std::string FastestUnitsText(llvm::ArrayRef<UnitsLatency> choices) {
  if (choices.size() < 2) return "";
  std::vector<std::string> leaders;
  std::vector<std::string> others;
  while (!choices.empty()) {
    // Choices with one placement have one time, and are no rivals.
    const UnitsLatency& first = choices.front();
    const auto alike = choices.take_while([&](const UnitsLatency& c) { return c.ms == first.ms; });
    std::vector<std::string> names;
    names.reserve(alike.size());
    for (const UnitsLatency& choice : alike) names.emplace_back(choice.units);
    const bool leads = first.may_be_fastest || leaders.empty();
    (leads ? leaders : others)
        .push_back(fmt::format("{} {}", Join(names, " or "), FormatMs(first.ms)));
    choices = choices.drop_front(alike.size());
  }
  std::string text = Join(leaders, ", ");
  if (leaders.size() > 1) text.insert(0, "too close to call: ");
  return others.empty() ? text : fmt::format("{}; then {}", text, Join(others, ", "));
}

std::string TokensText(const Plan& plan) {
  const Totals& totals = plan.totals;
  if (!totals.decoding) return "";
  const double rate = totals.decoding->tokens_per_second;
  std::string text = FormatLarge(TwoDigits(rate)) + " a second";
  if (totals.latency_ms && totals.latency_range_ms && totals.latency_range_ms->low > 0) {
    const auto at = [&](double ms) {
      return FormatLarge(TwoDigits(rate * *totals.latency_ms / ms));
    };
    text += fmt::format(" ({} to {})", at(totals.latency_range_ms->high),
                        at(totals.latency_range_ms->low));
  }
  if (totals.decoding->tokens_per_call > 1) {
    text += fmt::format(", {} a call", FormatCount(totals.decoding->tokens_per_call));
  }
  return totals.decoding->bound.empty() ? text : text + ", bound by " + totals.decoding->bound;
}

std::string_view PlanConfidence(const Plan& plan) {
  return plan.probability ? ConfidenceName(ConfidenceOf(*plan.probability)) : "";
}

Tone ToneOf(Confidence confidence) {
  if (confidence == Confidence::kSure) return Tone::kDim;
  return confidence == Confidence::kLikely ? Tone::kPlain : Tone::kWarning;
}

std::string DoubtfulOpsText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  std::vector<std::string> parts;
  for (const Confidence level : {Confidence::kLikely, Confidence::kUnsure}) {
    const auto count =
        llvm::count_if(ops, [&](int32_t op) { return plan.ops[op].confidence == level; });
    if (count > 0) parts.push_back(fmt::format("{} {}", FormatCount(count), ConfidenceName(level)));
  }
  return Join(parts, " and ");
}

std::string RivalText(const Plan& plan, const Rival& rival) {
  const std::string place =
      fmt::format("on the {} ({})", DeviceLabel(rival.device), WholePercent(rival.probability));
  if (rival.is_whole) return "may run wholly " + place;
  constexpr size_t kFew = 3;
  return fmt::format("{} may run {}",
                     rival.ops.size() <= kFew ? OpTypesText(plan, rival.ops, kFew)
                                              : Plural(std::ssize(rival.ops), "op"),
                     place);
}

std::string RivalReason(const Rival& rival) {
  if (!rival.lead) return rival.because;
  return fmt::format("a lead of {}, and {}", WholePercent(*rival.lead), rival.because);
}

std::string OpConfidenceText(const Plan& plan, const PlanOp& op) {
  if (!op.device || !plan.probability) return "";
  std::string text(ConfidenceName(op.confidence));
  if (op.confidence != Confidence::kSure)
    text += fmt::format(" ({})", WholePercent(op.probability));
  if (op.rival == kNoIndex) return text;
  const Rival& rival = plan.rivals[op.rival];
  return fmt::format("{}; it may run on the {}: {}", text, DeviceLabel(rival.device),
                     RivalReason(rival));
}

}  // namespace seamline
