// The thresholds are those at which Vela 5.1.0 changes its mind.
#include "targets/ethos/model/buffering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace seamline::ethos {
namespace {

constexpr int64_t kSliceChannels = 16;
// The compiler accepts a wait of this many cycles to get a slice of weights into SRAM.
constexpr double kToleratedWait = 1000;

int64_t ChannelsOf(const Shaped& shaped) { return shaped.command->output().extent.c; }

int64_t SliceBytes(const Shaped& shaped, int64_t channels) {
  const double share = Real(channels) / Real(ChannelsOf(shaped));
  return RoundUp(std::llround(Real(shaped.weights.bytes()) * share), 16);
}

}  // namespace

CommandTimer BufferPlanner::Timer(const Command& command, const Shaped& shaped) const {
  return {hardware_, program_, command, shaped.tiling, in_sram_};
}

double BufferPlanner::Read(const Memory& memory, Stream stream, double bytes) const {
  return Real(memory.read_latency) + bytes / BytesPerCycle(hardware_.npu, memory, stream);
}

// Without a plan, the weights are read in place.
BufferPlanner::Pace BufferPlanner::Measure(const Shaped& shaped, Slicing slicing,
                                           const Buffering* plan, double slack,
                                           bool reads_ring) const {
  const Memory& source = plan != nullptr ? hardware_.sram : hardware_.external;
  const int64_t rest = ChannelsOf(shaped) - slicing.first;
  const int64_t middle = rest > 0 ? CeilDiv(rest, slicing.later) - 1 : 0;
  const std::array<std::pair<int64_t, int64_t>, 3> runs = {
      {{slicing.first, 1}, {slicing.later, middle}, {rest - middle * slicing.later, rest > 0}}};
  const Access& input = shaped.command->input();
  const int64_t element_bytes = program_.buffers[input.buffer].element_bytes;
  const double stripes = Real(shaped.command->output().extent.h) / Real(shaped.rows);
  Pace pace;
  double read = 0;
  for (size_t run = 0; run < runs.size(); ++run) {
    const auto [channels, count] = runs[run];
    if (count == 0) continue;
    const Command slice = Portion(*shaped.command, shaped.rows, channels);
    const CommandTimer timer(hardware_, program_, slice, shaped.tiling, in_sram_, reads_ring);
    const double cycles = timer.ComputeCycles(source, run == 0, run == 2 || rest == 0);
    const int64_t bytes = SliceBytes(shaped, channels);
    if (plan != nullptr) {
      const double copy = CopyCycles(hardware_, bytes);
      const double overlap = plan->odd_bytes > 0 ? cycles : 0;
      pace.waiting += std::max(copy - slack, 0.0) + Real(count - 1) * std::max(copy - overlap, 0.0);
      slack = overlap;
    }
    pace.compute += stripes * Real(count) * cycles;
    if (slice.weights >= 0) {
      pace.weights += stripes * Real(count) * Real(timer.WeightPasses()) *
                      Read(source, shaped.weights.stream, Real(bytes));
    }
    read += Real(count) * timer.ElementsRead(0) * Real(element_bytes);
    pace.input_bytes = slice.input().extent.volume() * element_bytes;
    pace.last_slice = cycles;
  }
  pace.input_from_sram = stripes * Read(hardware_.sram, Stream::kInput, read);
  pace.input = in_sram_[input.buffer] ? pace.input_from_sram
                                      : stripes * Read(hardware_.external, Stream::kInput, read);
  return pace;
}

// The first slice is what arrives unnoticed; later ones are what arrives while the first is used.
BufferPlanner::Slicing BufferPlanner::Slice(const Shaped& shaped, const Situation& situation,
                                            bool compute_bound) const {
  const int64_t channels = ChannelsOf(shaped);
  const int64_t unit = std::max(kSliceChannels, shaped.tiling.micro.c);
  const double copy = CopyCycles(hardware_, shaped.weights.bytes());
  const double most = Real(channels) * Real(situation.room / 2) / Real(shaped.weights.bytes());
  double first = Real(channels) * std::min(situation.slack.cycles / copy, 1.0);
  const int64_t left = channels - static_cast<int64_t>(first) / kSliceChannels * kSliceChannels;
  if (left < kSliceChannels / 2) first = Real(channels);
  if (compute_bound && first < Real(channels)) {
    first = std::min(first, Real(RoundUp(channels / 2, kSliceChannels)));
  }
  first = std::min(std::max(first, Real(kSliceChannels)), most);
  const int64_t start = std::max(static_cast<int64_t>(first) / unit * unit, kSliceChannels);
  if (first >= Real(channels) || start >= channels) return {channels, 0};

  const Command opening = Portion(*shaped.command, shaped.rows, start);
  const double hidden =
      Real(channels) * Timer(opening, shaped).ComputeCycles(hardware_.sram, true, false) / copy;
  const int64_t block = shaped.tiling.output.c;
  const auto wanted = static_cast<int64_t>(std::clamp(hidden, Real(kSliceChannels), 0x1p32));
  const auto later = static_cast<int64_t>(std::min(Real(RoundUp(wanted, block)), most));
  const int64_t step = later > block ? block : unit;
  return {start, std::max(later / step * step, unit)};
}

