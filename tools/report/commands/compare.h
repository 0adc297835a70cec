// A Comparison for the terminal, for a pull request, and for programs.
#pragma once

#include <string>

#include "passes/analyses/compare.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// With `all`, no cause is left out.
Document ComparisonDocument(const Comparison& comparison, bool all);
std::string ComparisonJson(const Comparison& comparison);

}  // namespace seamline
