// A subgraph as the NPU runs it: a list of primitive commands over buffers. The performance model
// works on this form alone and knows nothing of TFLite.
#pragma once

#include <cstdint>
#include <vector>

#include "llvm/ADT/SmallVector.h"
#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/weights.h"

namespace seamline::ethos {

struct Buffer {
  Extent extent;  // Leading axes are folded into the height.
  int64_t element_bytes = 1;
  bool constant = false;
  bool graph_input = false;
  bool graph_output = false;
  bool persistent = false;  // Keeps its content between inferences.
  bool scratch = false;     // Private to one operator, and never moved to the cache.
  // Stored as plain NHWC. Otherwise channels are stored in bricks of 16, which suits the NPU.
  bool linear = false;

  int64_t bytes() const {
    const int64_t channels = linear ? extent.c : RoundUp(extent.c, 16);
    return RoundUp(extent.area() * channels * element_bytes, 16);
  }
};

// The part of a buffer that a command reads or writes.
struct Access {
  int buffer = -1;
  Extent extent;
  bool partial = false;
};

enum class Unit {
  kConvolution,
  kDepthwise,
  kVectorProduct,  // A fully connected layer; with two inputs, the U85's matrix product.
  kPooling,        // Also copies and requantises, with a 1x1 kernel.
  kReduceSum,
  kElementwise,
  kResize,
  kTransfer,  // Moves data and computes nothing.
  kHost,      // Runs outside the estimate; only its buffers matter.
};

struct Kernel {
  int64_t h = 1;
  int64_t w = 1;
  int64_t stride_h = 1;
  int64_t stride_w = 1;
  int64_t dilation_h = 1;
  int64_t dilation_w = 1;
  int64_t upscale = 1;  // The input is enlarged by this factor as it is read.

  int64_t taps() const { return h * w; }
  int64_t span_h() const { return (h - 1) * dilation_h + 1; }
  int64_t span_w() const { return (w - 1) * dilation_w + 1; }
};

// One pass of each element through a U85's output unit, whose speed goes by these.
struct Stage {
  int64_t input_bytes = 1;
  int64_t output_bytes = 1;
  bool binary = false;
  bool divides = false;
};

struct Command {
  int op = -1;  // The caller's number for the source operator.
  Unit unit = Unit::kElementwise;
  OutputWork work = OutputWork::kPlain;
  OutputWork activation = OutputWork::kPlain;
  bool only_activates = false;  // A copy that exists to apply `activation`.
  bool only_moves = false;      // A copy that changes no value.
  bool reorders = false;        // Transposes or reverses, so it cannot work in place or in stripes.
  Kernel kernel;
  llvm::SmallVector<Access, 2> inputs;
  llvm::SmallVector<Access, 1> outputs;  // Exactly one, except on the host.
  int weights = -1;                      // Index into Program::weights.
  int64_t table_bytes = 0;               // Of a look-up table that is loaded first.
  int64_t repeats = 1;                   // Batches, time steps or matrix columns.
  int64_t weight_sets = 1;  // How many of the repeats have weights of their own, as groups do.
  int scaling = 0;          // Commands with the same number share their scales and tables.
  // Its own, and on a U85 those of the elementwise commands that run inside it. Their other
  // operands follow its own. Pack sets both.
  llvm::SmallVector<Stage, 1> stages;
  int chained_inputs = 0;

  const Access& input() const { return inputs.front(); }
  const Access& output() const { return outputs.front(); }
  int own_inputs() const { return static_cast<int>(inputs.size()) - chained_inputs; }
  bool uses_macs() const { return unit <= Unit::kReduceSum; }
  // Whether every output channel reads every input channel.
  bool mixes_channels() const {
    return unit == Unit::kConvolution || unit == Unit::kVectorProduct || unit == Unit::kReduceSum;
  }
};

// How the commands of a program use one buffer.
struct BufferUse {
  int readers = 0;
  int writers = 0;
  int first = -1;  // Command indices; -1 if there is none.
  int last = -1;
  bool host = false;  // The CPU or the caller touches it.
  bool npu = false;

  bool is_private_link() const { return readers == 1 && writers == 1 && !host; }
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<WeightProfile> weights;
  std::vector<Command> commands;  // In order of execution.
};

std::vector<BufferUse> FindUses(const Program& program);

// The input that sets the pace of the rows: not a constant, and not broadcast.
const Access& MainInput(const Program& program, const Command& command);

// Merges activations into the command before them and, on a U85, chains elementwise commands onto
// it. Then marks the buffers that must be linear.
void Pack(const Accelerator& npu, Program& program);

}  // namespace seamline::ethos
