// check: the gate for CI.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/check_settings.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct CheckRequest : JobRequest {
  std::vector<std::string> models;
  std::string settings_file;
  std::string recorded;
  std::string save_baseline;  // which the job itself writes
  CheckSettings settings;
};

JobFiles FilesOf(const CheckRequest& request);
Result<Report> RunJob(const CheckRequest& request);

}  // namespace seamline