// Whether the SRAM would do more good holding the command's input, or that of its reader.
bool BufferPlanner::HurtsFeatureMaps(const Situation& situation, const Pace& before,
                                     const Pace& after, int64_t bytes) const {
  const double with_input = std::max({before.compute, before.weights, before.input_from_sram});
  if (after.input_bytes + bytes > situation.room && after.input_bytes < situation.slack.bytes &&
      with_input < after.input) {
    return true;
  }
  if (situation.reader == nullptr || situation.reader->command->weights < 0) return false;
  const Pace next = Measure(*situation.reader, {ChannelsOf(*situation.reader), 0});
  return !next.is_compute_bound() && next.input > 2 * next.weights &&
         next.input_bytes < situation.room &&
         next.input_bytes + after.input_bytes + bytes > situation.slack.bytes &&
         (before.is_compute_bound() || next.input > after.input);
}

std::optional<Buffering> BufferPlanner::Choose(const Shaped& shaped,
                                               const Situation& situation) const {
  const Command& command = *shaped.command;
  if (command.weights < 0) return std::nullopt;
  const int64_t channels = ChannelsOf(shaped);
  const int64_t bytes = shaped.weights.bytes();
  const double stripes = Real(CeilDiv(command.output().extent.h, shaped.rows));
  const double passes = Real(Timer(command, shaped).WeightPasses()) * stripes;
  const double in_place = passes * Read(hardware_.external, shaped.weights.stream, Real(bytes));
  const double from_sram = passes * Read(hardware_.sram, shaped.weights.stream, Real(bytes));
  if (from_sram >= in_place) return std::nullopt;

  const Pace before = Measure(shaped, {channels, 0});
  const bool compute_bound = before.compute > in_place;
  const double copy = CopyCycles(hardware_, bytes);
  const double least_copy = copy * Real(std::min(channels, kSliceChannels)) / Real(channels);
  const double exposed = std::max(copy - situation.slack.cycles, 0.0);
  const bool pays = from_sram + exposed < in_place;
  // Nothing hides the copy at the start of a region, but a short one is accepted.
  const bool cold_start =
      !situation.after_npu && passes > 1 && least_copy <= std::max(in_place / 10, kToleratedWait);
  const bool can_be_whole = bytes <= situation.room && (pays || !compute_bound);
  // Repeats of a convolution follow each other directly, and so can share a buffer.
  const bool shared =
      can_be_whole && command.unit != Unit::kVectorProduct && command.repeats > command.weight_sets;
  const bool worth_trying =
      situation.cascaded
          ? can_be_whole && (cold_start || exposed < std::max(copy / 20, kToleratedWait * stripes))
          : cold_start || pays || channels / shaped.tiling.output.c > 2 ||
                (situation.may_prefetch && passes > 1 && least_copy < situation.slack.cycles);
  if (!shared && !worth_trying) return std::nullopt;

  const Slicing slicing =
      shared || situation.cascaded ? Slicing{channels, 0} : Slice(shaped, situation, compute_bound);
  const int64_t rest = channels - slicing.first;
  Buffering plan = {.slices = rest > 0 ? 1 + CeilDiv(rest, slicing.later) : 1,
                    .first_bytes = SliceBytes(shaped, slicing.first)};
  if (plan.slices > 2 && compute_bound &&
      Real(slicing.later) < 0.3 * Real(RoundUp(slicing.later, shaped.tiling.output.c))) {
    return std::nullopt;  // Such thin slices would leave most of each block idle.
  }
  plan.odd_bytes = SliceBytes(shaped, std::min(slicing.later, rest));
  plan.even_bytes =
      std::max(plan.first_bytes,
               SliceBytes(shaped, std::clamp<int64_t>(rest - slicing.later, 0, slicing.later)));
  if (plan.bytes() > situation.room) {
    plan.even_bytes = std::max(plan.even_bytes, std::exchange(plan.odd_bytes, 0));
  }
  if (plan.bytes() > situation.room) return std::nullopt;
  plan.prefetched = situation.may_prefetch && plan.even_bytes < situation.slack.bytes;
  const double head_start = plan.prefetched ? situation.slack.cycles
                            : cold_start    ? kToleratedWait
                                            : 0;
  const Pace after = Measure(shaped, slicing, &plan, head_start, situation.reads_ring);
  plan.last_slice_cycles = after.last_slice;
  const auto scales = [&](int64_t count) {
    return ScaleBytes(hardware_.npu, shaped.tiling, count);
  };
  const int64_t middle = std::max<int64_t>(plan.slices - 2, 0);
  plan.scale_bytes = scales(slicing.first) + middle * scales(slicing.later) +
                     scales(rest - middle * slicing.later);
  if (shared) return plan;

  if (situation.input_is_cacheable && HurtsFeatureMaps(situation, before, after, plan.bytes())) {
    return std::nullopt;
  }
  const bool cached = situation.reads_ring || (situation.input_is_cacheable &&
                                               after.input_bytes + plan.bytes() <= situation.room);
  const double input = cached ? after.input_from_sram : after.input;
  const double old_cycles = std::max({before.compute, before.weights, input});
  double new_cycles = std::max({after.compute + after.waiting, after.weights, input});
  if (compute_bound) {
    const bool short_waits = after.waiting < kToleratedWait * Real(plan.slices);
    const bool sets_the_pace = new_cycles == after.compute + after.waiting;
    if (short_waits) new_cycles -= after.waiting;
    if (cold_start && plan.slices > 1 && sets_the_pace && (!short_waits || after.waiting == 0)) {
      new_cycles -= Real(plan.slices) * kToleratedWait / 2;
    }
  }
  // Vela counts whole cycles.
  if (new_cycles >= old_cycles + 1 || (passes == 1 && copy + after.weights > old_cycles)) {
    return std::nullopt;
  }
  return plan;
}

}  // namespace seamline::ethos
