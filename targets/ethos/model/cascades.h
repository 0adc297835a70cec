// Cascades: consecutive commands that run a stripe of rows at a time, so that only a few rows of
// the tensors between them exist at once, in rings.
//
//   whole input -> [conv] -> ring -> [depthwise] -> ring -> [conv] -> whole output
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/memory.h"
#include "targets/ethos/model/program.h"

namespace seamline::ethos {

class CascadeSearch {
 public:
  // `whole` is the program's memory plan without cascades.
  CascadeSearch(const Hardware& hardware, const Program& program, const MemoryPlan& whole);

  // The cascades that bring the SRAM's use down towards `limit`, with the lowest stripes.
  std::vector<Cascade> Lowest(int64_t limit) const;

  // What becomes of `cascade` with the tallest stripes that fit `limit`: it may fall into several.
  // Empty if none fit. `weight_bytes` is by command, and stays in SRAM while a cascade runs.
  std::vector<Cascade> Tallest(const Cascade& cascade, std::span<const int64_t> weight_bytes,
                               int64_t limit) const;

 private:
  // Consecutive commands from `first`, with a stripe height for each.
  struct Trial {
    int first = 0;
    std::vector<int64_t> rows;
    std::span<const int64_t> weight_bytes;  // Empty for none.

    int end() const { return first + static_cast<int>(rows.size()); }
    int64_t Rows(int command) const { return rows[command - first]; }
    int64_t Weights(int command) const { return weight_bytes.empty() ? 0 : weight_bytes[command]; }
  };

  const Command& command(int index) const { return program_.commands[index]; }
  bool RunsInStripes(const Trial& trial, int index) const;
  bool Continues(const Trial& trial, int index) const;
  int64_t RingBytes(const Trial& trial, int consumer) const;
  int64_t InputBytes(int index) const;
  int64_t OutputBytes(int index) const;
  int64_t OwnBytes(int index) const;
  int64_t Bystanders(int index) const;
  Cascade Grow(const Trial& trial, int first, int64_t limit) const;
  std::vector<Cascade> Group(const Trial& trial, int64_t limit) const;
  bool Fits(const Trial& trial, const std::vector<Cascade>& cascades, int64_t limit) const;

  const Program& program_;
  const MemoryPlan& whole_;
  bool cache_;
};

}  // namespace seamline::ethos
