// The order in which Vela runs the operators of a subgraph. It decides the NPU regions: each run of
// NPU work between two CPU operators becomes one.
#pragma once

#include <vector>

#include "ir/module.h"
#include "targets/ethos/flow.h"

namespace seamline::ethos {

struct Order {
  std::vector<OpId> ops;  // All that are not dropped.
  // One entry for each further region that holds no whole op, but only a chore for this one: the
  // copy of one input of a concatenation, or the conversion of a bool input or output.
  std::vector<OpId> fragments;
};

// `block` is the body of a function.
Order Sequence(const Flow& flow, BlockId block);

}  // namespace seamline::ethos
