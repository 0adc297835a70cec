// Fits one factor for each device, so that the sum of the devices' times matches each measured
// call.
#include <algorithm>
#include <cmath>

#include "targets/apple/latency/latency.h"

namespace seamline::apple {
namespace {

struct SplitCall {
  double measured_ms = 0;
  std::map<Device, double> predicted_ms;
};

// As LatencyModel scales them: a switch goes with the device entered, and the rest with the first.
SplitCall SplitByDevice(const TimedCall& call, double total_ms) {
  SplitCall split{call.measured.median_ms};
  double rest = total_ms;
  const auto add = [&](Device device, double ms) {
    split.predicted_ms[device] += ms;
    rest -= ms;
  };
  for (const Segment& segment : call.plan.segments) add(segment.device, segment.latency_ms);
  for (const Switch& change : call.plan.switches) add(change.to, change.latency_ms);
  add(call.plan.segments.front().device, std::max(0.0, rest));
  return split;
}

// One Gauss-Newton step on the logarithms of the times, with the other devices held still.
void RefineScale(const std::vector<SplitCall>& calls, Device device, LatencyScale& scale) {
  // A slight pull towards 1 settles what the calls leave open, as when two devices always go
  // together.
  constexpr double kPull = 1e-3;
  double slope = -kPull * std::log(scale[device]);
  double curvature = kPull;
  for (const SplitCall& call : calls) {
    double total = 0;
    double own = 0;
    for (const auto& [other, ms] : call.predicted_ms) {
      const double scaled = ms * (scale.contains(other) ? scale[other] : 1);
      total += scaled;
      if (other == device) own = scaled;
    }
    slope += own / total * std::log(call.measured_ms / total);
    curvature += own / total * own / total;
  }
  constexpr double kLargest = 1e3;
  const double step = std::exp(std::clamp(slope / curvature, -1.0, 1.0));
  scale[device] = std::clamp(scale[device] * step, 1 / kLargest, kLargest);
}

}  // namespace

LatencyScale LearnLatencyScale(const std::vector<TimedCall>& calls) {
  constexpr double kLeastShare = 1.0 / 3;
  constexpr int kRounds = 50;
  std::vector<SplitCall> splits;
  LatencyScale scale;
  for (const TimedCall& call : calls) {
    const Totals& totals = call.plan.totals;
    // A plan without a range has ops of unknown size, so its time is not the call's.
    if (!totals.latency_ms || !totals.latency_range_ms || call.measured.median_ms <= 0) continue;
    splits.push_back(SplitByDevice(call, *totals.latency_ms));
    for (const auto& [device, ms] : splits.back().predicted_ms) {
      if (ms >= kLeastShare * *totals.latency_ms) scale[device] = 1;
    }
  }
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& entry : scale) RefineScale(splits, entry.first, scale);
  }
  return scale;
}

}  // namespace seamline::apple
