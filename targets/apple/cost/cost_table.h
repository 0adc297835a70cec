// Core ML's rates for one chip, and the estimates that follow from them.
#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/result.h"
#include "passes/target/device.h"
#include "targets/apple/cost/cost_features.h"
#include "targets/apple/units.h"

namespace seamline::apple {

struct Rate {
  enum class Form : uint8_t {
    kBytes,     // the op costs its memory traffic, and `steps` is empty
    kWork,      // work / rate
    kRoofline,  // the longer of the two
  };
  enum class Basis : uint8_t {
    kAssumed,
    kPlacements,  // moved until the recorded placements came out
    kEstimates,   // read from recorded estimates
  };
  struct Step {
    double from = 0;  // applies to CostFeatures::step from here up
    double giga_per_second = 1;
  };

  // Requires a step.
  double At(double step) const;

  Form form = Form::kBytes;
  std::vector<Step> steps;  // ascending, the first from 0
  Basis basis = Basis::kAssumed;
  int64_t samples = 0;
  // The standard deviation of its logarithm on the chip that it is of, if the basis does not tell.
  std::optional<double> spread;
  std::string chip;  // that it is of, once it is in a chip's table; not stored
};

std::string_view BasisName(Rate::Basis basis);

// The CPU's rates are those of the `bnns` backend. A table may be partial, to be laid over another.
class CostTable {
 public:
  // {"ane": {"conv": {"form": "work", "steps": [[0, 471.2], [11, 7161]]}}}
  static Result<CostTable> FromJson(const nlohmann::json& json);
  nlohmann::ordered_json ToJson() const;

  // `device` is one of kAppleDevices.
  const std::optional<Rate>& rate(Device device, CostKind kind) const {
    return rates_[device.standard_position()][static_cast<size_t>(kind)];
  }
  void Set(Device device, CostKind kind, Rate rate);
  // Takes the rates that `other` has, and notes them as of `chip` if one is named.
  void Overlay(const CostTable& other, std::string_view chip = {});
  void Overlay(const CostTable& other, Device device, std::string_view chip);
  // For a GPU with `factor` times the cores. What memory bounds stays as it is.
  void ScaleGpu(double factor);

  // In ms. These require the device's kBytes rate, which every chip's table has.
  double TrafficMs(Device device, double bytes) const;
  double EstimateMs(Device device, const CostFeatures& features) const;
  double ClassicCpuMs(const CostFeatures& features) const;
  // The kind whose rate sets that estimate.
  CostKind Bottleneck(Device device, const CostFeatures& features) const;

 private:
  std::pair<double, CostKind> Estimate(Device device, const CostFeatures& features,
                                       double slowdown) const;

  std::array<std::array<std::optional<Rate>, kNumCostKinds>, std::size(kAppleDevices)> rates_;
};

// The time of `work` at a rate in 1e9 units per second, and the rate that takes `ms`.
inline double Milliseconds(double work, double giga_per_second) {
  return work / giga_per_second / 1e6;
}
inline double GigaPerSecond(double work, double ms) { return work / ms / 1e6; }

}  // namespace seamline::apple
