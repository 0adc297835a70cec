// A model's constants as a whole: their size, from their types alone, and whether all are there.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>

#include "ir/module.h"

namespace seamline {

// The stored size of the constants that `functions` use. Each counts once, as does a place in a
// weight file that several functions share.
int64_t StoredWeightBytes(const Module& module, llvm::ArrayRef<FunctionId> functions);

// Why a weight cannot be read, if one cannot. It names the file without its folders, so it may go
// into a report that ships.
std::optional<std::string> FindMissingWeight(const Module& module);

}  // namespace seamline
