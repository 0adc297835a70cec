// A Comparison for the terminal, for a pull request, and for programs.
#pragma once

#include <string>

#include "passes/comparison.h"
#include "tools/report/style.h"

namespace seamline {

// With `all`, no cause is left out.
std::string ComparisonText(const Comparison& comparison, const Style& style, bool all);
std::string ComparisonMarkdown(const Comparison& comparison, bool all);
std::string ComparisonJson(const Comparison& comparison);

}  // namespace seamline
