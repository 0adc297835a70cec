#include "targets/ethos/model/cascades.h"

#include <algorithm>
#include <utility>

#include "targets/ethos/model/tiling.h"

namespace seamline::ethos {

CascadeSearch::CascadeSearch(const Hardware& hardware, const Program& program,
                             const MemoryPlan& whole)
    : program_(program), whole_(whole), cache_(hardware.sram_is_cache) {}

bool CascadeSearch::RunsInStripes(const Trial& trial, int index) const {
  const Command& it = command(index);
  const bool by_rows =
      it.unit == Unit::kElementwise ||
      (it.unit == Unit::kPooling ? it.kernel.taps() > 1 || it.kernel.upscale > 1
                                 : it.unit <= Unit::kDepthwise && it.kernel.upscale == 1);
  return by_rows && !it.reorders && it.stages.size() <= 1 && it.repeats == 1 &&
         trial.Rows(index) < it.output().extent.h &&
         !program_.buffers[MainInput(program_, it).buffer].constant;
}

// Whether the command can join a cascade that ends just before it.
bool CascadeSearch::Continues(const Trial& trial, int index) const {
  if (index >= trial.end() || !RunsInStripes(trial, index)) return false;
  const Access& made = command(index - 1).output();
  const Access& read = MainInput(program_, command(index));
  return made.buffer == read.buffer && !made.partial && !read.partial &&
         whole_.use(made.buffer).is_private_link() && !program_.buffers[made.buffer].linear;
}

// A ring holds the rows being read while the next stripe is written.
int64_t CascadeSearch::RingBytes(const Trial& trial, int consumer) const {
  const Access read =
      MainInput(program_, Portion(command(consumer), trial.Rows(consumer), /*channels=*/1));
  Buffer ring = program_.buffers[read.buffer];
  ring.extent = read.extent;
  ring.extent.h = RoundUp(trial.Rows(consumer - 1) + read.extent.h, read.extent.h);
  return ring.bytes();
}

int64_t CascadeSearch::InputBytes(int index) const {
  return program_.buffers[MainInput(program_, command(index)).buffer].bytes();
}

int64_t CascadeSearch::OutputBytes(int index) const {
  return program_.buffers[command(index).output().buffer].bytes();
}

// Its main input and its output, when both are whole.
int64_t CascadeSearch::OwnBytes(int index) const {
  const bool in_place = whole_.CanOverwrite(index, MainInput(program_, command(index)).buffer);
  return InputBytes(index) + (in_place ? 0 : OutputBytes(index));
}

// Whatever else is in the arena while it runs.
int64_t CascadeSearch::Bystanders(int index) const {
  return std::max<int64_t>(whole_.sram().During(index) - OwnBytes(index), 0);
}

// With a cache, a cascade takes in each command whose input and output do not fit it together. In
// an arena, it grows while that lowers its needs, until those are under `limit`.
Cascade CascadeSearch::Grow(const Trial& trial, int first, int64_t limit) const {
  Cascade cascade = {.first = first, .last = first, .bytes = whole_.sram().During(first)};
  const int source = MainInput(program_, command(first)).buffer;
  int64_t inner = trial.Weights(first);
  int64_t bystanders = Bystanders(first);
  for (int next = first + 1; Continues(trial, next); ++next) {
    const int64_t ring = RingBytes(trial, next);
    const bool shares_ring =
        !cascade.rings.empty() && cascade.rings.back() == ring &&
        whole_.CanOverwrite(next - 1, MainInput(program_, command(next - 1)).buffer);
    inner += trial.Weights(next) + (shares_ring ? 0 : ring);
    cascade.rings.push_back(ring);
    if (cache_) {
      if (OwnBytes(next) < limit || inner > limit) break;
      cascade.last = next;
      cascade.bytes = inner;
      continue;
    }
    const int64_t counted = whole_.use(source).last >= next ? InputBytes(first) : 0;
    bystanders = std::max(bystanders, Bystanders(next) - counted);
    const int64_t fixed = InputBytes(first) + inner + bystanders;
    const int64_t alone = whole_.sram().During(next);
    if (fixed + OutputBytes(next) < std::max(cascade.bytes, alone)) {
      cascade.last = next;
      cascade.bytes = fixed + OutputBytes(next);
    }
    if (std::max(cascade.bytes, alone) < limit || fixed > cascade.bytes) break;
  }
  cascade.rings.resize(cascade.last - first);
  for (int i = first; i <= cascade.last; ++i) cascade.rows.push_back(trial.Rows(i));
  return cascade;
}

std::vector<Cascade> CascadeSearch::Group(const Trial& trial, int64_t limit) const {
  std::vector<Cascade> cascades;
  for (int first = trial.first; first < trial.end(); ++first) {
    if (command(first).unit == Unit::kHost) continue;
    int64_t needed = whole_.sram().During(first);
    if (RunsInStripes(trial, first)) {
      Cascade cascade = Grow(trial, first, limit);
      needed = cascade.bytes;
      first = cascade.last;
      if (cascade.last > cascade.first) cascades.push_back(std::move(cascade));
    }
    // An arena that must be this large here may as well be so later.
    if (!cache_) limit = std::max(limit, needed);
  }
  return cascades;
}

std::vector<Cascade> CascadeSearch::Lowest(int64_t limit) const {
  Trial trial = {.rows = std::vector<int64_t>(program_.commands.size(), 1)};
  for (int i = 0; i + 1 < trial.end(); ++i) {
    trial.rows[i] = RoundUp(command(i + 1).kernel.stride_h, command(i).kernel.upscale);
  }
  return Group(trial, limit);
}

// A command that has fallen out of its cascade needs room for whole tensors, even with a cache.
bool CascadeSearch::Fits(const Trial& trial, const std::vector<Cascade>& cascades,
                         int64_t limit) const {
  auto next = cascades.begin();
  for (int i = trial.first; i < trial.end(); ++i) {
    if (next != cascades.end() && next->first == i) {
      if (next->bytes > limit) return false;
      i = next++->last;
    } else if (InputBytes(i) + OutputBytes(i) + Bystanders(i) > limit) {
      return false;
    }
  }
  return true;
}

std::vector<Cascade> CascadeSearch::Tallest(const Cascade& cascade,
                                            std::span<const int64_t> weight_bytes,
                                            int64_t limit) const {
  // Above this height, stripes grow in proportion, which bounds the search.
  constexpr int64_t kFinest = 64;
  std::vector<Cascade> best;
  size_t most_pieces = 0;
  Trial trial = {cascade.first, cascade.rows, weight_bytes};
  const int64_t half = CeilDiv(command(cascade.last).output().extent.h, 2);
  for (int64_t height = cascade.rows.back() + 1; height <= half; height += 1 + height / kFinest) {
    int64_t rows = height;
    for (int i = cascade.last; i >= cascade.first; --i) {
      const Kernel& kernel = command(i).kernel;
      rows = std::min(RoundUp(rows, kernel.upscale), command(i).output().extent.h);
      trial.rows[i - cascade.first] = rows;
      rows = CeilDiv(rows, kernel.upscale) * kernel.stride_h;
    }
    std::vector<Cascade> pieces = Group(trial, limit);
    if (most_pieces == 0) most_pieces = pieces.size();
    if (pieces.empty() || pieces.size() > most_pieces || !Fits(trial, pieces, limit)) break;
    best = std::move(pieces);
  }
  return best;
}

}  // namespace seamline::ethos
