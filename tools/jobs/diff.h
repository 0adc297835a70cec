// diff: the prediction against a recorded placement.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct DiffRequest : JobRequest {
  std::string model;
  std::string recorded;
  PlanningFlags planning;
};

JobFiles FilesOf(const DiffRequest& request);
Result<Report> RunJob(const DiffRequest& request);

}  // namespace seamline
