// inspect: what is in a model.
#pragma once

#include <string>
#include <vector>

#include "tools/jobs/common/report.h"

namespace seamline {

struct InspectRequest : JobRequest {
  std::string model;
  std::string etrecord;
  bool ir = false;
};

JobFiles FilesOf(const InspectRequest& request);
Result<Report> RunJob(const InspectRequest& request);

}  // namespace seamline
