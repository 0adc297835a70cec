// The work of one call, as the devices see it: segments of fused kernels, and copies between them.
//
//   pad ─> conv ─> add ─> relu ─> reshape ─> softmax
//   ╰───────── one kernel ────╯    (free)    another
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "passes/target/target.h"
#include "targets/apple/latency/demand.h"

namespace seamline::apple {

struct Kernel {
  OpId op;  // the one that the others fuse into
  bool is_product = false;
  float flops = 0;         // as fp16
  float stored_bytes = 0;  // these three as in Demand
  float expanded_bytes = 0;
  float state_bytes = 0;
  float activation_bytes = 0;
};

struct SegmentLoad {
  Device device;
  bool is_handover = false;  // from the GPU to the ANE, or back
  double copied_bytes = 0;   // what it reads of other devices' results
  std::vector<Kernel> kernels;
};

struct Workload {
  std::vector<SegmentLoad> segments;
  double interface_bytes = 0;  // the inputs and outputs
};

Kernel KernelOf(OpId op, const Demand& demand, Device device);

Workload FindWorkload(const Graph& graph, const Demands& demands, const TargetInfo& info,
                      llvm::ArrayRef<TimedSegment> segments);

}  // namespace seamline::apple
