// The passes that take a model to a partition, one file each. They change no op, only the state's
// side tables, and each returns the number of things it found or made.
#pragma once

#include <optional>
#include <vector>

#include "ir/support/result.h"
#include "passes/partition/op_groups.h"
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

// Gives the state the times that rules state. A part of annotate-target.
Status ApplyStatedCosts(PlanState& state);

// The target's backends, as its rules name them.
std::vector<Place> PlacesOf(const TargetInfo& info);

// What Schedule would make of any placement.
std::vector<Run> ScheduleRuns(PlanState& state, const Placement& placement, Ordering ordering);

// The ways to pick a backend for each op follow. All need annotate-target.

// A placement, and the order of execution that it is meant for.
struct Choice {
  Placement placement;
  Ordering ordering = Ordering::kFewestSegments;
  IdMap<OpId, Contest> contests;
};

// What the target's own runtime will do.
Choice ChooseAsRuntime(PlanState& state);
// `device` wherever it is supported, else the host.
Choice ChooseGreedily(PlanState& state, Device device);
// The least op time plus transfers with `first` and `second`, exactly, by a minimum cut. A transfer
// costs `extra_transfer_ms` more than the target says. Groups that neither supports count as being
// on `first`.
Choice ChooseByCut(PlanState& state, Device first, Device second, double extra_transfer_ms);
// The least rough latency among the cuts, the greedy choice and the runtime's.
Choice ChooseFastest(PlanState& state);

// Real time, by Target::Time or else thus: each op's own, a launch per segment, and one transfer
// per tensor and receiving device, with a block's inputs and results on the host. Null if no op has
// a cost.
std::optional<Timeline> TimeSegments(PlanState& state, const std::vector<Run>& segments);
// Its total.
std::optional<double> RoughLatency(PlanState& state, const std::vector<Run>& segments);
// Stretches the range of `own` to take in the time of `other`, a placement that may be the real
// one.
void CoverPlacement(PlanState& state, const Placement& other, Timeline& own);

// The time under one choice of compute units.
struct UnitsTrial {
  UnitsLatency time;
  bool is_unchanged = false;  // the placement is the plan's own, and so `time` has only a name
};
// Of the choices that the plan's own includes, that one first.
std::vector<UnitsTrial> TryOtherUnits(PlanState& state);
// For Totals::alternatives. `own` is the time of the state's own segments.
std::vector<UnitsLatency> CompareUnits(const std::vector<UnitsTrial>& trials, const Timeline& own);
// Puts the fastest first, and marks those that may be. One choice alone is no comparison, and goes.
void RankUnits(std::vector<UnitsLatency>& times);

}  // namespace seamline
