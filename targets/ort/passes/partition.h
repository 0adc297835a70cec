// An ONNX model on an Apple chip: ONNX Runtime partitions it, and Core ML places each partition.
//
//   ort-coreml:   [ Core ML          ]  CPU  [ Core ML ]
//   the chip:     [ ANE | CPU | ANE  ]  CPU  [ GPU     ]
#pragma once

#include "ir/support/result.h"
#include "passes/plan_state.h"

namespace seamline {

// Plans the state's module for the Core ML provider, and leaves the outcome in the state: the ops
// in the provider's order, those in its partitions lowered to MIL, and `outer` filled in. Returns
// the number of partitions.
Result<int> PartitionAsOnnxRuntime(PlanState& state, std::string_view argument);

}  // namespace seamline
