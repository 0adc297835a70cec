// How long one call of a model takes in real time, and where that time goes.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/amount.h"
#include "ir/support/id.h"
#include "passes/target/device.h"

namespace seamline {

// A run of ops on one backend, in order of execution.
struct TimedSegment {
  BackendId backend = 0;
  llvm::ArrayRef<OpId> ops;
};

struct TimeRange {
  double low = 0;
  double high = 0;
};

// For a model that generates text.
struct Decoding {
  int64_t tokens_per_call = 1;
  double tokens_per_second = 0;
  std::string bound;  // what limits it: "reading 940 MiB of weights for each token"
};

struct Timeline {
  double total_ms = 0;                // all that follows
  std::optional<TimeRange> range_ms;  // null if nothing calibrates one
  IdMap<OpId, Amount<float>> op_ms;   // 0 for an op that fuses into another; unknown if a size is
  std::vector<double> entry_ms;       // by segment: its launch, and the transfers into it
  double call_ms = 0;                 // the caller's overhead, and returning the results
  std::optional<Decoding> decoding;
};

}  // namespace seamline
