// The performance model: cycles and memory of a program on given hardware.
//
//   block shapes -> weight sizes -> cascades -> weight buffers -> SRAM cache -> cycles
//
// A command takes as long as the slowest of its computation and its traffic on each memory.
#pragma once

#include <cstdint>
#include <vector>

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/program.h"

namespace seamline::ethos {

// All zero for a host command. Cycles and MACs cover all repeats.
struct CommandCost {
  double cycles = 0;
  double npu_cycles = 0;  // Computing, or waiting for buffered weights.
  double sram_cycles = 0;
  double external_cycles = 0;
  double macs = 0;
  int64_t sram_bytes = 0;    // In use while it runs.
  int64_t weight_bytes = 0;  // Encoded, with scales and biases.
  Extent block;
  bool buffers_weights = false;
  bool cascaded = false;
};

struct ProgramCost {
  std::vector<CommandCost> commands;
  int64_t sram_bytes = 0;
  int64_t external_arena_bytes = 0;
  int64_t constant_bytes = 0;
};

// `program` must be packed.
ProgramCost Simulate(const Hardware& hardware, const Program& program);

}  // namespace seamline::ethos
