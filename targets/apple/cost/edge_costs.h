// What a model pays on every call, wherever its ops run: bytes and casts at its inputs and outputs.
#pragma once

#include "passes/target/target.h"

namespace seamline::apple {

// Adds the totals `input_bytes`, `output_bytes` and `edge_cast_bytes`, and advice on cutting them.
void AssessEdges(const Graph& graph, const TargetInfo& info, const Placement& placement,
                 Review& review);

}  // namespace seamline::apple
