// The time that one command takes, given its block shape and where its data is.
#pragma once

#include <cstdint>
#include <vector>

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/program.h"
#include "targets/ethos/model/tiling.h"

namespace seamline::ethos {

// Bytes moved over each stream of one memory, with the waste of short bursts.
struct Traffic {
  std::array<double, kStreamCount> bytes{};

  void Add(Stream stream, double amount) { bytes[static_cast<size_t>(stream)] += amount; }
};

// What one stream gets from a memory. On a U85, latency and the requests in flight also limit it.
double BytesPerCycle(const Accelerator& npu, const Memory& memory, Stream stream);
double Cycles(const Accelerator& npu, const Memory& memory, const Traffic& traffic);

// To bring constants into SRAM.
double CopyCycles(const Hardware& hardware, int64_t bytes);

// A command's weights and its per-channel scales and biases, as they are stored.
struct WeightStream {
  int64_t weight_bytes = 0;
  int64_t scale_bytes = 0;
  Stream stream = Stream::kWeights;

  int64_t bytes() const { return weight_bytes + scale_bytes; }
};

// Of the scales and biases of this many output channels.
int64_t ScaleBytes(const Accelerator& npu, const Tiling& tiling, int64_t channels);

WeightStream EncodeWeights(const Hardware& hardware, const Program& program, const Command& command,
                           const Tiling& tiling);

// Times a single execution of a command. The arguments must outlive the timer.
class CommandTimer {
 public:
  // `in_sram` says, for each buffer, where it is; `input_in_sram` moves the first input there.
  CommandTimer(const Hardware& hardware, const Program& program, const Command& command,
               const Tiling& tiling, const std::vector<bool>& in_sram, bool input_in_sram = false);

  // Cycles if memory keeps up. Biases are read from `constants`. Of a command's slices only the
  // first fills the pipeline, and only the last drains it.
  double ComputeCycles(const Memory& constants, bool fills = true, bool drains = true) const;
  // How many times the weights are read.
  int64_t WeightPasses() const;
  // Elements read of an input, with overlap between blocks and repeated passes.
  double ElementsRead(size_t input) const;
  void AddFeatureMapTraffic(Traffic& sram, Traffic& external) const;
  int64_t Macs() const;

 private:
  const Memory& MemoryOf(const Access& access) const;
  double BurstWaste(const Buffer& buffer, const Access& access, const Memory& memory,
                    bool write) const;
  double BlockTransferCycles(const Buffer& buffer, const Access& access, const Memory& memory,
                             bool write) const;
  double ChainCyclesPerElement() const;
  double OutputCyclesPerElement() const;
  Extent MicroBlock() const;
  double MacCyclesPerBlock(const Extent& block) const;
  double SubkernelCycles(int64_t taps, const Extent& micro_blocks) const;

  const Hardware& hardware_;
  const Accelerator& npu_;
  const Program& program_;
  const Command& command_;
  const Tiling& tiling_;
  const std::vector<bool>& in_sram_;
  bool input_in_sram_;
  int64_t input_bytes_;
  double fetch_cycles_ = 0;  // For one block.
  double store_cycles_ = 0;
};

}  // namespace seamline::ethos
