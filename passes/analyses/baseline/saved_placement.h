// Where each op of a baseline's case runs, and why, to and from JSON.
//
// All that refers to another op or to a segment does so from where the op stands, and is left out
// where it is as one would expect.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"

namespace seamline::baseline {

// Of one op in one case. Devices go by their names, and rules by their keys in the baseline.
struct OpPlacement {
  // A segment that the op lies in.
  struct Seat {
    int32_t step = 0;  // from the first seat of the op before
    std::string device;
    std::string function;  // unless it is the plan's only one, or the op's own

    auto operator<=>(const Seat&) const = default;
  };

  auto operator<=>(const OpPlacement&) const = default;

  std::string device;  // empty if it is folded away
  Why why = Why::kFolded;
  std::string rule;   // of its cause, unless it is stranded
  int32_t blame = 0;  // -1 for the nearest unsupported op before it, 1 for that after it
  bool unknown = false;
  std::string tie;                       // the device that costs the same
  std::optional<Confidence> confidence;  // unless it is the case's
  std::vector<Seat> seats;               // unless only a change of device starts a segment
  std::vector<std::string> findings;
};

Json PlacementJson(const OpPlacement& placement);
Result<OpPlacement> ReadPlacement(const nlohmann::json& json);

// The keys of a plan's causes and findings, in their order.
struct RuleKeys {
  std::vector<std::string> causes;
  std::vector<std::string> findings;
};

// The commonest among the plan's ops.
Confidence UsualConfidence(const Plan& plan);
std::vector<OpPlacement> PlacementsOf(const Plan& plan, const RuleKeys& keys);

// `plan` has its ops, tensors and devices, and its causes and findings without their ops. This
// gives it the rest: all that follows from where the ops run.
Status ApplyPlacements(const std::vector<const OpPlacement*>& placements, const RuleKeys& keys,
                       Confidence usual, Plan& plan);

}  // namespace seamline::baseline
