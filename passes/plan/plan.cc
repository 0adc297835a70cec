#include "passes/plan/plan.h"

#include <algorithm>

#include "passes/plan/unknown_sizes.h"
#include "passes/target/target.h"

namespace seamline {

std::string_view StrategyName(Strategy strategy) {
  static constexpr std::array kNames = {"runtime", "greedy", "fastest"};
  return kNames[static_cast<size_t>(strategy)];
}

std::string_view WhyName(Why why) {
  static constexpr std::array kNames = {"offloaded",         "unsupported", "stranded",
                                        "cheaper-elsewhere", "boundary",    "folded"};
  return kNames[static_cast<size_t>(why)];
}

std::string_view ConfidenceName(Confidence confidence) {
  static constexpr std::array kNames = {"sure", "likely", "unsure"};
  return kNames[static_cast<size_t>(confidence)];
}

Confidence ConfidenceOf(double probability) {
  // Set on families that were left out of the fit: see docs/targets/accuracy.md.
  constexpr double kSure = 0.9;
  constexpr double kLikely = 0.75;
  if (probability >= kSure) return Confidence::kSure;
  return probability >= kLikely ? Confidence::kLikely : Confidence::kUnsure;
}

std::optional<double> Plan::OffloadedCost() const {
  // A plan made from a capture alone has shares, but no times.
  const auto has_cost = [](const DeviceTotal& total) { return total.cost > 0; };
  if (!totals.ms && std::ranges::none_of(totals.devices, has_cost)) return std::nullopt;
  const auto offloaded = std::ranges::find(totals.devices, accelerator, &DeviceTotal::device);
  if (offloaded == totals.devices.end() || offloaded->ops == 0) return 0;
  bool falls_back = false;
  bool is_costed = false;
  for (const PlanOp& op : ops) {
    if (!op.device || op.device == accelerator) continue;
    falls_back = true;
    is_costed |= op.cost.has_value();
  }
  if (falls_back && (!is_costed || MostSizesAreUnknown(*this))) return std::nullopt;
  return offloaded->cost;
}

std::string_view Plan::units_name() const { return units.empty() ? kAllUnits : units; }

std::string DisplayName(const PlanOp& op) {
  if (!op.layer.output.empty()) return op.layer.output;
  if (!op.layer.name.empty()) return op.layer.name;
  return fmt::format("{}#{}", op.layer.type.base(), op.layer.index);
}

}  // namespace seamline
