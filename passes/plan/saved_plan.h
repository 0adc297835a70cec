// Plans that were saved as JSON, read back: one, as `plan` writes it, or a baseline of several.
#pragma once

#include <string>
#include <vector>

#include "ir/support/result.h"
#include "passes/plan/plan.h"

namespace seamline {

// {"schema": 1, "plans": [...]}, each element as PlanJson writes it.
std::string BaselineJson(const std::vector<const Plan*>& plans);

// None if the file is of another kind; an error if it is a saved plan, but a broken one.
// Composites, parts and the ops' own figures are not restored.
Result<std::vector<Plan>> ReadSavedPlans(const std::string& path);

}  // namespace seamline
