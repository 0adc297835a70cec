// The structure and constants follow the behaviour of Vela 5.1.0's estimator, which is what the
// figures are compared with. They are not measurements of silicon.
#include "targets/ethos/model/timing.h"

#include <algorithm>
#include <cmath>

namespace seamline::ethos {
namespace {

constexpr double kBusEfficiency = 0.8;
constexpr int64_t kScaleBytesPerChannel = 10;
// Successive blocks overlap in fetch, multiplication and output, but at most this many at once.
constexpr double kBlocksInFlight = 4;

// Weights are stored in whole steps of the MAC array, so odd sizes are padded with zeros.
int64_t PaddedWeights(const Accelerator& npu, const Command& command, const Tiling& tiling) {
  const int64_t channels = RoundUp(command.output().extent.c, tiling.micro.c);
  const int64_t taps = command.kernel.taps();
  const int64_t depth = command.input().extent.c;
  if (command.unit == Unit::kDepthwise) return channels * RoundUp(taps, npu.is_u85() ? 10 : 4);
  if (npu.is_u85()) {
    const int64_t tap_step = !tiling.kernel_first ? 1 : tiling.sparse ? 10 : 5;
    return channels * RoundUp(taps, tap_step) * RoundUp(depth, tiling.input.c);
  }
  const int64_t halves = tiling.wide_accumulators ? 2 : 1;
  if (tiling.kernel_first) return channels * RoundUp(taps, 4 / halves) * RoundUp(depth, 8);
  return channels * taps * RoundUp(depth, 32 / halves);
}

// The U85's standard decoder gives 8 weights per cycle and core, and up to 32 among many zeros.
double DecodeCycles(const Accelerator& npu, int64_t weights, double zeros) {
  const double zero_share = std::clamp(zeros / Real(weights), 0.5, 0.9);
  return Real(weights) / ((8 + 60 * (zero_share - 0.5)) * Real(npu.cores));
}

}  // namespace

double BytesPerCycle(const Accelerator& npu, const Memory& memory, Stream stream) {
  const bool write = stream == Stream::kOutput;
  const int64_t in_flight = write ? memory.writes_in_flight : memory.reads_in_flight;
  const int64_t latency = write ? memory.write_latency : memory.read_latency;
  if (!npu.is_u85() || in_flight == 0 || latency == 0) return memory.bytes_per_cycle;
  double window = kBusEfficiency * Real(in_flight) * Real(memory.burst_bytes);
  if (!write) {
    window = std::min(window, 16 * Real(npu.read_buffer_words[static_cast<size_t>(stream)]));
  }
  return std::min(memory.bytes_per_cycle, kBusEfficiency * window / Real(latency));
}

double Cycles(const Accelerator& npu, const Memory& memory, const Traffic& traffic) {
  double total = 0;
  double slowest_stream = 0;
  for (size_t stream = 0; stream < traffic.bytes.size(); ++stream) {
    total += traffic.bytes[stream];
    slowest_stream = std::max(slowest_stream,
                              traffic.bytes[stream] / BytesPerCycle(npu, memory, Stream(stream)));
  }
  return std::max(total / memory.bytes_per_cycle, slowest_stream);
}

double CopyCycles(const Hardware& hardware, int64_t bytes) {
  const auto side = [&](const Memory& memory, Stream stream, int64_t latency) {
    return Real(latency) + Real(bytes) / BytesPerCycle(hardware.npu, memory, stream);
  };
  return std::max(side(hardware.external, Stream::kCopy, hardware.external.read_latency),
                  side(hardware.sram, Stream::kOutput, hardware.sram.write_latency));
}

int64_t ScaleBytes(const Accelerator& npu, const Tiling& tiling, int64_t channels) {
  if (npu.is_u85()) channels = RoundUp(channels, std::max<int64_t>(tiling.micro.c, 16));
  return RoundUp(channels * kScaleBytesPerChannel, 16);
}

WeightStream EncodeWeights(const Hardware& hardware, const Program& program, const Command& command,
                           const Tiling& tiling) {
  if (command.weights < 0) return {};
  const Accelerator& npu = hardware.npu;
  const WeightProfile& profile = program.weights[command.weights];
  const int64_t channels = command.output().extent.c;
  const int64_t weights =
      channels * command.kernel.taps() * (command.mixes_channels() ? command.input().extent.c : 1);
  const int64_t padded = PaddedWeights(npu, command, tiling);
  WeightStream encoded = {CompressedBytes(profile, weights, padded - weights),
                          ScaleBytes(npu, tiling, channels)};
  if (!npu.is_u85() || !command.mixes_channels()) return encoded;

  const double zeros = Real(padded - weights) + Real(weights) * profile.count(0) /
                                                    Real(std::max<int64_t>(profile.total(), 1));
  const int64_t fixed = FixedWidthBytes(profile, padded);
  const auto fetch = [&](int64_t bytes, Stream stream) {
    return Real(hardware.external.read_latency) +
           Real(bytes) / BytesPerCycle(npu, hardware.external, stream);
  };
  const double standard_cycles =
      std::max(DecodeCycles(npu, padded, zeros), fetch(encoded.weight_bytes, Stream::kWeights));
  const double fixed_cycles = std::max(Real(padded) / (profile.distinct() < 16 ? 64 : 32),
                                       fetch(fixed, Stream::kFastWeights));
  if (hardware.minimise_sram ? fixed < encoded.weight_bytes : fixed_cycles < standard_cycles) {
    encoded.weight_bytes = fixed;
    encoded.stream = Stream::kFastWeights;
  }
  return encoded;
}

CommandTimer::CommandTimer(const Hardware& hardware, const Program& program, const Command& command,
                           const Tiling& tiling, const std::vector<bool>& in_sram,
                           bool input_in_sram)
    : hardware_(hardware),
      npu_(hardware.npu),
      program_(program),
      command_(command),
      tiling_(tiling),
      in_sram_(in_sram),
      input_in_sram_(input_in_sram),
      input_bytes_(program.buffers[command.input().buffer].element_bytes) {
  for (int i = 0; i < command.own_inputs(); ++i) {
    const Access& in = command.inputs[i];
    Buffer read = program.buffers[in.buffer];
    // Vela times the sum in a U55's matrix product as if it read the 8-bit factors.
    if (read.scratch) read.element_bytes = 1;
    fetch_cycles_ = std::max(fetch_cycles_, BlockTransferCycles(read, in, MemoryOf(in), false));
  }
  const Access& out = command.output();
  if (command.stages.size() > 1) {
    // The first result of a chain never leaves the NPU, yet Vela times it as a store to the arena.
    const Buffer passed = {.element_bytes = command.stages.front().output_bytes};
    store_cycles_ = BlockTransferCycles(
        passed, out, hardware.sram_is_cache ? hardware.external : hardware.sram, true);
  } else {
    store_cycles_ = BlockTransferCycles(program.buffers[out.buffer], out, MemoryOf(out), true);
  }
}

const Memory& CommandTimer::MemoryOf(const Access& access) const {
  return in_sram_[access.buffer] || (input_in_sram_ && &access == &command_.input())
             ? hardware_.sram
             : hardware_.external;
}

// A burst costs its full length, however few contiguous bytes a block has to offer.
double CommandTimer::BurstWaste(const Buffer& buffer, const Access& access, const Memory& memory,
                                bool write) const {
  const Extent& block = write ? tiling_.output : tiling_.input;
  const int64_t brick = 16 * buffer.element_bytes * (write ? npu_.cores : 1);
  int64_t contiguous = block.c * buffer.element_bytes;
  if (!buffer.linear) {
    contiguous = brick * block.w;
  } else if (access.extent.c * buffer.element_bytes == block.c && (!write || block.c <= 16)) {
    contiguous *= block.w;
  } else if (write) {
    contiguous = std::min({contiguous, brick, int64_t{64}});
  }
  const int64_t burst = memory.burst_bytes;
  return Real(burst) / Real(std::min(burst, contiguous));
}

double CommandTimer::BlockTransferCycles(const Buffer& buffer, const Access& access,
                                         const Memory& memory, bool write) const {
  const int64_t bytes =
      Clip(write ? tiling_.output : tiling_.input, access.extent).volume() * buffer.element_bytes;
  return Real(write ? memory.write_latency : memory.read_latency) +
         Real(bytes) * BurstWaste(buffer, access, memory, write) / memory.bytes_per_cycle;
}

// A U85's speed goes by the widths of each stage. Activations cost nothing more.
double CommandTimer::ChainCyclesPerElement() const {
  constexpr double kDivisionCycles = 33;
  double cycles = 0;
  for (const Stage& stage : command_.stages) {
    const bool passes_on = &stage != &command_.stages.back();
    const bool wide_in = stage.input_bytes == 4;
    const bool wide_out = stage.output_bytes == 4;
    StageWidth width = stage.output_bytes == 1   ? StageWidth::kTo8
                       : stage.output_bytes == 2 ? StageWidth::kTo16
                       : wide_out                ? StageWidth::kTo32
                                                 : StageWidth::kTo64;
    if (stage.binary && wide_in) width = wide_out ? StageWidth::kAll32 : StageWidth::kThrough32;
    if (passes_on && (wide_in || wide_out)) width = StageWidth::kThrough32;
    cycles += stage.divides ? kDivisionCycles : npu_.stage_cycles[static_cast<size_t>(width)];
  }
  return cycles;
}

double CommandTimer::OutputCyclesPerElement() const {
  if (npu_.is_u85()) return ChainCyclesPerElement();
  const auto rate = [&](OutputWork work) { return npu_.output_cycles[static_cast<size_t>(work)]; };
  const double cycles = rate(tiling_.wide_accumulators ? OutputWork::kMultiply : command_.work);
  // Vela charges the rate of a table unless a clamp is merged into the command.
  const bool clamps = command_.activation == OutputWork::kClamp && !command_.only_activates;
  return std::max(cycles, rate(clamps ? OutputWork::kClamp : OutputWork::kTable));
}

// A 2x2 array lays itself out as 1x4 for a single row of even width.
Extent CommandTimer::MicroBlock() const {
  const Extent& out = command_.output().extent;
  const bool one_row = !npu_.is_u85() && tiling_.micro.h == 2 && command_.weights >= 0 &&
                       command_.mixes_channels() && out.h == 1 && out.w % 2 == 0 &&
                       command_.kernel.h == 1;
  return one_row ? Extent{1, 4, tiling_.micro.c} : tiling_.micro;
}

// A step feeds one group of weights to every micro-block in the plane. It takes four cycles for
// each, but no less than loading the next group does.
double CommandTimer::SubkernelCycles(int64_t taps, const Extent& micro_blocks) const {
  const int64_t depth = std::min(tiling_.input.c, command_.input().extent.c);
  const bool smallest = npu_.macs == 32;
  // A lone micro-block waits for its own last result.
  const bool slow = tiling_.wide_accumulators && npu_.macs <= 128;
  const int64_t stall = smallest ? (slow ? 7 : 3) : (slow ? 3 : 2);
  if (command_.unit == Unit::kPooling) {
    return Real(std::max<int64_t>(taps, 4) * micro_blocks.volume() *
                    (smallest ? 1 : 4 * input_bytes_) +
                (micro_blocks.volume() == 1 ? stall : 0));
  }
  int64_t steps = taps;
  int64_t groups = 1;
  int64_t step_cycles = 4 * micro_blocks.area();
  int64_t width = 1;
  if (command_.unit == Unit::kDepthwise) {
    steps = CeilDiv(taps, 4);
    step_cycles *= input_bytes_;
  } else if (tiling_.kernel_first) {
    steps = CeilDiv(taps, input_bytes_ == 2 ? 2 : 4);
    groups = CeilDiv(depth, 8);
  } else if (npu_.is_u85()) {
    step_cycles = depth / 8 * micro_blocks.area();
    width = input_bytes_;
  }
  const int64_t load_cycles = 4 * tiling_.micro.c / (npu_.is_u85() ? npu_.cores : 1);
  const double busy = Real(std::max(step_cycles, load_cycles) * steps * width * micro_blocks.c);
  const int64_t stalls = micro_blocks.area() > 1 ? 0
                         : micro_blocks.c == 1   ? steps
                                                 : (steps - 1) * micro_blocks.c;
  return (busy / (tiling_.sparse ? 2 : 1) + Real(stall * stalls)) * Real(groups);
}

double CommandTimer::MacCyclesPerBlock(const Extent& block) const {
  const Extent micro_blocks = CountBlocks(block, MicroBlock());
  // A kernel splits into whole subkernels, and what is left over at the right and the bottom.
  const auto parts = [](int64_t size) {
    return std::array<std::array<int64_t, 2>, 2>{
        {{kSubkernel, size / kSubkernel}, {size % kSubkernel, size % kSubkernel != 0}}};
  };
  double cycles = 0;
  for (const auto& [h, rows] : parts(command_.kernel.h)) {
    for (const auto& [w, columns] : parts(command_.kernel.w)) {
      if (rows * columns > 0) cycles += Real(rows * columns) * SubkernelCycles(h * w, micro_blocks);
    }
  }
  if (command_.mixes_channels()) {
    cycles *= Real(CeilDiv(command_.input().extent.c, tiling_.input.c));
  }
  return npu_.is_u85() ? cycles : cycles / Real(npu_.cores);
}

double CommandTimer::ComputeCycles(const Memory& constants, bool fills, bool drains) const {
  Extent out = command_.output().extent;
  if (command_.unit == Unit::kResize) return 0;
  if (command_.unit == Unit::kTransfer) {
    const Memory& from = MemoryOf(command_.input());
    return Real(from.read_latency) + Real(out.volume() * input_bytes_) / from.bytes_per_cycle;
  }
  const double per_element = OutputCyclesPerElement();
  if (command_.unit == Unit::kElementwise) {
    if (!program_.buffers[command_.output().buffer].linear || command_.stages.size() > 1) {
      out.c = RoundUp(out.c, 16);
    }
    const double transfer = std::max(fetch_cycles_, store_cycles_) / Real(tiling_.output.volume());
    return std::ceil(Real(out.volume()) *
                     std::max(per_element, (transfer + per_element) / kBlocksInFlight));
  }

  const Extent block = Clip(tiling_.output, out);
  const double blocks = Real(CountBlocks(out, MicroBlock()).volume()) /
                        Real(CountBlocks(block, MicroBlock()).volume());
  const double multiply = MacCyclesPerBlock(block);
  double output = std::ceil(per_element * Real(block.volume()));
  if (command_.weights >= 0) {
    // Each 256 bytes of biases wait a full read latency.
    output = std::max(output, Real(kScaleBytesPerChannel * block.c * constants.read_latency) / 256);
  }
  const double waiting = blocks > 1 ? std::abs(fetch_cycles_ - store_cycles_) : 0;
  const double issue = (waiting + multiply + output) / kBlocksInFlight;
  // The slowest stage sets the pace, and the other runs once more at the start or the end.
  const double pace = std::max({multiply, output, issue});
  const double other = multiply <= std::max(output, issue) ? std::max(multiply, issue)
                       : drains                            ? std::max(output, issue)
                                                           : 0;
  return pace * blocks + other + (fills ? fetch_cycles_ : 0) + (drains ? store_cycles_ : 0);
}

int64_t CommandTimer::WeightPasses() const {
  return CountBlocks(command_.output().extent, tiling_.output).area();
}

double CommandTimer::ElementsRead(size_t input) const {
  const Access& access = command_.inputs[input];
  const bool linear = program_.buffers[access.buffer].linear;
  const auto stored = [&](int64_t channels) {
    return Real(linear ? channels : RoundUp(channels, 16));
  };
  const Extent& out = command_.output().extent;
  if (command_.uses_macs() && input == 0) {
    const Extent blocks = CountBlocks(out, tiling_.output);
    const int64_t passes =
        CeilDiv(command_.kernel.h, kSubkernel) * CeilDiv(command_.kernel.w, kSubkernel);
    return Real(Clip(tiling_.input, access.extent).area()) * stored(access.extent.c) *
           Real(passes) * Real(command_.mixes_channels() ? blocks.volume() : blocks.area());
  }
  if (access.extent.volume() == 1 ||
      (command_.uses_macs() && static_cast<int>(input) < command_.own_inputs())) {
    return 0;
  }
  // Only a U85 keeps a broadcast operand on chip.
  const Extent& read = npu_.is_u85() ? access.extent : out;
  return Real(read.area()) * stored(read.c);
}

// As in Vela, an element counts as one byte here, whatever its width.
void CommandTimer::AddFeatureMapTraffic(Traffic& sram, Traffic& external) const {
  const auto add = [&](const Access& access, Stream stream, double elements) {
    (in_sram_[access.buffer] ? sram : external)
        .Add(stream, elements * BurstWaste(program_.buffers[access.buffer], access,
                                           MemoryOf(access), stream == Stream::kOutput));
  };
  for (size_t i = 0; i < command_.inputs.size(); ++i) {
    add(command_.inputs[i], command_.uses_macs() && i == 0 ? Stream::kInput : Stream::kElementwise,
        ElementsRead(i));
  }
  // Vela leaves out the result of a chain that ends in an operation on two operands.
  if (command_.stages.size() > 1 && command_.stages.back().binary &&
      command_.activation == OutputWork::kPlain) {
    return;
  }
  const Access& out = command_.output();
  const bool linear = program_.buffers[out.buffer].linear;
  add(out, Stream::kOutput,
      Real(out.extent.area() * (linear ? out.extent.c : RoundUp(out.extent.c, 16))));
}

int64_t CommandTimer::Macs() const {
  if (!command_.uses_macs()) return 0;
  const double macs = Real(command_.output().extent.volume()) * Real(command_.kernel.taps()) *
                      Real(command_.mixes_channels() ? command_.input().extent.c : 1);
  return static_cast<int64_t>(std::min(macs / (tiling_.sparse ? 2 : 1), 0x1p60));
}

}  // namespace seamline::ethos
