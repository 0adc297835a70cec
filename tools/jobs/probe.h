// probe: small models that test ops on real hardware.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct ProbeRequest : JobRequest {
  std::string model;  // empty for the standard sweep
  bool all = false;
  PlanningFlags planning;
};

JobFiles FilesOf(const ProbeRequest& request);
Result<Report> RunJob(const ProbeRequest& request);

}  // namespace seamline
