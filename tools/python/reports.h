// A plan, a diff or a fix, kept so that Python can ask for it in any form later.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/result.h"
#include "tools/cli/jobs.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"

namespace seamline::python {

// Cheap to copy: the functions share the result that they report.
struct Report {
  // For the extensions whose files are text.
  Result<std::string> Render(std::string_view extension, const ViewFlags& flags) const;
  // Gives a warning, or "".
  Result<std::string> Save(const std::string& file, const ViewFlags& flags) const;

  std::vector<std::string> inputs;      // which Save must not change
  std::vector<std::string> extensions;  // that Save takes
  std::function<std::string(bool all_ops)> text;
  std::function<Result<std::string>(std::string_view, const ViewOptions&)> render;
  std::function<Result<std::string>(const Output& file)> write_package;  // a fix's only
  std::vector<Report> plans;  // predicted and actual, or before and after
};

Result<Report> ReportPlan(const std::string& model, const std::optional<std::string>& record,
                          const PlanningFlags& flags);
Result<Report> ReportDiff(const std::string& model, const std::string& record,
                          const PlanningFlags& flags);
Result<Report> ReportFix(const std::string& model, const PlanningFlags& flags,
                         const RewriteFlags& rewrites);

}  // namespace seamline::python
