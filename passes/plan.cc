#include "passes/plan.h"

namespace seamline {

std::string_view StrategyName(Strategy strategy) {
  static constexpr std::array kNames = {"runtime", "greedy", "fastest"};
  return kNames[static_cast<size_t>(strategy)];
}

std::string_view WhyName(Why why) {
  static constexpr std::array kNames = {"offloaded", "unsupported", "stranded", "cheaper-elsewhere",
                                        "folded"};
  return kNames[static_cast<size_t>(why)];
}

std::optional<double> Plan::OffloadedCost() const {
  if (!totals.ms) return std::nullopt;
  for (const DeviceTotal& total : totals.devices) {
    if (total.device == accelerator) return total.cost;
  }
  return 0;
}

std::string DisplayName(const PlanOp& op) {
  if (!op.layer.output.empty()) return op.layer.output;
  if (!op.layer.name.empty()) return op.layer.name;
  return fmt::format("{}#{}", op.layer.type.base(), op.layer.index);
}

}  // namespace seamline
