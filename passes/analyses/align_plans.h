// Which op of one export is which op of another. Op names change with every export, so they play no
// part: structure and weight names do.
#pragma once

#include <cstdint>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

// Positions in the other plan's ops, or kNoIndex. Paired ops have the same type.
struct Pairing {
  std::vector<int32_t> after_of;   // for each op before
  std::vector<int32_t> before_of;  // for each op after
};

// A plan without tensors, as one from a capture is, is aligned by its op types alone.
Pairing AlignPlans(const Plan& before, const Plan& after);

}  // namespace seamline
