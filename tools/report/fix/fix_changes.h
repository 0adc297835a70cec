// What the chosen rewrites made of each op.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/analyses/fix.h"

namespace seamline {

struct FixChanges {
  // By op of one plan.
  struct OfPlan {
    std::vector<std::string> texts;  // "rewritten as matmul"; empty if the op is as it was
    std::vector<int32_t> twins;      // the same op in the other plan, or kNoIndex
  };

  OfPlan before;
  OfPlan after;
};

// The lists are empty if no rewrite was chosen.
FixChanges FindFixChanges(const Fix& fix, const Module& original);

}  // namespace seamline
