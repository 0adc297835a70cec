// The outcome of `check` for the terminal, for a pull request, and for programs.
#pragma once

#include <string>

#include "passes/analyses/check.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// A terminal has the errors on standard error, so there they are left out.
Document CheckDocument(const CheckReport& report, bool with_errors);
std::string CheckJson(const CheckReport& report);

}  // namespace seamline
