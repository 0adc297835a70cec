// The performance of a whole model on an Ethos-U, by source operator. What runs on the CPU, or was
// compiled before, is not counted.
#pragma once

#include <cstdint>

#include "ir/module.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/hardware.h"
#include "targets/ethos/tensors.h"

namespace seamline::ethos {

struct OpEstimate {
  double cycles = 0;
  double npu_cycles = 0;
  double sram_cycles = 0;
  double external_cycles = 0;
  double macs = 0;
  int64_t sram_bytes = 0;    // The most that is in use while it runs.
  int64_t weight_bytes = 0;  // Encoded, with scales and biases.
  int64_t commands = 0;      // 0 if it is merged into a neighbour.
};

struct ModelEstimate {
  IdMap<OpId, OpEstimate> ops;
  double cycles = 0;  // Each subgraph counts once.
  double macs = 0;
  int64_t sram_bytes = 0;
  int64_t flash_bytes = 0;
  int64_t dram_bytes = 0;
  int64_t constant_bytes = 0;  // The part of the flash or the DRAM that holds weights and tables.
};

ModelEstimate EstimateModel(const Flow& flow, const Hardware& hardware, WeightProfiles& profiles);

double Milliseconds(const Hardware& hardware, double cycles);
// The share of the MAC array's capacity that is used.
double MacUse(const Hardware& hardware, double macs, double cycles);

}  // namespace seamline::ethos
