// Cutting a model by size, as large language models must be.
#pragma once

#include <cstdint>

#include "ir/module.h"
#include "ir/support/result.h"
#include "targets/apple/split/cuts.h"

namespace seamline {

// Runs of the body's ops that each read at most `most_bytes` of weights. A run ends where the least
// passes on to the next, once it is half full, and never inside the rows of a state.
Result<Groups> GroupsWithin(Module& module, FunctionId function, int64_t most_bytes);

}  // namespace seamline
