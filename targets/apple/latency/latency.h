// How long a model really takes on an Apple chip, as opposed to what Core ML estimates.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "passes/plan/plan.h"
#include "passes/target/record.h"
#include "passes/target/target.h"
#include "targets/apple/chips.h"

namespace seamline::apple {

// By how much each device's times are multiplied, after a user's own measurements.
using LatencyScale = std::map<Device, double>;

class LatencyModel {
 public:
  // `target` must outlive it.
  LatencyModel(const Target& target, const Chip& chip, const LatencyScale& scale);
  ~LatencyModel();

  // As Target's functions of these names.
  std::optional<double> Latency(const OpView& op, BackendId backend) const;
  std::optional<Timeline> Time(const Graph& graph, llvm::ArrayRef<TimedSegment> segments) const;

 private:
  struct Impl;
  std::unique_ptr<const Impl> impl_;
};

// A capture's time per call, and the plan of its model on the devices that it recorded.
struct TimedCall {
  Timing measured;
  Plan plan;
};

// The factors that bring the plans' times nearest to the measured ones. A device gets one only if
// it takes a good part of some call.
LatencyScale LearnLatencyScale(const std::vector<TimedCall>& calls);

}  // namespace seamline::apple
