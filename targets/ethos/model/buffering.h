// Whether a command reads its weights in place on every pass, or copies them to SRAM once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "targets/ethos/model/hardware.h"
#include "targets/ethos/model/program.h"
#include "targets/ethos/model/tiling.h"
#include "targets/ethos/model/timing.h"

namespace seamline::ethos {

// A command with the shapes that were chosen for it.
struct Shaped {
  const Command* command = nullptr;
  int64_t rows = 0;  // Of output, in one go.
  Tiling tiling;
  WeightStream weights;
};

// Weights copied in slices of output channels: the first during the command before, and each later
// one during the slice before it.
struct Buffering {
  int64_t slices = 1;
  int64_t first_bytes = 0;
  int64_t even_bytes = 0;   // The two buffers that the slices alternate between.
  int64_t odd_bytes = 0;    // 0 if there is room for only one.
  int64_t scale_bytes = 0;  // Of all slices, each of which is padded.
  bool prefetched = false;
  double last_slice_cycles = 0;

  int64_t bytes() const { return even_bytes + odd_bytes; }
  bool ends_even() const { return odd_bytes == 0 || slices % 2 == 1; }
};

// What a command leaves unused at its end, for the next one to fetch its weights with.
struct Slack {
  double cycles = 0;
  int64_t bytes = 0;
};

// Where in the program the command stands.
struct Situation {
  int64_t room = 0;  // Free SRAM.
  Slack slack;
  bool after_npu = false;
  bool cascaded = false;
  bool may_prefetch = false;
  bool reads_ring = false;
  bool input_is_cacheable = false;  // A command computes it, and it could stay in SRAM.
  const Shaped* reader = nullptr;   // The first NPU command that reads its result.
};

class BufferPlanner {
 public:
  // `in_sram` says where each buffer is before cascades and the cache have moved any.
  BufferPlanner(const Hardware& hardware, const Program& program, const std::vector<bool>& in_sram)
      : hardware_(hardware), program_(program), in_sram_(in_sram) {}

  // Null to read them in place.
  std::optional<Buffering> Choose(const Shaped& shaped, const Situation& situation) const;

 private:
  // The first slice has `first` channels, and the others `later`, but for a shorter last one.
  struct Slicing {
    int64_t first = 0;
    int64_t later = 0;
  };

  // Cycles of the activities that overlap, over all slices and stripes.
  struct Pace {
    double compute = 0;
    double waiting = 0;  // For weights to arrive; this adds to `compute`.
    double weights = 0;
    double input = 0;
    double input_from_sram = 0;
    double last_slice = 0;
    int64_t input_bytes = 0;

    bool is_compute_bound() const { return compute > weights && compute > input; }
  };

  CommandTimer Timer(const Command& command, const Shaped& shaped) const;
  double Read(const Memory& memory, Stream stream, double bytes) const;
  Pace Measure(const Shaped& shaped, Slicing slicing, const Buffering* plan = nullptr,
               double slack = 0, bool reads_ring = false) const;
  Slicing Slice(const Shaped& shaped, const Situation& situation, bool compute_bound) const;
  bool HurtsFeatureMaps(const Situation& situation, const Pace& before, const Pace& after,
                        int64_t bytes) const;

  const Hardware& hardware_;
  const Program& program_;
  const std::vector<bool>& in_sram_;
};

}  // namespace seamline::ethos
