// What `fix` found, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "passes/analyses/fix.h"
#include "passes/analyses/fixing/check_fix.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// `check` is null if no model was to be written.
Document FixDocument(const Fix& fix, const FixCheck* check = nullptr);
std::string FixJson(const Fix& fix, const FixCheck* check = nullptr);
// Why the fixed model must not be written; empty if it may be.
std::string FixFailureText(const Fix& fix, const FixCheck& check);

// The library: what each rewrite does, and when it holds.
Document RewriteListDocument(const std::vector<RuleInfo>& rewrites);
std::string RewriteListJson(const std::vector<RuleInfo>& rewrites);

}  // namespace seamline
