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
  // copy of one input of a concatenation or one result of a split, or the conversion of an operand.
  std::vector<OpId> fragments;
};

// `block` is the body of a function.
Order Sequence(const Flow& flow, BlockId block);
// The same for the legacy core, which has an order of its own and makes no fragments.
std::vector<OpId> LegacySequence(const Flow& flow, BlockId block);

}  // namespace seamline::ethos
