// An exported program in the JSON that torch.export writes.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ir/formats/executorch/etrecord.h"
#include "ir/support/result.h"

namespace seamline::executorch {

// Fills in all but the instructions.
Result<EdgeMethod> ReadEdgeGraph(const nlohmann::json& program);

}  // namespace seamline::executorch
