// What `diff` and `fix` do between reading their options and reporting, for the command line and
// for Python alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/output.h"
#include "ir/result.h"
#include "passes/diff.h"
#include "passes/fix.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/plan_files.h"

namespace seamline {

Result<Diff> DiffModel(const std::string& model, const std::string& record,
                       const PlanningFlags& planning);

// As typed. Lists may be repeated or joined by commas.
struct RewriteFlags {
  std::vector<std::string> with;
  std::vector<std::string> only;
  std::vector<std::string> without;
  std::vector<std::string> settings;  // NAME=VALUE
};

Result<Fix> FixModel(const std::string& model, const PlanningFlags& planning,
                     const RewriteFlags& rewrites);

// The kinds of file that a fix can be written as. RenderFix makes all but .mlpackage.
std::vector<std::string> FixExtensions();
Result<std::string> RenderFix(const Fix& fix, std::string_view extension, const ViewOptions& view);
// Empty, unless `file` is a package of `module` that lacks weights.
std::string WeightsWarning(const Module& module, const std::string& file);
// `fix` is that of `model`.
Status WriteFix(const Fix& fix, const std::string& model, const std::vector<Output>& files,
                const ViewOptions& view);

}  // namespace seamline
