// what-if: what pruning or clustering the weights would gain on an Ethos-U.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct WhatIfRequest : JobRequest {
  std::string model;
  std::vector<std::string> prune;
  std::vector<std::string> cluster;
  std::vector<std::string> layers;
  PlanningFlags planning;
};

JobFiles FilesOf(const WhatIfRequest& request);
Result<Report> RunJob(const WhatIfRequest& request);

}  // namespace seamline
