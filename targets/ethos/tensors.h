// Reading the weights of a model as the NPU sees them.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.h"
#include "targets/ethos/model/weights.h"

namespace seamline::ethos {

// Vela counts elements in 32 bits.
inline constexpr int64_t kLargestTensor = int64_t{1} << 31;

// The 8-bit weights less their zero points, or null if the value is anything else or has no data.
std::optional<std::vector<int16_t>> CenteredWeights(const Value& value);

// The largest sum of magnitudes among the weights of one output channel, which is the last axis if
// `channels_last` and else the first. 0 if they cannot be read, or are too few to pass `at_least`.
int64_t LargestWeightSum(const Value& value, bool channels_last, int64_t at_least);

// The profile of each weight tensor, read once.
class WeightProfiles {
 public:
  explicit WeightProfiles(const Module& module) : module_(module) {}

  // Weights that cannot be read count as incompressible.
  const WeightProfile& Of(ValueId value);
  // Uses `values` in place of the model's.
  void Replace(ValueId value, const std::vector<int16_t>& values);

 private:
  const Module& module_;
  llvm::DenseMap<uint32_t, size_t> positions_;
  std::vector<WeightProfile> profiles_;
};

}  // namespace seamline::ethos
