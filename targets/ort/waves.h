// How ONNX Runtime groups the ops that a provider accepts.
//
// It sorts the graph in waves. A wave takes every op that is ready, except a refused op that reads
// from the wave's own accepted ops: that one opens the next wave. The accepted ops of a wave form
// one partition, connected or not, which runs after the wave's refused ops.
//
//   A ─> b ─> C          wave 0: A, D      wave 1: b, C      (capitals are accepted)
//   D ────────^
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "ir/module.h"
#include "passes/target/target.h"

namespace seamline::ort {

struct Wave {
  std::vector<OpId> refused;  // each list is in an order that can run
  std::vector<OpId> accepted;
};

// An atomic composite moves as a whole, and is accepted only if all its ops are.
std::vector<Wave> SortInWaves(const Graph& graph, BlockId block,
                              llvm::function_ref<bool(OpId)> accepts);

}  // namespace seamline::ort
