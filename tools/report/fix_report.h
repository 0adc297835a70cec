// What `fix` found, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "passes/fix.h"
#include "tools/report/style.h"

namespace seamline {

std::string FixText(const Fix& fix, const Style& style);
std::string FixJson(const Fix& fix);

// The library: what each rewrite does, and when it holds.
std::string RewriteListText(const std::vector<RuleInfo>& rewrites, const Style& style);
std::string RewriteListJson(const std::vector<RuleInfo>& rewrites);

}  // namespace seamline
