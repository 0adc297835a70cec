// When a whole model leaves the ANE, though the ANE takes its ops one by one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "passes/target/target.h"
#include "targets/apple/chips.h"

namespace seamline::apple {

// The names of the refusals that ApplyFallback adds start with this.
inline constexpr std::string_view kFallbackRulePrefix = "whole_model_";

// Where the ANE's compiler is known to fail on a function, refuses all that the ANE had accepted.
void ApplyFallback(const Graph& graph, const Chip& chip, const TargetInfo& info,
                   SupportTable& support);

// The chance of a failure that ApplyFallback does not foresee, and the likeliest cause.
struct FailureRisk {
  double chance = 0;
  std::string about;
};
FailureRisk RiskOfFailure(const Graph& graph, const Chip& chip, const SupportTable& support);

}  // namespace seamline::apple
