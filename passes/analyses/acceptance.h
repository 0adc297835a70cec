// The fallbacks and hazards that a team has decided to live with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

// Every field that is set must fit.
struct Acceptance {
  std::string op;      // a type
  std::string module;  // with those inside it; * stands for any text
  std::string rule;
  std::string target;
  std::string reason;
};

// For each op, the first of `entries` that accepts its fallback, or kNoIndex. Accepting an op
// accepts those that it strands.
std::vector<int32_t> AcceptedFallbacks(const std::vector<Acceptance>& entries, const Plan& plan);

// The first of `entries` that names the hazard's rule and fits all of its ops, or kNoIndex.
int32_t AcceptedHazard(const std::vector<Acceptance>& entries, const Plan& plan,
                       const PlanFinding& hazard);

}  // namespace seamline
