// What the page says about a whole plan, already in words.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/report/plan/side.h"

namespace seamline {

struct Diff;

// A `Summary` of page.d.ts. `diff` may be null.
nlohmann::ordered_json PageSummary(const Side& side, const Diff* diff);

}  // namespace seamline
