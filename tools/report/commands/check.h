// The outcome of `check` for the terminal, for a pull request, and for programs.
#pragma once

#include <string>
#include <vector>

#include "passes/analyses/check.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// A terminal has the errors on standard error, so there they are left out.
Document CheckDocument(const CheckReport& report, bool with_errors);
std::string CheckJson(const CheckReport& report);

// The rule that an objection comes from; null if none does.
const Refusal* RuleBehind(const Plan& plan, const Objection& objection);
// A line, and lines that say more.
std::vector<std::string> ObjectionLines(const Plan& plan, const Objection& objection);

// "in m1; m2; m3; 2 more".
std::string InCasesText(llvm::ArrayRef<std::string> labels);

}  // namespace seamline
