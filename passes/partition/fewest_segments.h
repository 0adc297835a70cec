// The order of execution with the fewest accelerator segments, and few tensors between them.
//
// Groups get levels that never fall along an edge: even ones off the accelerator, odd ones on it.
// Running level by level makes each odd level one segment.
//
//   S ─> U ─> S ─> S       two runs of S on one path can never share a segment, so the path with
//   1    2    3    3       the most runs is a lower bound; the earliest levels reach it
//
// Most groups could take several levels without raising that count. A bounded local search uses
// this freedom to cut the tensors that enter and leave segments. All of it takes linear time.
#pragma once

#include <cstdint>
#include <vector>

#include "passes/partition/op_groups.h"

namespace seamline {

std::vector<uint32_t> AssignLevels(const GroupGraph& graph, const std::vector<bool>& accelerated);

}  // namespace seamline
