#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "passes/plan/blame.h"
#include "passes/plan/build_plan.h"
#include "passes/plan/unknown_sizes.h"

namespace seamline {
namespace {

// Each gain takes a pass over the model, so only the costliest causes get one.
constexpr size_t kMaxGains = 48;

Refusal RefusalOf(const Plan& plan, const PlanOp& op) {
  for (const Reason& reason : op.reasons) {
    if (reason.device == plan.accelerator) return reason.refusal;
  }
  return {.rule = "compute_units",
          .message = fmt::format("the compute units exclude the {}", DeviceLabel(plan.accelerator)),
          .evidence = Evidence::kDocumented};
}

std::string TimeText(double ms) {
  if (ms > 0 && ms < 1e-7) return "<0.0001 µs";
  if (ms > 0 && ms < 1e-3) return fmt::format("{:.3g} µs", ms * 1000);
  return ms < 999.5 ? fmt::format("{:.3g} ms", ms) : fmt::format("{:.0f} ms", ms);
}

void DescribeCheaper(const Plan& plan, Cause& cause) {
  const Device device = *plan.ops[cause.ops.front()].device;
  double there = 0;
  double on_accelerator = 0;
  for (const int32_t index : cause.ops) {
    const PlanOp& op = plan.ops[index];
    there += op.ms.value_or(0);
    on_accelerator += std::max(0.0F, op.EstimateOn(plan.accelerator));
  }
  Refusal& about = cause.refusal;
  about.rule = fmt::format("cheaper_on_{}", DeviceName(device));
  about.found = TimeText(there);
  about.limit = TimeText(on_accelerator);
  about.message =
      fmt::format("{}: {} on the {}, {} on the {}",
                  there < on_accelerator * (1 - 1e-6) ? "estimated cheaper" : "not worth a switch",
                  about.found, DeviceLabel(device), about.limit, DeviceLabel(plan.accelerator));
}

// One cause per rule, or per message where a rule has no value to report, as when it lists op
// types.
std::pair<std::string, std::string> KeyOf(const Refusal& refusal) {
  return {refusal.rule, refusal.found.empty() ? refusal.message : ""};
}

void GroupOps(PlanState& state, const LayerIndex& index, const Blame& blame, Plan& plan) {
  std::map<std::pair<std::string, std::string>, int32_t> by_key;
  const auto cause_of = [&](Why why, Refusal refusal) {
    const auto [entry, added] = by_key.try_emplace(KeyOf(refusal), plan.causes.size());
    if (added) plan.causes.push_back({why, std::move(refusal)});
    return entry->second;
  };
  // Ops share their lists of reasons, so most need no look at the words.
  std::map<const Reason*, int32_t> by_reasons;
  std::map<Device, int32_t> by_device;
  const auto join = [&](int32_t position, auto& known, auto key, auto refusal) {
    PlanOp& op = plan.ops[position];
    const auto [entry, added] = known.try_emplace(key);
    if (added) entry->second = cause_of(op.why, refusal());
    op.cause = entry->second;
    plan.causes[op.cause].ops.push_back(position);
  };
  const auto count = static_cast<int32_t>(plan.ops.size());
  for (int32_t i = 0; i < count; ++i) {
    PlanOp& op = plan.ops[i];
    if (!op.device) continue;
    op.why = *op.device == plan.accelerator ? Why::kOffloaded : Why::kCheaperElsewhere;
    if (op.why == Why::kOffloaded || op.supported.contains(plan.accelerator)) continue;
    op.why = state.support[index.speaker[i]].boundary ? Why::kBoundary : Why::kUnsupported;
    if (op.why == Why::kUnsupported)
      join(i, by_reasons, op.reasons.begin(), [&] { return RefusalOf(plan, op); });
  }
  for (int32_t i = 0; i < count; ++i) {
    PlanOp& op = plan.ops[i];
    if (op.why != Why::kCheaperElsewhere) continue;
    const OpId culprit = blame.Culprit(index.speaker[i]);
    const int32_t blamed = culprit.valid() ? index.Of(state.module(), culprit) : kNoIndex;
    if (blamed == kNoIndex || plan.ops[blamed].why != Why::kUnsupported) {
      join(i, by_device, *op.device,
           [&] { return Refusal{.message = std::string(DeviceName(*op.device))}; });
      continue;
    }
    op.why = Why::kStranded;
    op.blame = blamed;
    op.cause = plan.ops[blamed].cause;
    plan.causes[op.cause].stranded.push_back(i);
  }
}

// The module's ops that each cause refuses.
std::vector<std::vector<OpId>> RefusedOps(PlanState& state, const LayerIndex& index,
                                          const Plan& plan) {
  std::vector<std::vector<OpId>> members(plan.causes.size());
  for (const OpId op : state.graph().ops) {
    const PlanOp& layer = plan.ops[index.Of(state.module(), op)];
    if (layer.why == Why::kUnsupported) members[layer.cause].push_back(op);
  }
  return members;
}

// Returns whether the ops' costs say enough to add them up.
bool AddUpCosts(Plan& plan) {
  const bool has_costs = !MostSizesAreUnknown(plan);
  for (Cause& cause : plan.causes) cause.cost = 0;
  for (const PlanOp& op : plan.ops) {
    if (has_costs && op.cause != kNoIndex) plan.causes[op.cause].cost += op.cost.value_or(0);
  }
  return has_costs;
}

void Weigh(const std::vector<std::vector<OpId>>& members, size_t gains, Blame& blame, Plan& plan) {
  const bool has_costs = AddUpCosts(plan);
  std::vector<size_t> costliest(plan.causes.size());
  std::iota(costliest.begin(), costliest.end(), 0);
  std::ranges::stable_sort(costliest, {}, [&](size_t i) { return -plan.causes[i].cost; });
  for (size_t rank = 0; rank < costliest.size(); ++rank) {
    Cause& cause = plan.causes[costliest[rank]];
    if (cause.why == Why::kCheaperElsewhere) {
      DescribeCheaper(plan, cause);
    } else if (has_costs && rank < gains) {
      cause.gain_ms = blame.Gain(members[costliest[rank]]);
    }
  }
}

void Renumber(const std::vector<int32_t>& number_of, Plan& plan) {
  for (PlanOp& op : plan.ops) {
    if (op.cause != kNoIndex) op.cause = number_of[op.cause];
  }
  for (Cause& cause : plan.causes) {
    for (int32_t& companion : cause.companions) companion = number_of[companion];
  }
}

// What cuts a program between its delegates comes first: no time says what that costs.
void Rank(Plan& plan) {
  std::vector<int32_t> order(plan.causes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t i) {
    const Cause& cause = plan.causes[i];
    const bool cuts =
        plan.delegates && plan.segments[plan.ops[cause.ops.front()].segment].partition == kNoIndex;
    return std::tuple(cuts, cause.why == Why::kUnsupported, cause.gain_ms.value_or(0), cause.cost,
                      cause.ops.size());
  });
  std::vector<int32_t> rank_of(order.size());
  std::vector<Cause> ranked;
  for (const int32_t old : order) {
    rank_of[old] = static_cast<int32_t>(ranked.size());
    ranked.push_back(std::move(plan.causes[old]));
  }
  plan.causes = std::move(ranked);
  Renumber(rank_of, plan);
}

// A segment stays until all its causes are gone, so each alone may win next to nothing.
void WeighTogether(const std::vector<std::vector<OpId>>& members, Blame& blame, Plan& plan) {
  constexpr size_t kMaxJointGains = 8;
  constexpr double kWorthMentioning = 1.5;
  for (size_t i = 0; i < std::min(plan.causes.size(), kMaxJointGains); ++i) {
    Cause& cause = plan.causes[i];
    if (!cause.gain_ms) continue;
    std::set<int32_t> segments;
    for (const int32_t op : cause.ops) segments.insert(plan.ops[op].segment);
    std::set<int32_t> together;
    for (const int32_t segment : segments) {
      for (const int32_t op : plan.segments[segment].ops) {
        if (plan.ops[op].why == Why::kUnsupported) together.insert(plan.ops[op].cause);
      }
    }
    if (together.size() < 2) continue;
    std::vector<OpId> ops;
    for (const int32_t other : together)
      ops.insert(ops.end(), members[other].begin(), members[other].end());
    const std::optional<double> gain = blame.Gain(ops);
    if (gain.value_or(0) <= kWorthMentioning * *cause.gain_ms) continue;
    together.erase(static_cast<int32_t>(i));
    cause.joint_gain_ms = gain;
    cause.companions.assign(together.begin(), together.end());
  }
}

// A segment's own refused ops explain it best; of those, the highest ranked.
void ExplainSegments(Plan& plan) {
  for (Segment& segment : plan.segments) {
    if (segment.device == plan.accelerator) continue;
    segment.unsupported = 0;
    std::optional<std::pair<bool, int32_t>> best;
    for (const int32_t position : segment.ops) {
      const PlanOp& op = plan.ops[position];
      if (op.why == Why::kUnsupported) ++segment.unsupported;
      const std::pair key(op.why != Why::kUnsupported, op.cause);
      if (op.cause != kNoIndex && (!best || key < *best)) best = key;
    }
    if (best) segment.cause = best->second;
  }
}

}  // namespace

