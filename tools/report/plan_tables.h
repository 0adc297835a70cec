// The long tables of a plan: a row per op, or per module.
#pragma once

#include <cstddef>
#include <string>

#include "passes/plan.h"
#include "tools/report/style.h"

namespace seamline {

std::string OpTableText(const Plan& plan, const Style& style);

// Cost and devices by the module that ops came from, costliest first, in at most `max_rows`.
std::string ModuleTableText(const Plan& plan, const Style& style, size_t max_rows);

// A row per op, with numbers unrounded and in base units. A field is empty where it is unknown.
std::string PlanCsv(const Plan& plan);

}  // namespace seamline
