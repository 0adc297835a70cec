#include "ir/dependencies.h"
#include "passes/partition/partition.h"

namespace seamline {

std::optional<Timeline> TimeSegments(PlanState& state, const std::vector<Run>& segments) {
  const Module& module = state.module();
  const Target& target = state.target();
  std::vector<TimedSegment> timed;
  timed.reserve(segments.size());
  for (const Run& segment : segments) timed.push_back({segment.backend, segment.ops});
  if (std::optional<Timeline> own = target.Time(state.graph(), timed)) return own;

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

}  // namespace seamline
