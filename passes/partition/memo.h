// What placing, blaming and timing all start from. Each part is worked out once for a plan.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "passes/partition/op_groups.h"
#include "passes/partition/shortest_path.h"
#include "passes/plan_state.h"

namespace seamline {

struct PartitionMemo {
  static PartitionMemo& Of(PlanState& state) {
    if (state.memo == nullptr) state.memo = std::make_shared<PartitionMemo>();
    return *state.memo;
  }

  std::optional<std::vector<BlockGroups>> blocks;
  std::optional<std::vector<Stretch>> stretches;  // which point into `blocks`
};

}  // namespace seamline
