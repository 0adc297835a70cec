// When a plan's costs say too little to rank or share by.
#pragma once

#include <algorithm>

#include "passes/plan/plan.h"

namespace seamline {

// As in a model with open input shapes. The few ops that have a cost are then shape arithmetic.
inline bool MostSizesAreUnknown(const Plan& plan) {
  const auto unsized = std::ranges::count_if(
      plan.ops, [](const PlanOp& op) { return op.device && !op.cost && !op.work->output_bytes; });
  return 2 * unsized > std::ssize(plan.ops) - plan.totals.folded_ops;
}

}  // namespace seamline
