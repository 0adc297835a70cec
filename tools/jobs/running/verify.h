// verify: a model in its own types against fp32, or against another model.
#pragma once

#include <optional>
#include <string>

#include "tools/jobs/common/report.h"
#include "tools/jobs/running/run.h"

namespace seamline {

struct VerifyRequest : JobRequest {
  std::string model;
  std::string other;  // if given, it is checked against `model`
  RunFlags run;
  std::optional<double> tolerance;
  std::string source_map;
};

JobFiles FilesOf(const VerifyRequest& request);
Result<Report> RunJob(const VerifyRequest& request);

}  // namespace seamline
