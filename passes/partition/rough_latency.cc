#include "ir/dependencies.h"
#include "passes/partition/partition.h"

namespace seamline {

std::optional<double> RoughLatency(PlanState& state, const std::vector<Run>& segments) {
  const Module& module = state.module();
  const Target& target = state.target();
  const Device host = state.DeviceOf(0);
  IdMap<ValueId, DeviceSet> present(module.num_values());  // empty: only on the host
  double ms = 0;
  const auto bring = [&](ValueId value, Device device) {
    if (present[value].empty()) present[value].insert(host);
    if (present[value].contains(device) || !IsMoved(module, value)) return;
    present[value].insert(device);
    ms += target.TransferLatency(module[value].type.bytes().value_or(0));
  };

  bool costed = false;
  for (const Run& segment : segments) {
    const Backend& backend = state.info().backends[segment.backend];
    ms += backend.roofline.launch_ms;
    for (const OpId op : segment.ops) {
      const std::optional<double> latency = state.Latency(op, segment.backend);
      costed |= latency.has_value();
      ms += latency.value_or(0);
      for (const ValueId value : ValuesRead(module, op)) bring(value, backend.device);
      for (const ValueId value : module[op].results) {
        present[value].insert(backend.device);
        if (state.graph().uses.is_returned(value)) bring(value, host);
      }
    }
  }
  return costed ? std::optional(ms) : std::nullopt;
}

}  // namespace seamline
