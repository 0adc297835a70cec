// learn: a profile of a chip, from models and their captures.
#pragma once

#include <string>
#include <vector>

#include "targets/apple/learn/learn.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct LearnRequest : JobRequest {
  LearnOptions options;
};

JobFiles FilesOf(const LearnRequest& request);
Result<Report> RunJob(const LearnRequest& request);

}  // namespace seamline
