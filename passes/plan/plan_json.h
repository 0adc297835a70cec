// A plan as JSON; docs/reference/json.md describes the fields.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ir/support/json_writer.h"
#include "passes/plan/plan.h"

namespace seamline {

// By Figure::Unit.
inline constexpr std::array<std::string_view, 4> kFigureUnitNames = {"count", "bytes", "ms",
                                                                     "share"};

std::string PlanJson(const Plan& plan, const JsonWriter::Sink& sink = {});

// Pieces of that document, for other commands' documents.
Json PlanOpJson(const Plan& plan, const PlanOp& op);
Json RefusalJson(const Refusal& refusal);
// The target, the totals and the counts, without any list of ops.
Json PlanSummaryJson(const Plan& plan);

}  // namespace seamline
