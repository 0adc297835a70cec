// The settings file of `check`, which a project commits beside its model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/analyses/check.h"
#include "tools/jobs/common/planning_flags.h"

namespace seamline {

// What the command line and the file can both say.
struct CheckSettings {
  PlanningFlags planning;
  std::optional<int64_t> max_switches;
  std::optional<double> min_offload;   // in percent
  std::optional<double> max_slowdown;  // likewise
  bool no_fallbacks = false;
  std::string baseline;
  std::vector<Acceptance> accepted;
};

// "95" or "95%"; null if it is neither.
std::optional<double> ParsePercentage(std::string_view text);

// Fills in from the file what `settings` leaves open. Paths in the file are relative to it. An
// unknown key is an error, since a misspelt limit would otherwise let anything pass.
Status ReadCheckSettings(const std::string& path, CheckSettings& settings);

}  // namespace seamline
