// A plan as JSON; docs/json.md describes the fields.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "passes/plan.h"

namespace seamline {

// By Figure::Unit.
inline constexpr std::array<std::string_view, 4> kFigureUnitNames = {"count", "bytes", "ms",
                                                                     "share"};

std::string PlanJson(const Plan& plan);

// Pieces of that document, for other commands' documents.
nlohmann::ordered_json PlanOpJson(const Plan& plan, const PlanOp& op);
nlohmann::ordered_json RefusalJson(const Refusal& refusal);
// The target, the totals and the counts, without any list of ops.
nlohmann::ordered_json PlanSummaryJson(const Plan& plan);

}  // namespace seamline
