// How fast each device of a chip works: the chip's nominal figures (specifications.json), times
// constants that all chips share (fitted.json, which tools/fit/latency.py writes).
#pragma once

#include <array>
#include <limits>
#include <string_view>

#include "passes/target/device.h"
#include "targets/apple/units.h"

namespace seamline::apple {

// Rates are per millisecond.
struct DeviceRates {
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

  double flops = 1;
  double product_flops = 1;            // where both factors are computed, as in attention
  double memory_bytes = 1;             // weights as they are stored, and states
  double expanded_bytes = kUnlimited;  // weights once decompressed
  double activation_bytes = 1;
  // A kernel's activations beyond this size go through memory, at `spill_bytes`.
  double on_chip_bytes = kUnlimited;
  double spill_bytes = 1;
  double kernel_ms = 0;
  double launch_ms = 0;  // for each segment
};

struct ChipRates {
  const DeviceRates& on(Device device) const { return devices[device.standard_position()]; }

  std::array<DeviceRates, kNeuralEngine.standard_position() + 1> devices;
  double copy_bytes = 1;   // inputs, outputs, and tensors that change device
  double handover_ms = 0;  // between the GPU and the ANE, beside the launch
  double call_ms = 0;
  // The factor within which most real times lie: on chips that have been timed, and on this one.
  double timed_spread = 1;
  double spread = 1;
};

ChipRates RatesOf(std::string_view chip);

}  // namespace seamline::apple
