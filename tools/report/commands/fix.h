// What `fix` found, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "passes/analyses/fix.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

Document FixDocument(const Fix& fix);
std::string FixJson(const Fix& fix);

// The library: what each rewrite does, and when it holds.
Document RewriteListDocument(const std::vector<RuleInfo>& rewrites);
std::string RewriteListJson(const std::vector<RuleInfo>& rewrites);

}  // namespace seamline
