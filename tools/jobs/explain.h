// explain: one op in full.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct ExplainRequest : JobRequest {
  std::string model;
  std::string op;
  std::vector<std::string> patterns;
  PlanningFlags planning;
};

JobFiles FilesOf(const ExplainRequest& request);
Result<Report> RunJob(const ExplainRequest& request);

}  // namespace seamline
