// Plans that were saved as JSON, read back.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/plan/plan.h"

namespace seamline {

// One, as PlanJson writes it, or a list of such under "plans". None if the document is of another
// kind. Composites, parts and the ops' own figures are not restored.
Result<std::vector<Plan>> ReadWholePlans(const nlohmann::json& document);

// The inverses of PlanSummaryJson and RefusalJson.
Result<Plan> ReadPlanSummary(const nlohmann::json& summary);
Refusal ReadRefusal(const nlohmann::json& entry);

std::string_view FindingKindName(FindingKind kind);

// The enumerator, from the first to `last`, that `name` calls `text`.
template <typename Enum>
std::optional<Enum> ParseEnum(std::string_view text, std::string_view (*name)(Enum), Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (name(static_cast<Enum>(i)) == text) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace seamline
