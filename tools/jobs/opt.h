// opt: run passes and rules, and show before and after.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct OptRequest : JobRequest {
  std::string model;
  std::vector<std::string> passes;
  std::vector<std::string> tried;     // the rule files of the experiment
  std::vector<std::string> settings;  // NAME=VALUE
  std::vector<std::string> print_after;
  std::function<Status(std::string_view)> print;  // takes the IR after each of those passes
  bool list = false;
  bool times = false;
  bool times_in_text = false;
  bool no_weights = false;
  bool no_outline = false;
  PlanningFlags planning;
};

JobFiles FilesOf(const OptRequest& request);
Result<Report> RunJob(const OptRequest& request);

}  // namespace seamline
