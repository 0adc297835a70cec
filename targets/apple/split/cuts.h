// Choosing where an ML Program is cut: which piece each op of a function's body belongs to.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// The ops of each piece, in an order in which they can run. Ops that expand a weight are in none:
// each piece that reads such a weight gets its own.
using Groups = std::vector<std::vector<OpId>>;

// The type in which a value passes from one model to another. Null if Core ML has none for it.
std::optional<Type> CarrierType(const Type& type, std::string_view opset);

// A group for each of `cuts`, which name tensors, and one for the rest.
Result<Groups> GroupsEndingAt(const Module& module, FunctionId function,
                              const std::vector<std::vector<std::string>>& cuts);

// Joins neighbouring groups that cannot be separate models. For each cut that it gives up, it adds
// the reason to `refusals`.
Groups JoinInseparable(const Module& module, FunctionId function, const Groups& groups,
                       std::vector<std::string>& refusals);

}  // namespace seamline
