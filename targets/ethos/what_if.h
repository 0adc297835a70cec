// What pruning or clustering the weights would do to size and speed. The model's own quantised
// weights are changed in memory and estimated again. Accuracy is not assessed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "targets/ethos/estimate.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/hardware.h"

namespace seamline::ethos {

// Pruning comes first, and clustering keeps its zeros.
struct WeightChange {
  double sparsity = 0;  // The share of each tensor that becomes zero, the smallest weights first.
  bool two_of_four = false;  // In place of that, the two smallest of every four input channels.
  int clusters = 0;          // The values that each tensor is left with; 0 for no clustering.

  // "prune 50% + cluster 16", or "original".
  std::string Name() const;
};

// `weights` have their zero point subtracted; each run of `depth` holds one tap's input channels.
void ChangeWeights(const WeightChange& change, int64_t depth, std::vector<int16_t>& weights);

struct WhatIf {
  struct Outcome {
    WeightChange change;
    ModelEstimate estimate;
  };

  std::vector<OpId> layers;       // Those whose weights were changed.
  std::vector<Outcome> outcomes;  // The original first; no others if there are no `layers`.
  std::string reason;             // Why there are no `layers`.
};

// `layers` name ops by a part of the name of their result, by their type, or by their index; none
// means all. A name that fits no op with weights on the NPU is an error.
Result<WhatIf> EstimateChanges(const Flow& flow, const Hardware& hardware,
                               const std::vector<WeightChange>& changes,
                               const std::vector<std::string>& layers);

}  // namespace seamline::ethos