void MergeCauses(Plan& plan) {
  std::map<std::pair<std::string, std::string>, int32_t> by_key;
  std::vector<int32_t> number_of;
  for (Cause& cause : std::exchange(plan.causes, {})) {
    const auto [entry, added] = by_key.try_emplace(KeyOf(cause.refusal), plan.causes.size());
    number_of.push_back(entry->second);
    if (added) {
      plan.causes.push_back(std::move(cause));
      continue;
    }
    Cause& sum = plan.causes[entry->second];
    sum.ops.insert(sum.ops.end(), cause.ops.begin(), cause.ops.end());
    sum.stranded.insert(sum.stranded.end(), cause.stranded.begin(), cause.stranded.end());
    if (cause.gain_ms) sum.gain_ms = sum.gain_ms.value_or(0) + *cause.gain_ms;
    sum.joint_gain_ms.reset();
    sum.companions.clear();
  }
  Renumber(number_of, plan);
  AddUpCosts(plan);
  for (Cause& cause : plan.causes) {
    if (cause.why == Why::kCheaperElsewhere) DescribeCheaper(plan, cause);
  }
  Rank(plan);
  ExplainSegments(plan);
}

void AddCauses(PlanState& state, const LayerIndex& index, Plan& plan) {
  Blame blame(state);
  GroupOps(state, index, blame, plan);
  Weigh(RefusedOps(state, index, plan), state.options().is_trial ? 0 : kMaxGains, blame, plan);
  Rank(plan);
  WeighTogether(RefusedOps(state, index, plan), blame, plan);
  ExplainSegments(plan);
}

}  // namespace seamline
