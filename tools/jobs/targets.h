// targets: the targets and their evidence, or a chart of ops against devices.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct TargetsRequest : JobRequest {
  PlanningFlags planning;  // of which the targets, the OS and the profiles count
};

JobFiles FilesOf(const TargetsRequest& request);
Result<Report> RunJob(const TargetsRequest& request);

}  // namespace seamline
