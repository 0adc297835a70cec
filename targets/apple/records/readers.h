// The readers of Core ML placements, as RecordReader describes them. See docs/reference/records.md.
#pragma once

#include <optional>
#include <vector>

#include "ir/support/result.h"
#include "passes/target/record.h"

namespace seamline::apple {

// All that follow, in the order in which to try them.
std::vector<RecordReader> RecordReaders();

// Sets what holds for any record of Core ML's.
void FinishRecord(Record& record);

// Core ML's own analytics.mil.
Result<std::optional<Record>> ReadAnalytics(const RecordSource& source);

// Dumps of Core ML's segmentation analytics, as NSLog prints them and as CSV.
Result<std::optional<Record>> ReadSegmentationLog(const RecordSource& source);
Result<std::optional<Record>> ReadSegmentationCsv(const RecordSource& source);

// One line per op, from coreml_profiling or ONNX Runtime's ProfileComputePlan.
Result<std::optional<Record>> ReadDeviceLog(const RecordSource& source);

// Captures, Xcode reports, argmaxtools, CoreMLProfiler, coreml-cli, and other scripts' JSON.
Result<std::optional<Record>> ReadJsonRecord(const RecordSource& source);

}  // namespace seamline::apple
