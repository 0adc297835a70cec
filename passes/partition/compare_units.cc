// The latency of a model under each choice of compute units. Support, estimates and the ops' work
// are those of the plan in hand, so a choice costs one more placement and one more timeline.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/partition/partition.h"
#include "passes/partition/shortest_path.h"

namespace seamline {
namespace {

// Whether the rules accept `op` on `backend`, and the target has refused it all the same. Off the
// accelerator that is a fallback after the accelerator's compiler has failed, so it does not hold
// under units without the accelerator.
bool IsWithdrawn(const PlanState& state, OpId op, BackendId backend) {
  if (state.IsAccelerator(backend) || state.support[op].backends.contains(backend)) return false;
  const RuleInfo* rule = state.support.RuleOf(op, backend);
  return rule != nullptr && rule->kind == RuleKind::kSupport;
}

class UnitsPlacer {
 public:
  explicit UnitsPlacer(PlanState& state) : state_(state) {}

  // What the runtime does if it has only those devices. The host takes what they all refuse.
  Placement Place(const ComputeUnits& units) {
    BackendSet allowed;
    for (BackendId backend = 0; backend < state_.info().backends.size(); ++backend) {
      if (llvm::is_contained(units.devices, state_.DeviceOf(backend))) allowed.insert(backend);
    }
    return state_.info().placing == Placing::kShortestPath ? ByPath(allowed)
                                                           : Greedily(allowed, units.accelerator);
  }

 private:
  Placement ByPath(BackendSet allowed) {
    if (blocks_.empty()) {
      blocks_ = FindGroups(state_);
      stretches_ = FindStretches(state_, blocks_);
    }
    const bool lacks_accelerator =
        state_.BackendOn(state_.info().accelerator, allowed) == kNoBackend;
    Placement placement = state_.placement;
    for (const Stretch& stretch : stretches_) {
      Chain chain = stretch.chain;
      // Taking away backends that the shortest path avoids leaves it the shortest.
      bool may_change = false;
      for (size_t step = 0; step < chain.size(); ++step) {
        may_change |= !allowed.contains(placement[stretch.ops(step)[0]]);
        bool is_taken = false;
        for (BackendId backend = 0; backend < state_.info().backends.size(); ++backend) {
          if (!allowed.contains(backend)) {
            chain.cost(step, backend) = Chain::kRefused;
          } else if (lacks_accelerator && IsWithdrawn(state_, stretch.ops(step)[0], backend)) {
            chain.cost(step, backend) = GroupEstimate(state_, stretch.ops(step), backend);
            may_change = true;
          }
          is_taken |= chain.cost(step, backend) != Chain::kRefused;
        }
        if (!is_taken) chain.cost(step, 0) = GroupEstimate(state_, stretch.ops(step), 0);
      }
      if (!may_change) continue;
      const Chain::Path path = chain.Shortest();
      for (size_t step = 0; step < chain.size(); ++step) {
        for (const OpId op : stretch.ops(step)) placement[op] = path.backends[step];
      }
    }
    return placement;
  }

  Placement Greedily(BackendSet allowed, Device accelerator) {
    Placement placement = state_.placement;
    for (const OpId op : state_.graph().ops) {
      if (placement[op] == kNoBackend) continue;
      BackendId chosen = state_.BackendOn(accelerator, state_.support[op].backends);
      const auto fits = [&] { return chosen != kNoBackend && allowed.contains(chosen); };
      for (BackendId next = 0; !fits() && next < state_.info().backends.size(); ++next) {
        chosen = state_.BackendOn(state_.DeviceOf(next), state_.support[op].backends);
      }
      placement[op] = fits() ? chosen : 0;
    }
    return placement;
  }

  PlanState& state_;
  std::vector<BlockGroups> blocks_;
  std::vector<Stretch> stretches_;
};

// Two times of one model on one chip share most of their error, so they are told apart by much less
// than their range: by its fourth root, which is the root of the way to either end.
double TooCloseFactor(const std::optional<TimeRange>& range) {
  constexpr double kUncalibrated = 1.1;
  return range && range->low > 0 ? std::pow(range->high / range->low, 0.25) : kUncalibrated;
}

}  // namespace

std::vector<UnitsLatency> CompareUnits(PlanState& state, const Timeline& own) {
  const TargetInfo& info = state.info();
  const auto chosen = std::ranges::find(info.unit_choices, info.units, &ComputeUnits::name);
  if (chosen == info.unit_choices.end()) return {};
  std::vector<UnitsLatency> times = {{chosen->name, own.total_ms, own.range_ms}};
  UnitsPlacer placer(state);
  for (const ComputeUnits& units : info.unit_choices) {
    const auto is_at_hand = [&](Device device) {
      return llvm::is_contained(chosen->devices, device);
    };
    if (&units == &*chosen || !llvm::all_of(units.devices, is_at_hand)) continue;
    const Placement placement = placer.Place(units);
    const auto stays = [&](OpId op) { return placement[op] == state.placement[op]; };
    if (llvm::all_of(state.graph().ops, stays)) {
      times.push_back({units.name, own.total_ms, own.range_ms});
    } else if (const std::optional<Timeline> timeline =
                   TimeSegments(state, ScheduleRuns(state, placement, state.ordering))) {
      times.push_back({units.name, timeline->total_ms, timeline->range_ms});
    }
  }
  RankUnits(times);
  return times;
}

void RankUnits(std::vector<UnitsLatency>& times) {
  if (times.size() < 2) return times.clear();
  std::ranges::stable_sort(times, {}, &UnitsLatency::ms);
  const double close = times.front().ms * TooCloseFactor(times.front().range_ms);
  for (UnitsLatency& time : times) time.may_be_fastest = time.ms <= close;
}

}  // namespace seamline
