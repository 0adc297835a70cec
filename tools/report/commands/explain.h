// One op in full: verdict per device, rule, source, cost and neighbours.
#pragma once

#include <string>

#include "passes/analyses/explain.h"
#include "tools/report/text/style.h"

namespace seamline {

std::string ExplanationText(const Explanation& explanation, const Style& style);
std::string ExplanationJson(const Explanation& explanation);

}  // namespace seamline
