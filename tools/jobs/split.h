// split: cut an ML Program into packages that load alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct SplitRequest : JobRequest {
  std::string model;
  std::vector<std::string> cuts;
  std::optional<double> max_mb;
  PlanningFlags planning;
};

JobFiles FilesOf(const SplitRequest& request);
Result<Report> RunJob(const SplitRequest& request);

}  // namespace seamline
