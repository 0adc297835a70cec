// The passes that take a model to a partition, one file each. They change no op, only the state's
// side tables, and each returns the number of things it found or made.
#pragma once

#include <vector>

#include "ir/result.h"
#include "passes/plan_state.h"

namespace seamline {

// Groups the ops that the rules' composites match.
Result<int> MergeComposite(PlanState& state);
// Gives each op its set of backends, and a reason for each device that refuses it.
Result<int> AnnotateTarget(PlanState& state);
// Picks one backend for each op, by the strategy.
Result<int> PlaceOps(PlanState& state);
// Fixes the order of execution, and so the segments.
Result<int> Schedule(PlanState& state);
// Has partition-graph make one region of each segment.
Result<int> MergeRegions(PlanState& state);
// Numbers the regions, and checks that they are acyclic.
Result<int> PartitionGraph(PlanState& state);

// The target's backends, as its rules name them.
std::vector<Place> PlacesOf(const TargetInfo& info);

// What Schedule would make of any placement.
std::vector<Run> ScheduleRuns(PlanState& state, const Placement& placement, Ordering ordering);

}  // namespace seamline
