// fix: rank the rewrites that help, and write the rewritten model.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct FixRequest : JobRequest {
  std::string model;
  bool list = false;
  bool no_verify = false;
  bool no_weights = false;
  // Lists may be repeated or joined by commas.
  std::vector<std::string> with;
  std::vector<std::string> only;
  std::vector<std::string> without;
  std::vector<std::string> settings;  // NAME=VALUE
  PlanningFlags planning;
};

JobFiles FilesOf(const FixRequest& request);
Result<Report> RunJob(const FixRequest& request);

}  // namespace seamline
