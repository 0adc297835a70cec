// A Diff on the terminal, and as JSON.
#pragma once

#include <string>

#include "passes/analyses/diff.h"
#include "tools/report/text/style.h"

namespace seamline {

// "145 of 148 ops ran where predicted (99.2% of the cost)", or the like for totals.
std::string DiffHeadline(const Diff& diff);

// One screen. With `all_ops`, every op that differs is listed first, and no cause is left out.
std::string DiffText(const Diff& diff, const Style& style, bool all_ops);

std::string DiffJson(const Diff& diff);

}  // namespace seamline
