// What `run` reports.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/tensor.h"
#include "passes/analyses/verify/difference.h"
#include "passes/analyses/verify/inputs.h"
#include "tools/report/text/document.h"

namespace seamline {

struct ComputedTensor {
  std::string name;
  Tensor tensor;
  ValueRange range;
  int64_t nans = 0;
  std::string file;  // within the output folder
};

struct ModelRun {
  std::string model;
  std::string function;
  eval::Precision precision = eval::Precision::kModel;
  std::vector<InputNote> inputs;                   // of the first call
  std::vector<std::vector<ComputedTensor>> calls;  // the outputs of each
  std::vector<ComputedTensor> states;              // after the last
  int64_t peak_bytes = 0;
};

// `folder` is where the files went, if anywhere.
Document RunDocument(const ModelRun& run, const std::string& folder);
std::string RunJson(const ModelRun& run);

// "-3.1 to 250".
std::string FormatRange(const ValueRange& range);
// [low, high], or null if there are no numbers.
Json RangeJson(const ValueRange& range);
// JSON has no infinity, so that is written as the largest double.
Json FiniteJson(double value);
Table InputsTable(const std::vector<InputNote>& inputs);
Json InputsJson(const std::vector<InputNote>& inputs);

}  // namespace seamline
