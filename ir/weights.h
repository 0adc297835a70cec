// The size of a model's constants, from their types alone.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>

#include "ir/module.h"

namespace seamline {

// The stored size of the constants that `functions` use. Each counts once, as does a place in a
// weight file that several functions share.
int64_t StoredWeightBytes(const Module& module, llvm::ArrayRef<FunctionId> functions);

}  // namespace seamline
