// Turning the side tables about ops into a Plan about the source's layers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/support/result.h"
#include "passes/partition/partition.h"
#include "passes/partition/scenarios.h"
#include "passes/plan/plan.h"
#include "passes/plan_state.h"

namespace seamline {

// Needs partition-graph.
Result<Plan> BuildPlan(PlanState& state);

// From the segments and the ops: their shares of the cost, and the counts and estimates in Totals.
void SumTotals(Plan& plan);

// Which op of the module speaks for each op of the plan, and back.
struct LayerIndex {
  int32_t Of(const Module& module, OpId op) const { return position[module[op].origins.front()]; }

  IdMap<LayerId, int32_t> position;  // in Plan::ops, or kNoIndex
  std::vector<OpId> speaker;         // by position: its costliest op; invalid if it is folded away
};

// Fills in each op's why, blame and cause, the ranked causes, and those of the segments.
void AddCauses(PlanState& state, const LayerIndex& index, Plan& plan);
// Once other plans' causes were appended: makes one of those that are alike, and ranks them again.
void MergeCauses(Plan& plan);

// Fills in the tensors, each op's inputs and outputs, and the switches. Needs the causes.
void AddFlow(PlanState& state, const LayerIndex& index, Plan& plan);
// The switches and the bytes that they move, from the plan's own segments and tensors, for a plan
// that no one PlanState made. They have no times.
void FindSwitches(Plan& plan);

// The next two come in halves. The first needs much scratch space and no plan, so it runs before
// the plan's ops take their room.

struct Timing {
  std::optional<Timeline> timeline;
  std::optional<double> runtime_ms;  // Totals::runtime_latency_ms
  std::vector<UnitsTrial> trials;
};
// `own_ms` is Review::ms.
Timing TimePlacements(PlanState& state, const IdMap<OpId, std::optional<double>>& own_ms);
// Returns the time to enter each segment, or nothing if the target does not say.
std::vector<double> AddLatency(PlanState& state, const LayerIndex& index,
                               const IdMap<OpId, std::optional<double>>& own_ms, Timing timing,
                               Plan& plan);

struct Uncertainty {
  std::vector<Doubt> doubts;  // none are kept if every op is sure
  Departures departures;
};
// Null if the plan is to have no confidence.
std::optional<Uncertainty> WeighDoubts(PlanState& state);
// How sure each op and the plan are, and the rivals.
void AddConfidence(PlanState& state, const LayerIndex& index, const Uncertainty& uncertainty,
                   Plan& plan);

}  // namespace seamline
