// plan: where each op runs, why, and where the devices switch.
#pragma once

#include <string>
#include <vector>

#include "passes/analyses/sweep.h"
#include "tools/jobs/common/planning_flags.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct PlanRequest : JobRequest {
  std::vector<std::string> models;
  std::string recorded;
  PlanningFlags planning;
  SweepScope sweep;
  bool all_ops = false;  // only to refuse it with several models
  std::string by;
};

JobFiles FilesOf(const PlanRequest& request);
Result<Report> RunJob(const PlanRequest& request);

Report ReportOfPlan(const std::shared_ptr<const Plan>& plan,
                    const std::vector<std::string>& inputs);

}  // namespace seamline
