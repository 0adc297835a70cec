// Where feature maps live and for how long: lifetimes, work in place, and the SRAM cache.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/program.h"

namespace seamline::ethos {

// Bytes in use over time. Command i has ticks 2i and 2i + 1, so that the weights of one command can
// arrive during the second half of the one before.
class Occupancy {
 public:
  explicit Occupancy(size_t commands) : bytes_(2 * commands) {}

  void Add(int first_tick, int last_tick, int64_t bytes);
  int64_t Peak(int first_tick, int last_tick) const;
  int64_t Peak() const { return Peak(0, static_cast<int>(bytes_.size()) - 1); }
  int64_t During(int command) const { return Peak(2 * command, 2 * command + 1); }

 private:
  std::vector<int64_t> bytes_;
};

// See cascades.h.
struct Cascade {
  int first = 0;
  int last = 0;
  int64_t bytes = 0;           // The SRAM in use while it runs.
  std::vector<int64_t> rows;   // The height of each command's stripes.
  std::vector<int64_t> rings;  // The bytes between each command and the next.
};

class MemoryPlan {
 public:
  // Places what has no choice.
  MemoryPlan(const Hardware& hardware, const Program& program, std::vector<Cascade> cascades);

  // Where the SRAM is a cache, fills what is left of it with the most used feature maps.
  // `accesses` is by buffer.
  void FillCache(std::span<const double> accesses);

  const std::vector<bool>& in_sram() const { return in_sram_; }
  const BufferUse& use(int buffer) const { return uses_[buffer]; }
  // Whether the command's result can take the place of this input.
  bool CanOverwrite(int command, int input) const;
  const Cascade* cascade(int command) const {
    return cascade_of_[command] < 0 ? nullptr : &cascades_[cascade_of_[command]];
  }
  Occupancy& sram() { return sram_; }
  const Occupancy& sram() const { return sram_; }
  int64_t ExternalPeak() const;

 private:
  // Buffers that share their storage, with the commands during which it is held.
  struct Allocation {
    std::vector<int> buffers;
    int64_t bytes = 0;
    int first = 0;
    int last = 0;
  };

  // Of the buffers that are `included`.
  std::vector<Allocation> Allocate(const std::vector<bool>& included) const;
  Occupancy Measure(const std::vector<bool>& included) const;
  int ReusedInput(int command, const std::vector<bool>& included) const;
  void EvictHalfServed(std::vector<bool>& cached) const;

  const Hardware& hardware_;
  const Program& program_;
  std::vector<BufferUse> uses_;
  std::vector<bool> in_sram_;
  std::vector<int64_t> bytes_;  // By buffer; less than its size inside a cascade.
  std::vector<int> cascade_of_;
  std::vector<Cascade> cascades_;
  Occupancy sram_;
};

}  // namespace seamline::ethos
