// The real time of a schedule, for any target.
#include <algorithm>
#include <utility>

#include "ir/dependencies.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

// A target's own timeline knows nothing of the times that rules state. One that is stated for an op
// replaces the op's. What a composite saves comes off its members, which may have fused already.
void HonourStatedTimes(PlanState& state, const std::vector<Run>& segments, Timeline& timeline) {
  const Module& module = state.module();
  IdMap<OpId, bool> only_saves(module.num_ops());
  for (const CompositeMatch& composite : state.composites) {
    for (const OpId op : composite.ops) only_saves[op] = !composite.ms && composite.saves_ms;
  }
  const double before = timeline.total_ms;
  const auto set = [&](OpId op, std::optional<double> ms) {
    timeline.total_ms += ms.value_or(0) - timeline.op_ms[op].value_or(0);
    timeline.op_ms[op] = ms ? Amount<float>(static_cast<float>(*ms)) : Amount<float>();
  };
  IdMap<OpId, double> saved(module.num_ops());
  for (const Run& segment : segments) {
    for (const OpId op : segment.ops) {
      const std::optional<double> stated = state.Latency(op, segment.backend);
      const std::optional<double> own = state.target().Latency(OpView(module, op), segment.backend);
      if (stated == own) continue;
      if (only_saves[op] && stated && own && *stated < *own) {
        saved[op] = *own - *stated;
      } else {
        set(op, stated);
      }
    }
  }
  for (const CompositeMatch& composite : state.composites) {
    double saving = 0;
    double whole = 0;
    for (const OpId op : composite.ops) {
      saving += saved[op];
      whole += timeline.op_ms[op].value_or(0);
    }
    if (saving <= 0 || whole <= 0) continue;
    for (const OpId op : composite.ops) {
      if (timeline.op_ms[op]) set(op, *timeline.op_ms[op] * std::max(0.0, 1 - (saving / whole)));
    }
  }
  const double factor = timeline.total_ms / before;
  if (auto& range = timeline.range_ms) range = {range->low * factor, range->high * factor};
  if (timeline.decoding) timeline.decoding->tokens_per_second /= factor;
}

}  // namespace

std::optional<Timeline> TimeSegments(PlanState& state, const std::vector<Run>& segments) {
  const Module& module = state.module();
  const Target& target = state.target();
  std::vector<TimedSegment> timed;
  timed.reserve(segments.size());
  for (const Run& segment : segments) timed.push_back({segment.backend, segment.ops});
  if (std::optional<Timeline> own = target.Time(state.graph(), timed)) {
    if (state.has_stated_times()) HonourStatedTimes(state, segments, *own);
    return own;
  }

  const Device host = state.DeviceOf(0);
  IdMap<ValueId, DeviceSet> present(module.num_values());  // empty: only on the host
  const auto bring = [&](ValueId value, Device device) {
    if (present[value].empty()) present[value].insert(host);
    if (present[value].contains(device) || !IsMoved(module, value)) return 0.0;
    present[value].insert(device);
    return target.TransferLatency(module[value].type.bytes().value_or(0));
  };

  Timeline timeline{.op_ms = IdMap<OpId, Amount<float>>(module.num_ops())};
  bool costed = false;
  for (const Run& segment : segments) {
    const Backend& backend = state.info().backends[segment.backend];
    double& entry = timeline.entry_ms.emplace_back(backend.roofline.launch_ms);
    for (const OpId op : segment.ops) {
      if (const std::optional<double> ms = state.Latency(op, segment.backend)) {
        costed = true;
        timeline.op_ms[op] = static_cast<float>(*ms);
        timeline.total_ms += *ms;
      }
      for (const ValueId value : ValuesRead(module, op)) entry += bring(value, backend.device);
      for (const ValueId value : module[op].results) {
        present[value].insert(backend.device);
        if (state.graph().uses.is_returned(value)) timeline.call_ms += bring(value, host);
      }
    }
    timeline.total_ms += entry;
  }
  timeline.total_ms += timeline.call_ms;
  return costed ? std::optional(std::move(timeline)) : std::nullopt;
}

std::optional<double> RoughLatency(PlanState& state, const std::vector<Run>& segments) {
  const std::optional<Timeline> timeline = TimeSegments(state, segments);
  return timeline ? std::optional(timeline->total_ms) : std::nullopt;
}

void CoverPlacement(PlanState& state, const Placement& other, Timeline& own) {
  const std::optional<double> ms = RoughLatency(state, ScheduleRuns(state, other, state.ordering));
  if (!ms || !own.range_ms) return;
  own.range_ms = {std::min(own.range_ms->low, *ms), std::max(own.range_ms->high, *ms)};
}

}  // namespace seamline
