// Planning a function whose file hands parts of it to other runtimes (ir/delegates.h).
//
// The split is a fact, and the function is planned with each delegate's graph as one op. Each graph
// is a model of its own to its runtime, so it is planned alone, and then takes that op's place.
#pragma once

#include <vector>

#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "passes/plan_state.h"

namespace seamline {

// Before the passes: makes each delegate's call a partition.
void MarkDelegates(PlanState& state);

// After BuildPlan: plans the delegates' graphs into `plan`, and gives each op its recorded source.
Status PlanDelegates(PlanState& state, Plan& plan);

// Null for an op that is in none.
const Delegate* DelegateOf(const Plan& plan, const PlanOp& op);

// The plan of a delegate's graph, and the op that stands for it in the caller.
struct DelegatePlan {
  OpId call;
  int32_t partition = kNoIndex;
  Plan plan;
};

// Replaces those ops in `plan`. `inner` is in the order of the calls.
void SplicePlans(const Module& module, std::vector<DelegatePlan> inner, Plan& plan);

}  // namespace seamline
