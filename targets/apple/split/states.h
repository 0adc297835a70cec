// A state cannot pass between models. But a decoder's layers each use their own rows of the cache,
// so each piece can have a state of just those.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "targets/apple/split/cuts.h"

namespace seamline {

// Gives each op that takes a state's contents a read of its own, just before it, wherever no write
// comes between. No piece then needs what another has read.
Status ReadStatesLate(Module& module, FunctionId function);

// An op of the body that reads or updates some rows (indices of the first axis) of a state.
struct StateAccess {
  ValueId state;
  int64_t begin = 0;
  int64_t end = 0;
  OpId read;
  OpId slice;  // invalid if the rows are not known, which makes them all of them
  OpId write;  // for an update
};

// In program order. A state that is used in any other way has accesses to all its rows.
std::vector<StateAccess> FindStateAccesses(Module& module, FunctionId function);

// Replaces each state whose rows the groups do not share by one for each group.
Status DivideStates(Module& module, FunctionId function, Groups& groups);

}  // namespace seamline
