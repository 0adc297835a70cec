// What `fix` found, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "passes/fix.h"
#include "tools/report/style.h"

namespace seamline {

// `written` names the models that were written, if any.
std::string FixText(const Fix& fix, const std::vector<std::string>& written, const Style& style);
std::string FixJson(const Fix& fix);

// The library: what each rewrite does, and when it holds.
std::string RewriteListText(const std::vector<RuleInfo>& rewrites, const Style& style);
std::string RewriteListJson(const std::vector<RuleInfo>& rewrites);

}  // namespace seamline
