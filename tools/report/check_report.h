// The outcome of `check` for the terminal, for a pull request, and for programs.
#pragma once

#include <string>

#include "passes/check.h"
#include "tools/report/style.h"

namespace seamline {

std::string CheckText(const CheckReport& report, const Style& style);
std::string CheckMarkdown(const CheckReport& report);
std::string CheckJson(const CheckReport& report);

}  // namespace seamline
