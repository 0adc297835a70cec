// Taking a recorded placement as the user gives it, for `diff` and for --recorded.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/record.h"
#include "passes/target/target.h"
#include "tools/jobs/common/planning_flags.h"

#include <memory>

namespace seamline {

// A record, and how to plan the model as it was recorded.
struct RecordedRun {
  Record record;  // its notes say what had to be assumed
  std::unique_ptr<Target> target;
  PlanOptions options;
};

// The chip, OS, compute units and function come from the record, unless `flags` gives them.
Result<RecordedRun> ReadRecordedRun(const std::string& record_path, const Module& module,
                                    const std::string& model_path, PlanningFlags flags);

// The plan with the recorded devices in place of the predicted ones.
Result<Plan> PlanAsRecorded(const Module& module, RecordedRun run);

}  // namespace seamline
