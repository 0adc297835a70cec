// Two plans, usually of two exports of one network: what got better and what got worse.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/analyses/align_plans.h"
#include "passes/analyses/interface_changes.h"
#include "passes/analyses/pace.h"
#include "passes/plan/plan.h"

namespace seamline {

// Whether the op runs, and not on the accelerator.
bool FallsBack(const Plan& plan, const PlanOp& op);

// The accelerator's share of a plan, 0 to 1.
struct Offload {
  double share = 0;
  bool by_arithmetic = false;  // not by cost, since an op that falls back has none
};
// Unlike Plan::OffloadedCost it never leaves a fallback out, and is null if it would have to.
std::optional<Offload> MeasureOffload(const Plan& plan);

// A baseline keeps the share, but not the costs that it was measured from.
struct MeasuredPlan {
  Plan plan;
  std::optional<Offload> offload;
};
MeasuredPlan Measured(Plan plan);

// That the op is on the accelerator, or off it, as predicted. A refusal stands however close the
// choice among the other devices is.
Confidence SideConfidence(const Plan& plan, const PlanOp& op);

// Ops that fall back in one plan and not in the other, for one reason. Positions are in the plan in
// which they fall back.
struct FallbackChange {
  int32_t cause = kNoIndex;  // in Plan::causes
  bool tie = false;          // either device costs the same, so the runtime may pick either
  std::vector<int32_t> ops;
  std::vector<int32_t> stranded;  // those that go with them
  double cost = 0;                // the share of all these
  double latency_ms = 0;          // of all these, and of the switches next to them
};

// Every fallback of the plan, as if each were new.
std::vector<FallbackChange> AllFallbacks(const Plan& plan);

// All the ops of `changes`, stranded or not, in source order.
std::vector<int32_t> OpsOf(const std::vector<FallbackChange>& changes);

// A planned input or output that was added, removed or changed; an absent side is kNoIndex.
struct PortChange {
  bool is_input = true;
  int32_t before = kNoIndex;  // in Plan::tensors
  int32_t after = kNoIndex;
};

struct Comparison {
  // The same ops on the same devices, with the same shapes, interface, blockers and hazards.
  bool unchanged() const;

  Plan before;
  Plan after;
  std::optional<Offload> before_offload;
  std::optional<Offload> after_offload;
  Pairing pairing;
  std::vector<FallbackChange> introduced;  // the most time first; ties last
  std::vector<FallbackChange> fixed;
  std::vector<int32_t> added;    // in `after`, as are the next two
  std::vector<int32_t> moved;    // between two devices, neither of them the accelerator
  std::vector<int32_t> retyped;  // a tensor of theirs has another shape or element type
  std::vector<int32_t> removed;  // in `before`
  std::vector<PortChange> ports;
  std::vector<InterfaceChange> interface;  // empty unless `after` states its own
  // In the findings of `after` and of `before`: hazards whose rule the other has on fewer ops.
  std::vector<int32_t> new_hazards;
  std::vector<int32_t> fixed_hazards;
  std::optional<Pace> pace;
  std::vector<std::string> notes;
};

Comparison ComparePlans(MeasuredPlan before, MeasuredPlan after);
Comparison ComparePlans(Plan before, Plan after);

// Whether both plans state a version of the rules, and not the same one.
bool RulesDiffer(const Plan& before, const Plan& after);

// The blockers of `plan`, as positions in Plan::findings, whose rule does not block `other`.
std::vector<int32_t> BlockersOnlyIn(const Plan& plan, const Plan& other);

}  // namespace seamline
