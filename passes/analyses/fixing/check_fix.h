// Runs a model before and after a fix, and holds the difference to what the rewrites claim.
//
// Each function that was rewritten or added is run at each of its shapes, and over several calls if
// it has state. Where its interface is new, it is called as the report tells users to call it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/module.h"
#include "passes/analyses/fix.h"
#include "passes/plan_options.h"

namespace seamline {

struct FixCheck {
  struct Case {
    std::string function;
    std::string shapes;  // "ids=1x8 mask=1x8"; empty if the original has but one
    int64_t calls = 1;
    double error = 0;  // the largest difference in an output or state, over its largest magnitude
    double allowed = 0;
    std::string output;  // that has it
  };

  // The first that is beyond the claim, or null.
  const Case* failure() const;

  std::vector<Case> cases;  // none if it could not be verified
  std::string broken;       // why the fixed model does not run where the original does
  // What could not be run and why, and what stood in for the original.
  std::vector<std::string> notes;
};

FixCheck CheckFix(const Module& original, const Fix& fix, const PlanOptions& options);

}  // namespace seamline
