// The evaluators of ops that run blocks: branches, loops, pipeline stages and calls.
//
// Such an op does not run its blocks itself. It says which one to run next, so that a Runner can
// stop after any op, however deeply it is nested.
#pragma once

#include <functional>

#include "ir/eval/call.h"

namespace seamline::eval {

// The block to run next, with its arguments; or no block, and the op's results.
struct Jump {
  BlockId block;
  Data values;
};

// First given the op's operands, then the results of each block that it asked for.
using Control = std::function<Jump(Data)>;

bool HasControl(Symbol type);
// For one execution of `op`, which must have one.
Control MakeControl(const OpView& op);

}  // namespace seamline::eval
