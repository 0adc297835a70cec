#include "passes/analyses/pace.h"

#include <algorithm>
#include <cmath>

#include "ir/support/strings.h"

namespace seamline {
namespace {

double ShareOfTime(const Plan& plan, Device device) {
  double all = 0;
  double own = 0;
  for (const DeviceTotal& total : plan.totals.devices) {
    all += total.latency_ms;
    if (total.device == device) own = total.latency_ms;
  }
  return all > 0 ? own / all : 0;
}

// 0 if each device has the same share of the time in both plans, 1 if they have none in common.
double MovedShare(const Plan& before, const Plan& after) {
  if (before.target != after.target) return 1;
  double moved = 0;
  for (const DeviceTotal& total : after.totals.devices) {
    moved += std::max(0.0, ShareOfTime(after, total.device) - ShareOfTime(before, total.device));
  }
  return moved;
}

// From the middle of the range to either end.
double RangeFactor(const Plan& plan) {
  const std::optional<TimeRange>& range = plan.totals.latency_range_ms;
  return range && range->low > 0 ? std::sqrt(std::max(range->high / range->low, 1.0)) : 1;
}

}  // namespace

Pace::Verdict Pace::Judge(double tolerance) const {
  // A saved figure is rounded.
  constexpr double kRounding = 1e-6;
  const double change = std::max(ratio(), 1 / ratio()) - kRounding;
  if (change <= 1 + tolerance) return Verdict::kSame;
  if (change <= (1 + tolerance) * doubt) return Verdict::kTooClose;
  return ratio() > 1 ? Verdict::kSlower : Verdict::kFaster;
}

std::string Pace::Text() const {
  const bool slower = ratio() > 1;
  const double factor = slower ? ratio() : 1 / ratio();
  if (factor >= 2) return fmt::format("{:.1f} times as {}", factor, slower ? "slow" : "fast");
  return fmt::format("{:.0f}% {}", 100 * (factor - 1), slower ? "slower" : "faster");
}

std::optional<double> CallMs(const Plan& plan) {
  return plan.totals.latency_ms ? plan.totals.latency_ms : plan.totals.ms;
}

std::optional<Pace> ComparePace(const Plan& before, const Plan& after, bool same_fallbacks) {
  const Totals& then = before.totals;
  const Totals& now = after.totals;
  if (before.rules_version != after.rules_version ||
      then.latency_ms.has_value() != now.latency_ms.has_value() ||
      then.latency_range_ms.has_value() != now.latency_range_ms.has_value()) {
    return std::nullopt;
  }
  // A plan that does not divide its time among the devices has it from an older model.
  const auto is_divided = [](const Totals& totals) {
    return std::ranges::any_of(totals.devices,
                               [](const DeviceTotal& total) { return total.latency_ms > 0; });
  };
  if (!is_divided(then) || !is_divided(now)) return std::nullopt;
  if (then.uncosted_ops != now.uncosted_ops || (now.uncosted_ops > 0 && !same_fallbacks)) {
    return std::nullopt;
  }
  const double before_ms = CallMs(before).value_or(0);
  const double after_ms = CallMs(after).value_or(0);
  if (!(before_ms > 0 && after_ms > 0)) return std::nullopt;
  return Pace{
      before_ms, after_ms,
      std::pow(std::max(RangeFactor(before), RangeFactor(after)), MovedShare(before, after))};
}

}  // namespace seamline
