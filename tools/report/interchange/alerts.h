// What a plan or a check has to say, sorted by the line of the user's source that it is about.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

struct CheckReport;

// One finding, in one case, at one place. It holds raw text from the model, and no plan.
struct Alert {
  enum class Level : uint8_t { kError, kWarning, kNote };
  struct Op {
    std::string name;
    std::string qualified_name;  // "main/encoder.layers.0/cumsum_0"
  };

  Level level = Level::kWarning;
  std::string kind;  // as Objection::kind; or "advice", "cheaper-elsewhere" or "interface"
  Refusal rule;      // behind it; its name is empty if there is none
  std::string message;

  std::string model;     // its path, as it was given
  std::string label;     // of the case
  std::string location;  // as PlanOp::source_location
  // These two outlast a new export. So a module that was guessed from names is left out.
  std::string op_type;
  std::string module;   // without positions: "layers.*.fc"
  std::vector<Op> ops;  // the first few
};

// Blockers, hazards, advice, and each cause of fallbacks.
std::vector<Alert> AlertsOf(const Plan& plan, const std::string& model, const std::string& label);
// Failures and warnings, but not what was accepted. `models` are the paths that were checked.
std::vector<Alert> AlertsOf(const CheckReport& report, const std::vector<std::string>& models);

}  // namespace seamline
