// compare: two exports, saved plans or captures, and what got better or worse.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct CompareRequest : JobRequest {
  std::array<std::string, 2> paths;
  bool all_ops = false;  // in Markdown
  PlanningFlags planning;
  std::string before_etrecord;
};

JobFiles FilesOf(const CompareRequest& request);
Result<Report> RunJob(const CompareRequest& request);

}  // namespace seamline
