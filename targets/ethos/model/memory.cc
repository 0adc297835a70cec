#include "targets/ethos/model/memory.h"

#include <algorithm>
#include <numeric>
#include <utility>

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
                       std::vector<Cascade> cascades)
    : hardware_(hardware),
      program_(program),
      uses_(FindUses(program)),
      cascade_of_(program.commands.size(), -1),
      cascades_(std::move(cascades)),
      sram_(program.commands.size()) {
  for (size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    in_sram_.push_back(!buffer.constant && !hardware.sram_is_cache);
    // Vela leaves the state of CPU operators to the runtime.
    bytes_.push_back(buffer.persistent && !uses_[i].npu ? 0 : buffer.bytes());
  }
  for (size_t number = 0; number < cascades_.size(); ++number) {
    const Cascade& cascade = cascades_[number];
    for (int i = cascade.first; i <= cascade.last; ++i) {
      cascade_of_[i] = static_cast<int>(number);
      if (i == cascade.last) continue;
      const int ring = program.commands[i].output().buffer;
      bytes_[ring] = cascade.rings[i - cascade.first];
      in_sram_[ring] = true;
    }
  }
  sram_ = Measure(in_sram_);
}

bool MemoryPlan::CanOverwrite(int index, int input) const {
  const Command& command = program_.commands[index];
  if (!IsPointwise(command)) return false;
  const int result = command.output().buffer;
  const Buffer& in = program_.buffers[input];
  const Buffer& out = program_.buffers[result];
  return !out.persistent && uses_[result].writers == 1 && uses_[input].readers == 1 &&
         !in.constant && !in.graph_output && !in.persistent && in.extent == out.extent &&
         in.linear == out.linear && in.element_bytes == out.element_bytes &&
         bytes_[input] == bytes_[result];
}

// The input that the command overwrites with its result, or -1.
int MemoryPlan::ReusedInput(int index, const std::vector<bool>& included) const {
  const Command& command = program_.commands[index];
  const Cascade* around = cascade(index);
  if (around != nullptr && (index == around->first || index == around->last)) return -1;
  for (int i = 0; i < command.own_inputs(); ++i) {
    const int input = command.inputs[i].buffer;
    if (CanOverwrite(index, input) && included[input] && included[command.output().buffer]) {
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

// Elementwise work gains nothing from one fast operand while its command waits for another.
void MemoryPlan::EvictHalfServed(std::vector<bool>& cached) const {
  std::vector<bool> only_elementwise(cached.size(), true);
  for (const Command& command : program_.commands) {
    if (command.unit == Unit::kElementwise) continue;
    for (int i = 0; i < command.own_inputs(); ++i)
      only_elementwise[command.inputs[i].buffer] = false;
  }
  const auto is_slow = [&](const Access& in) {
    return !cached[in.buffer] && !in_sram_[in.buffer] && !program_.buffers[in.buffer].constant;
  };
  for (int index = 0; index < std::ssize(program_.commands); ++index) {
    const Command& command = program_.commands[index];
    const bool inside = cascade(index) != nullptr && cascade(index)->first < index;
    if (inside || std::ranges::none_of(command.inputs, is_slow)) continue;
    for (const Access& in : command.inputs) {
      if (only_elementwise[in.buffer]) cached[in.buffer] = false;
    }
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
  std::vector<std::pair<double, Allocation>> candidates;
  for (Allocation& allocation : Allocate(eligible)) {
    double total = 0;
    for (const int buffer : allocation.buffers) total += accesses[buffer];
    candidates.emplace_back(total, std::move(allocation));
  }
  std::ranges::stable_sort(candidates,
                           [](const auto& a, const auto& b) { return a.first > b.first; });
  Occupancy trial = sram_;
  std::vector<bool> cached(eligible.size());
  for (const auto& [total, allocation] : candidates) {
    const int first_tick = 2 * allocation.first;
    const int last_tick = 2 * allocation.last + 1;
    if (trial.Peak(first_tick, last_tick) + allocation.bytes > hardware_.sram_budget) continue;
    trial.Add(first_tick, last_tick, allocation.bytes);
    for (const int buffer : allocation.buffers) cached[buffer] = true;
  }
  EvictHalfServed(cached);
  for (const Allocation& allocation : Allocate(cached)) {
    sram_.Add(2 * allocation.first, 2 * allocation.last + 1, allocation.bytes);
    for (const int buffer : allocation.buffers) in_sram_[buffer] = true;
  }
}

}  // namespace seamline::ethos
