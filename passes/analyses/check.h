// The gate for CI: whether a plan keeps to thresholds and to a baseline.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/analyses/compare.h"
#include "passes/plan/plan.h"

namespace seamline {

// A fallback that a team has decided to live with. Every field that is set must fit.
struct Acceptance {
  std::string op;      // a type
  std::string module;  // with those inside it; * stands for any text
  std::string rule;
  std::string target;
  std::string reason;
};

// With neither a threshold nor a baseline, nothing but accepted ops may fall back.
struct Policy {
  std::optional<int64_t> max_switches;
  std::optional<double> min_offload;  // a share of the cost, 0 to 1
  std::vector<Acceptance> accepted;
};

enum class Severity : uint8_t { kFailure, kWarning, kAccepted };

struct Objection {
  Severity severity = Severity::kFailure;
  // "blocker", "unknown-op", "fallback", "tie", "rules-changed", "switches", "offload",
  // "undecided" or "record".
  std::string kind;
  std::string message;
  std::vector<int32_t> ops;  // in the plan; empty if it is about the whole
  std::vector<int32_t> stranded;
  int32_t cause = kNoIndex;       // in Plan::causes
  int32_t acceptance = kNoIndex;  // in Policy::accepted
};

// One target, function and set of shapes.
struct CheckedCase {
  bool Has(Severity severity) const;

  std::string label;
  Plan plan;
  std::vector<Objection> objections;  // the gravest first
  std::vector<bool> acceptance_used;  // for each of Policy::accepted
};

struct CheckReport {
  bool passed() const;

  std::vector<std::string> models;
  std::vector<CheckedCase> cases;
  std::vector<std::string> errors;  // one for each model that could not be checked
  std::vector<std::string> notes;
};

// The plan to hold `plan` against: of its target and units, and if possible of its function and its
// input shapes. Null if none is of that target and those units.
const Plan* FindBaseline(const std::vector<Plan>& baselines, const Plan& plan);

// `baseline` may be null.
CheckedCase CheckPlan(Plan plan, const Plan* baseline, const Policy& policy);

}  // namespace seamline
