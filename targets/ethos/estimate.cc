#include "targets/ethos/estimate.h"

#include <algorithm>
#include <cmath>

#include "targets/ethos/lower.h"
#include "targets/ethos/model/simulate.h"
#include "targets/ethos/order.h"

namespace seamline::ethos {

ModelEstimate EstimateModel(const Flow& flow, const Hardware& hardware, WeightProfiles& profiles) {
  const Module& module = flow.module();
  ModelEstimate total = {.ops = IdMap<OpId, OpEstimate>(module.num_ops())};
  for (const FunctionId function : module.functions()) {
    const Program program =
        Lower(flow, Sequence(flow, module[function].body).ops, hardware.npu, profiles);
    const ProgramCost cost = Simulate(hardware, program);
    for (size_t i = 0; i < program.commands.size(); ++i) {
      if (program.commands[i].unit == Unit::kHost) continue;
      const CommandCost& command = cost.commands[i];
      OpEstimate& op = total.ops[OpId(program.commands[i].op)];
      op.cycles += std::round(command.cycles);
      op.npu_cycles += std::round(command.npu_cycles);
      op.sram_cycles += std::round(command.sram_cycles);
      op.external_cycles += std::round(command.external_cycles);
      op.macs += command.macs;
      op.sram_bytes = std::max(op.sram_bytes, command.sram_bytes);
      op.weight_bytes += command.weight_bytes;
      ++op.commands;
      total.cycles += std::round(command.cycles);
      total.macs += command.macs;
    }
    // Subgraphs run one at a time and share their arenas.
    total.sram_bytes = std::max(total.sram_bytes, cost.sram_bytes);
    total.dram_bytes = std::max(total.dram_bytes, cost.external_arena_bytes);
    total.constant_bytes += cost.constant_bytes;
  }
  (hardware.external.kind == Memory::Kind::kDram ? total.dram_bytes : total.flash_bytes) +=
      total.constant_bytes;
  return total;
}

double Milliseconds(const Hardware& hardware, double cycles) {
  return 1e3 * cycles / hardware.clock_hz;
}

double MacUse(const Hardware& hardware, double macs, double cycles) {
  return cycles > 0 ? macs / (cycles * static_cast<double>(hardware.npu.macs)) : 0;
}

}  // namespace seamline::ethos
