// The ways to pick a backend for each op. All need annotate-target.
#pragma once

#include <optional>
#include <vector>

#include "passes/plan_state.h"
#include "passes/units.h"

namespace seamline {

// A placement, and the order of execution that it is meant for.
struct Choice {
  Placement placement;
  Ordering ordering = Ordering::kFewestSegments;
  IdMap<OpId, Contest> contests;
};

// What the target's own runtime will do.
Choice ChooseAsRuntime(PlanState& state, const std::vector<BlockUnits>& blocks);
// `device` wherever it is supported, else the host.
Choice ChooseGreedily(PlanState& state, const std::vector<BlockUnits>& blocks, Device device);
// The least op time plus transfers with `first` and `second`, exactly, by a minimum cut. A transfer
// costs `extra_transfer_ms` more than the target says. Units that neither supports count as being
// on `first`.
Choice ChooseByCut(PlanState& state, const std::vector<BlockUnits>& blocks, Device first,
                   Device second, double extra_transfer_ms);
// The least rough latency among the cuts, the greedy choice and the runtime's.
Choice ChooseFastest(PlanState& state, const std::vector<BlockUnits>& blocks);

// Rough real time: ops by their rooflines, a launch per segment, and one transfer per tensor and
// receiving device, with a block's inputs and results on the host. Null if no op has a cost.
std::optional<double> RoughLatency(PlanState& state, const std::vector<Run>& segments);

}  // namespace seamline
