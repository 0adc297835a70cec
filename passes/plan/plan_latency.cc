// A plan's real times: the whole call's, and each op's, segment's and switch's part in it.
#include <algorithm>
#include <utility>

#include "passes/partition/partition.h"
#include "passes/plan/build_plan.h"

namespace seamline {
namespace {

// The range is to hold most real times, so it takes in any outcome that is likelier than a miss.
void CoverRivals(PlanState& state, const LayerIndex& index, const Plan& plan, Timeline& timeline) {
  constexpr double kLikelyEnough = 0.15;
  for (const Rival& rival : plan.rivals) {
    const BackendId there = state.BackendOn(rival.device, state.all_backends());
    if (!timeline.range_ms || rival.probability < kLikelyEnough || there == kNoBackend) continue;
    Placement placement = state.placement;
    for (const int32_t op : rival.ops) placement[index.speaker[op]] = there;
    CoverPlacement(state, placement, timeline);
  }
}

}  // namespace

Timing TimePlacements(PlanState& state, const IdMap<OpId, std::optional<double>>& own_ms) {
  const PlanOptions& options = state.options();
  Timing timing;
  // A target that times its own schedule needs no rougher figure, except to compare choices.
  if (own_ms.empty() || options.strategy != Strategy::kRuntime || state.has_stated_times()) {
    timing.timeline = TimeSegments(state, state.segments);
  }
  if (!timing.timeline) return timing;
  if (options.strategy != Strategy::kRuntime) {
    const Choice runtime = ChooseAsRuntime(state);
    timing.runtime_ms =
        RoughLatency(state, ScheduleRuns(state, runtime.placement, runtime.ordering));
  } else if (!options.is_trial && options.recorded.empty()) {
    timing.trials = TryOtherUnits(state);
  }
  return timing;
}

std::vector<double> AddLatency(PlanState& state, const LayerIndex& index,
                               const IdMap<OpId, std::optional<double>>& own_ms, Timing timing,
                               Plan& plan) {
  Totals& totals = plan.totals;
  std::optional<Timeline>& timeline = timing.timeline;
  for (size_t i = 0; i < state.segments.size(); ++i) {
    Segment& segment = plan.segments[i];
    for (const OpId id : state.segments[i].ops) {
      Amount<float> ms;
      if (timeline) {
        ms = timeline->op_ms[id];
      } else if (own_ms.covers(id) && own_ms[id]) {
        ms = static_cast<float>(*own_ms[id]);
      }
      Amount<float>& sum = plan.ops[index.Of(state.module(), id)].latency_ms;
      sum = sum && ms ? Amount<float>(*sum + *ms) : Amount<float>();
      segment.latency_ms += ms.value_or(0);
    }
    std::ranges::find(totals.devices, segment.device, &DeviceTotal::device)->latency_ms +=
        segment.latency_ms;
  }
  if (!timeline) return {};
  CoverRivals(state, index, plan, *timeline);
  totals.latency_ms = timeline->total_ms;
  totals.latency_range_ms = timeline->range_ms;
  totals.decoding = timeline->decoding;
  if (state.info().estimates_transfers && totals.ms) {
    totals.overhead_ms += timeline->total_ms - *totals.ms;
    totals.ms = timeline->total_ms;
  }
  totals.runtime_latency_ms = timing.runtime_ms;
  totals.alternatives = CompareUnits(timing.trials, *timeline);
  return {timeline->entry_ms.begin(), timeline->entry_ms.end()};
}

}  // namespace seamline
