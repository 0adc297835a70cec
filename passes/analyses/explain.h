// What is known about one op, beyond what its plan holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"
#include "patterns/rules.h"

namespace seamline {

struct Explanation {
  Plan plan;
  int32_t op = kNoIndex;
  std::vector<std::pair<std::string, std::string>> parameters;  // as the source has them
  std::vector<Reason> acceptances;  // the rule by which each device supports it, where there is one
  std::vector<std::pair<std::string, MatchExplanation>> patterns;
};

// `name` is a result's name, the op's own name, its index, "type#index", or a type that only one op
// has; a nested op's index follows its path, as in "12/0/3".
Result<int32_t> FindPlanOp(const Plan& plan, std::string_view name);

// `patterns` names the rules to try with the op as their root.
Result<Explanation> Explain(const Module& module, const Target& target, const PlanOptions& options,
                            std::string_view name, const std::vector<std::string>& patterns);

}  // namespace seamline
