// A Plan from a record alone, for when its model is not at hand.
#pragma once

#include <string_view>

#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "passes/target/record.h"

namespace seamline {

// It has ops, segments, switches and causes, but no tensors and no times. `function` may be empty
// for the first that the record names. An error if the record does not list every op with its type.
Result<Plan> PlanFromRecord(const Record& record, std::string_view function);

// Adds the medians of the record's times to Totals::figures.
void AddMeasuredTimes(const Record& record, Plan& plan);

}  // namespace seamline
