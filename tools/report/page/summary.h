// What the page says about a whole plan, as the JSON that page.d.ts describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "tools/report/page/story.h"
#include "tools/report/plan/side.h"

namespace seamline {

// A `Summary`, for the plan at `position` on the page.
nlohmann::ordered_json PageSummary(const Side& side, const Story& story, size_t position);

// A `Part`. Ops come mostly in runs, so they are kept as pairs of first and last.
nlohmann::ordered_json PartJson(std::vector<int32_t> ops, size_t plan,
                                std::string_view switch_name = "");

}  // namespace seamline
