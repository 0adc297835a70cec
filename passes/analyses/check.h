// The gate for CI: whether a plan is certain to break, and keeps to thresholds and to a baseline.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/analyses/acceptance.h"
#include "passes/analyses/compare.h"
#include "passes/plan/plan.h"

namespace seamline {

struct Policy {
  std::optional<int64_t> max_switches;
  std::optional<double> min_offload;  // a share of the cost, 0 to 1
  double max_slowdown = kSamePace;    // a share of the baseline's latency
  bool no_fallbacks = false;          // but for those accepted, whatever the baseline has
  std::vector<Acceptance> accepted;
};

enum class Severity : uint8_t { kFailure, kWarning, kAccepted };

struct Objection {
  Severity severity = Severity::kFailure;
  // "blocker", "hazard", "unknown-op", "fallback", "tie", "rules-changed", "switches", "offload",
  // "slowdown", "undecided", "record" or "no-baseline".
  std::string kind;
  std::string message;
  std::vector<int32_t> ops;  // in the plan; empty if it is about the whole
  std::vector<int32_t> stranded;
  int32_t cause = kNoIndex;       // in Plan::causes
  int32_t acceptance = kNoIndex;  // in Policy::accepted
  int32_t finding = kNoIndex;     // in Plan::findings
  // Of the predictions that it rests on, the baseline's included.
  Confidence confidence = Confidence::kSure;
};

// One target, function and set of shapes.
struct CheckedCase {
  bool Has(Severity severity) const;

  std::string label;
  Plan plan;
  std::vector<Objection> objections;  // the gravest first
  std::vector<bool> acceptance_used;  // for each of Policy::accepted
};

// A change for the callers of one model, which no case is to blame for.
struct InterfaceObjection {
  Severity severity() const;

  std::string model;
  InterfaceChange change;
};

struct CheckReport {
  bool passed() const;

  std::vector<std::string> models;
  std::vector<CheckedCase> cases;
  std::vector<InterfaceObjection> interface;
  std::vector<std::string> errors;  // one for each model that could not be checked
  std::vector<std::string> notes;
};

// The interface is not judged, since it belongs to no one case.
CheckedCase CheckPlan(Plan plan, std::optional<MeasuredPlan> baseline, const Policy& policy);

}  // namespace seamline
