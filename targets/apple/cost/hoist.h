// The order in which the M5 generation weighs a block's ops.
//
// Its plans have single small ops on the ANE between ops on the CPU, which no shortest path in file
// order gives. In each, those CPU ops prepare the model's inputs, and all is explained if they go
// first. Plans of the M4 and before show no such thing.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "ir/module.h"

namespace seamline::apple {

// The ops that are not on the ANE and wait for none that is, then the others; each in file order.
std::vector<OpId> HoistInputOps(const Module& module, BlockId block,
                                llvm::function_ref<bool(OpId)> is_on_ane);

}  // namespace seamline::apple
