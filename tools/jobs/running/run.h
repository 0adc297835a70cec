// run: compute a model's outputs here.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/tensor.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct InputNote;
struct InputOptions;

namespace eval {
enum class Precision : uint8_t;
}

// The options that `run` and `verify` share, as typed.
struct RunFlags {
  std::vector<std::string> inputs;  // NAME=FILE; a name that repeats gives one call after another
  std::vector<std::pair<std::string, TensorPtr>> tensors;  // the same, from memory
  std::vector<std::string> shapes;
  std::string function;
  std::string precision;
  std::optional<int64_t> calls;
  std::optional<int64_t> seed;
  std::function<Status(double share)> progress;  // an error stops the work
};

Result<InputOptions> ReadInputOptions(const RunFlags& flags);
Status CheckSeedIsUsed(const RunFlags& flags, const std::vector<InputNote>& inputs);
Result<eval::Precision> ReadPrecision(const RunFlags& flags);
// `models`, and the files of the inputs.
std::vector<std::string> InputFiles(const RunFlags& flags, std::vector<std::string> models);

struct RunRequest : JobRequest {
  std::string model;
  RunFlags run;
};

JobFiles FilesOf(const RunRequest& request);
Result<Report> RunJob(const RunRequest& request);

}  // namespace seamline
