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
    const bool lacks_accelerator =
        state_.BackendOn(state_.info().accelerator, allowed) == kNoBackend;
    const size_t width = state_.info().backends.size();
    Placement placement = state_.placement;
    for (const Stretch& stretch : FindStretches(state_)) {
      const Chain& chain = stretch.chain;
      Chain::Allowed left = chain.allowed();
      // Taking away backends that the shortest path avoids leaves it the shortest.
      bool may_change = false;
      for (size_t step = 0; step < chain.size(); ++step) {
        const OpId op = stretch.ops(step)[0];
        may_change |= !allowed.contains(placement[op]);
        for (BackendId backend = 0; backend < width; ++backend) {
          if (!allowed.contains(backend)) {
            left[step].erase(backend);
          } else if (lacks_accelerator && !left[step].contains(backend) &&
                     IsWithdrawn(state_, op, backend)) {
            left[step].insert(backend);
            may_change = true;
          }
        }
        if (left[step].empty()) left[step].insert(0);
      }
      if (!may_change) continue;
      const Chain::Path path = chain.Shortest(left);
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
};

// Two times of one model on one chip share most of their error, so they are told apart by much less
// than their range: by its fourth root, which is the root of the way to either end.
double TooCloseFactor(const std::optional<TimeRange>& range) {
  constexpr double kUncalibrated = 1.1;
  return range && range->low > 0 ? std::pow(range->high / range->low, 0.25) : kUncalibrated;
}

}  // namespace

std::vector<UnitsTrial> TryOtherUnits(PlanState& state) {
  const TargetInfo& info = state.info();
  const auto chosen = std::ranges::find(info.unit_choices, info.units, &ComputeUnits::name);
  if (chosen == info.unit_choices.end()) return {};
  std::vector<UnitsTrial> trials = {{{chosen->name}, /*is_unchanged=*/true}};
  UnitsPlacer placer(state);
  for (const ComputeUnits& units : info.unit_choices) {
    const auto is_at_hand = [&](Device device) {
      return llvm::is_contained(chosen->devices, device);
    };
    if (&units == &*chosen || !llvm::all_of(units.devices, is_at_hand)) continue;
    const Placement placement = placer.Place(units);
    const auto stays = [&](OpId op) { return placement[op] == state.placement[op]; };
    if (llvm::all_of(state.graph().ops, stays)) {
      trials.push_back({{units.name}, /*is_unchanged=*/true});
    } else if (const std::optional<Timeline> timeline =
                   TimeSegments(state, ScheduleRuns(state, placement, state.ordering))) {
      trials.push_back({{units.name, timeline->total_ms, timeline->range_ms}});
    }
  }
  return trials;
}

std::vector<UnitsLatency> CompareUnits(const std::vector<UnitsTrial>& trials, const Timeline& own) {
  std::vector<UnitsLatency> times;
  times.reserve(trials.size());
  for (const auto& [time, is_unchanged] : trials) {
    times.push_back(is_unchanged ? UnitsLatency{time.units, own.total_ms, own.range_ms} : time);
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
