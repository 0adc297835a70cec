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

// A command's weights and its per-channel scales and biases, as they are stored.
struct WeightStream {
  int64_t weight_bytes = 0;
  int64_t scale_bytes = 0;
  Stream stream = Stream::kWeights;

  int64_t bytes() const { return weight_bytes + scale_bytes; }
};

WeightStream EncodeWeights(const Hardware& hardware, const Program& program, const Command& command,
                           const Tiling& tiling);

// Times a single execution of a command. The arguments must outlive the timer.
class CommandTimer {
 public:
  // `in_sram` says, for each buffer, where it is.
  CommandTimer(const Hardware& hardware, const Program& program, const Command& command,
               const Tiling& tiling, const std::vector<bool>& in_sram);

  // Cycles for `channels` of the output if memory keeps up. Biases are read from `constants`.
  double ComputeCycles(int64_t channels, const Memory& constants) const;
  // The part of ComputeCycles that fills and drains the pipeline, which slices pay only once.
  double LatencyCycles() const { return fetch_cycles_ + store_cycles_; }
  // How many times the weights are read.
  int64_t WeightPasses() const;
  // Elements read of an input, with overlap between blocks and repeated passes.
  double ElementsRead(size_t input) const;
  void AddFeatureMapTraffic(Traffic& sram, Traffic& external) const;
  int64_t Macs() const;

 private:
  const Memory& MemoryOf(const Access& access) const;
  double BurstWaste(const Access& access, bool write) const;
  double BlockTransferCycles(const Access& access, bool write) const;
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
  int64_t input_bytes_;
  double fetch_cycles_ = 0;  // For one block.
  double store_cycles_ = 0;
};

}  // namespace seamline::ethos
