#include "targets/ethos/model/memory.h"

#include <algorithm>
#include <numeric>

#include "targets/ethos/model/tiling.h"

namespace seamline::ethos {
namespace {

// Whether each output element depends only on the input element at its place.
bool IsPointwise(const Command& command) {
  return !command.reorders && command.kernel.upscale == 1 &&
         (command.unit == Unit::kElementwise ||
          (command.unit == Unit::kPooling && command.kernel.taps() == 1));
}

}  // namespace

void Occupancy::Add(int first_tick, int last_tick, int64_t bytes) {
  for (int tick = std::max(first_tick, 0); tick <= last_tick; ++tick) bytes_[tick] += bytes;
}

int64_t Occupancy::Peak(int first_tick, int last_tick) const {
  int64_t peak = 0;
  for (int tick = std::max(first_tick, 0); tick <= last_tick; ++tick) {
    peak = std::max(peak, bytes_[tick]);
  }
  return peak;
}

MemoryPlan::MemoryPlan(const Hardware& hardware, const Program& program,
                       std::span<const int64_t> weight_bytes)
    : hardware_(hardware),
      program_(program),
      uses_(FindUses(program)),
      cascade_of_(program.commands.size(), -1),
      sram_(program.commands.size()) {
  for (size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    in_sram_.push_back(!buffer.constant && !hardware.sram_is_cache);
    // Vela leaves the state of CPU operators to the runtime.
    bytes_.push_back(buffer.persistent && !uses_[i].npu ? 0 : buffer.bytes());
  }
  for (const Command& command : program.commands) {
    rows_.push_back(command.unit == Unit::kHost ? 0 : command.output().extent.h);
  }
  sram_ = Measure(in_sram_);
  if (hardware.sram_is_cache || hardware.minimise_sram || sram_.Peak() >= hardware.sram_budget) {
    FindCascades(weight_bytes);
    sram_ = Measure(in_sram_);
  }
}

// The input that a pointwise command can overwrite with its result, or -1.
int MemoryPlan::ReusedInput(int index, const std::vector<bool>& included) const {
  const Command& command = program_.commands[index];
  if (!IsPointwise(command)) return -1;
  const int result = command.output().buffer;
  const Buffer& out = program_.buffers[result];
  if (!included[result] || out.persistent || uses_[result].writers != 1) return -1;
  for (int i = 0; i < command.own_inputs(); ++i) {
    const int input = command.inputs[i].buffer;
    const Buffer& in = program_.buffers[input];
    if (included[input] && uses_[input].readers == 1 && !in.graph_output && !in.persistent &&
        in.extent == out.extent && in.linear == out.linear &&
        in.element_bytes == out.element_bytes && bytes_[input] == bytes_[result]) {
      return input;
    }
  }
  return -1;
}

std::vector<MemoryPlan::Allocation> MemoryPlan::Allocate(const std::vector<bool>& included) const {
  const int end = static_cast<int>(program_.commands.size()) - 1;
  std::vector<Allocation> allocations;
  std::vector<int> allocation_of(program_.buffers.size(), -1);
  const auto place = [&](int index, int shared_with) {
    if (!included[index] || allocation_of[index] >= 0) return;
    const Buffer& buffer = program_.buffers[index];
    int first = buffer.graph_input || buffer.persistent ? 0 : uses_[index].first;
    int last = buffer.graph_output || buffer.persistent ? end : uses_[index].last;
    if (const Cascade* around = cascade(first)) first = around->first;
    if (const Cascade* around = cascade(last)) last = around->last;
    if (shared_with < 0) allocations.push_back({{}, bytes_[index], first, last});
    allocation_of[index] =
        shared_with < 0 ? static_cast<int>(allocations.size()) - 1 : allocation_of[shared_with];
    Allocation& allocation = allocations[allocation_of[index]];
    allocation.buffers.push_back(index);
    allocation.last = std::max(allocation.last, last);
  };
  for (int index = 0; index <= end; ++index) {
    const Command& command = program_.commands[index];
    for (const Access& access : command.inputs) place(access.buffer, -1);
    for (const Access& access : command.outputs) place(access.buffer, ReusedInput(index, included));
  }
  return allocations;
}

Occupancy MemoryPlan::Measure(const std::vector<bool>& included) const {
  const int commands = static_cast<int>(program_.commands.size());
  std::vector<int64_t> change(commands + 1);
  for (const Allocation& allocation : Allocate(included)) {
    change[allocation.first] += allocation.bytes;
    change[allocation.last + 1] -= allocation.bytes;
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  Occupancy occupancy(commands);
  for (int i = 0; i < commands; ++i) occupancy.Add(2 * i, 2 * i + 1, change[i]);
  return occupancy;
}

int64_t MemoryPlan::ExternalPeak() const {
  std::vector<bool> external(in_sram_.size());
  for (size_t i = 0; i < external.size(); ++i) {
    external[i] = !in_sram_[i] && !program_.buffers[i].constant;
  }
  return Measure(external).Peak();
}

// The input that sets the pace of the rows: not a constant, and not broadcast.
const Access& MemoryPlan::MainInput(int index) const {
  const Command& command = program_.commands[index];
  const Access& first = command.input();
  const bool second = command.unit == Unit::kElementwise && command.own_inputs() == 2 &&
                      (program_.buffers[first.buffer].constant ||
                       first.extent.volume() < command.inputs[1].extent.volume());
  return command.inputs[second ? 1 : 0];
}

bool MemoryPlan::RunsInStripes(int index) const {
  const Command& command = program_.commands[index];
  const bool by_rows = command.unit == Unit::kConvolution || command.unit == Unit::kDepthwise ||
                       command.unit == Unit::kElementwise ||
                       (command.unit == Unit::kPooling && command.kernel.taps() > 1);
  return by_rows && !command.reorders && command.chained.empty() && command.repeats == 1 &&
         command.kernel.upscale == 1 && command.output().extent.h > 1 &&
         !program_.buffers[MainInput(index).buffer].constant;
}

// Whether the command can join a cascade that ends just before it.
bool MemoryPlan::Continues(int index) const {
  if (index >= static_cast<int>(program_.commands.size()) || !RunsInStripes(index)) return false;
  const Access& made = program_.commands[index - 1].output();
  const Access& read = MainInput(index);
  return made.buffer == read.buffer && !made.partial && !read.partial &&
         uses_[made.buffer].is_private_link() && !program_.buffers[made.buffer].linear;
}

// A ring that holds the rows being read while the next stripe is written.
int64_t MemoryPlan::RollingBytes(int consumer, int64_t producer_rows, int64_t consumer_rows) const {
  const Kernel& kernel = program_.commands[consumer].kernel;
  Buffer ring = program_.buffers[MainInput(consumer).buffer];
  ring.extent = MainInput(consumer).extent;
  const int64_t read =
      std::min(ring.extent.h, InputSpan(consumer_rows, kernel.stride_h, kernel.span_h(), 1));
  ring.extent.h = RoundUp(producer_rows + read, read);
  return ring.bytes();
}

// Returns the bytes of all its rings.
int64_t MemoryPlan::SetStripes(const Cascade& cascade, int64_t final_rows) {
  rows_[cascade.last] = final_rows;
  for (int i = cascade.last; i > cascade.first; --i) {
    rows_[i - 1] = std::min(rows_[i] * program_.commands[i].kernel.stride_h, MainInput(i).extent.h);
    bytes_[MainInput(i).buffer] = RollingBytes(i, rows_[i - 1], rows_[i]);
    in_sram_[MainInput(i).buffer] = true;
  }
  int64_t total = 0;
  for (int i = cascade.first; i < cascade.last; ++i) {
    if (ReusedInput(i, in_sram_) < 0) total += bytes_[program_.commands[i].output().buffer];
  }
  return total;
}

// The SRAM that a cascade needs beside its rings: its input, its output and whatever else is alive.
int64_t MemoryPlan::Surroundings(const Cascade& cascade) const {
  if (hardware_.sram_is_cache) return 0;
  const auto result = [&](int i) {
    return program_.buffers[program_.commands[i].output().buffer].bytes();
  };
  const int64_t before = sram_.During(cascade.first) -
                         (ReusedInput(cascade.first, in_sram_) >= 0 ? 0 : result(cascade.first));
  return std::max<int64_t>(before, 0) + result(cascade.last);
}

// With a cache, a cascade takes in each command whose input and output do not fit it together.
int MemoryPlan::LastInCache(int first) const {
  int last = first;
  int64_t rings = 0;
  for (; Continues(last + 1); ++last) {
    const Command& next = program_.commands[last + 1];
    const int64_t whole =
        bytes_[MainInput(last + 1).buffer] + (IsPointwise(next) ? 0 : bytes_[next.output().buffer]);
    rings += RollingBytes(last + 1, next.kernel.stride_h, 1);
    if (whole < hardware_.sram_budget || rings > hardware_.sram_budget) break;
  }
  return last;
}

// In an arena, it grows while that lowers its needs, until those are under the unavoidable `peak`.
int MemoryPlan::LastInArena(int first, int64_t& peak) const {
  int best_last = first;
  int64_t best = sram_.During(first);
  int64_t rings = 0;
  for (int last = first + 1; Continues(last); ++last) {
    rings += RollingBytes(last, program_.commands[last].kernel.stride_h, 1);
    const int64_t needed = Surroundings({first, last}) + rings;
    const int64_t alone = sram_.During(last);
    if (needed < std::max(best, alone)) {
      best = needed;
      best_last = last;
    }
    const int64_t result = bytes_[program_.commands[last].output().buffer];
    if (std::max(best, alone) < peak || needed - result > best) break;
  }
  peak = std::max(peak, best);
  return best_last;
}

void MemoryPlan::FindCascades(std::span<const int64_t> weight_bytes) {
  int64_t peak = hardware_.minimise_sram ? 0 : hardware_.sram_budget;
  for (int first = 0; first < static_cast<int>(program_.commands.size()); ++first) {
    if (!RunsInStripes(first)) {
      peak = std::max(peak, sram_.During(first));
      continue;
    }
    const int last = hardware_.sram_is_cache ? LastInCache(first) : LastInArena(first, peak);
    if (last == first) continue;
    std::fill(&cascade_of_[first], &cascade_of_[last] + 1, static_cast<int>(cascades_.size()));
    cascades_.push_back({first, last});
    first = last;
  }
  // Taller stripes waste less, so each cascade gets the tallest that fit.
  const bool smallest = hardware_.minimise_sram && !hardware_.sram_is_cache;
  for (const Cascade& cascade : cascades_) {
    const int64_t room =
        (smallest ? peak : hardware_.sram_budget) - Surroundings(cascade) -
        std::accumulate(&weight_bytes[cascade.first], &weight_bytes[cascade.last] + 1, int64_t{0});
    int64_t fits = 1;
    int64_t too_tall = CeilDiv(rows_[cascade.last], 2) + 1;
    while (too_tall - fits > 1) {
      const int64_t rows = std::midpoint(fits, too_tall);
      (SetStripes(cascade, rows) <= room ? fits : too_tall) = rows;
    }
    SetStripes(cascade, fits);
  }
}

void MemoryPlan::FillCache(std::span<const double> accesses) {
  if (!hardware_.sram_is_cache) return;
  // Nothing stays in the cache while the CPU runs.
  std::vector<int> host_commands_before = {0};
  for (const Command& command : program_.commands) {
    host_commands_before.push_back(host_commands_before.back() + (command.unit == Unit::kHost));
  }
  std::vector<bool> eligible(program_.buffers.size());
  for (size_t i = 0; i < eligible.size(); ++i) {
    const BufferUse& use = uses_[i];
    eligible[i] = use.writers > 0 && use.readers > 0 && !use.host && !in_sram_[i] &&
                  !program_.buffers[i].scratch && cascade(use.first) == nullptr &&
                  host_commands_before[use.first] == host_commands_before[use.last];
  }
  // An elementwise command gains nothing from one fast operand while it waits for the other.
  for (const Command& command : program_.commands) {
    if (command.unit != Unit::kElementwise || command.own_inputs() != 2) continue;
    for (const int i : {0, 1}) {
      const int slow = command.inputs[i].buffer;
      const int other = command.inputs[1 - i].buffer;
      if (!eligible[slow] && !in_sram_[slow] && !program_.buffers[slow].constant &&
          uses_[other].readers == 1) {
        eligible[other] = false;
      }
    }
  }
  std::vector<std::pair<double, Allocation>> candidates;
  for (Allocation& allocation : Allocate(eligible)) {
    double total = 0;
    for (const int buffer : allocation.buffers) total += accesses[buffer];
    candidates.emplace_back(total, std::move(allocation));
  }
  std::ranges::stable_sort(candidates,
                           [](const auto& a, const auto& b) { return a.first > b.first; });
  for (const auto& [total, allocation] : candidates) {
    const int first_tick = 2 * allocation.first;
    const int last_tick = 2 * allocation.last + 1;
    if (sram_.Peak(first_tick, last_tick) + allocation.bytes > hardware_.sram_budget) continue;
    sram_.Add(first_tick, last_tick, allocation.bytes);
    for (const int buffer : allocation.buffers) in_sram_[buffer] = true;
  }
}

}  // namespace seamline::ethos
