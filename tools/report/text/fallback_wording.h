// How `compare` and `check` speak of ops that fall back. Results hold raw text: escape them.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "passes/plan/plan.h"

namespace seamline {

// "acos on the CPU".
std::string FallbackTitle(const Plan& plan, llvm::ArrayRef<int32_t> ops);

// The refusal of the first of `ops`, or else their `cause`, with its rule; empty if there is none.
std::string FallbackReason(const Plan& plan, llvm::ArrayRef<int32_t> ops, int32_t cause);

// "at acos_0 in layers.3 (guess); 2 more ops go with it".
std::string FallbackPlace(const Plan& plan, llvm::ArrayRef<int32_t> ops,
                          llvm::ArrayRef<int32_t> stranded);

// Enough to find each op in the model and in its source.
nlohmann::ordered_json OpListJson(const Plan& plan, llvm::ArrayRef<int32_t> ops);

}  // namespace seamline
