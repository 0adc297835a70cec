// Block shapes. The NPU computes an output one block at a time, and a block's input and
// accumulators must fit its internal buffers. The shape decides how often inputs and weights are
// fetched again.
#pragma once

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/program.h"

namespace seamline::ethos {

struct Tiling {
  Extent micro;  // What the MAC array produces at once.
  Extent output;
  Extent input;
  // The array takes several taps of few channels at once, in place of one tap of many channels.
  bool kernel_first = false;
  bool wide_accumulators = false;
  bool sparse = false;  // Uses the U85's 2:4 mode.
};

// `rows` is the height of output computed in one go: all of it, or a stripe of a cascade.
Tiling ChooseTiling(const Accelerator& npu, const Program& program, const Command& command,
                    int64_t rows);

// Input rows or columns that `outputs` consecutive outputs read.
constexpr int64_t InputSpan(int64_t outputs, int64_t stride, int64_t span, int64_t upscale) {
  return CeilDiv((outputs - 1) * stride + span, upscale);
}

// The command cut down to `rows` and `channels` of its output, and the input rows that these read.
Command Portion(const Command& command, int64_t rows, int64_t channels);

// The part of `block` that lies inside `whole`.
Extent Clip(const Extent& block, const Extent& whole);

// Blocks along each axis.
Extent CountBlocks(const Extent& whole, const Extent& block);

// The largest side of a kernel that runs in one pass.
constexpr int64_t kSubkernel = 8;

}  // namespace seamline::ethos
