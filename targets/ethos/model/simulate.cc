#include "targets/ethos/model/simulate.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "targets/ethos/model/memory.h"
#include "targets/ethos/model/tiling.h"
#include "targets/ethos/model/timing.h"

namespace seamline::ethos {
namespace {

constexpr int64_t kSliceChannels = 16;
// The compiler accepts a wait of this many cycles to get a slice of weights into SRAM.
constexpr double kToleratedWait = 1000;

// Weights copied to SRAM in slices of output channels: the first during the command before, and
// each later one during the slice before it.
struct Buffering {
  int64_t first_channels = 0;
  int64_t later_channels = 0;
  int64_t slices = 1;
  int64_t first_bytes = 0;
  int64_t even_bytes = 0;  // The two buffers that the slices alternate between.
  int64_t odd_bytes = 0;
  bool prefetched = false;
  double last_slice_cycles = 0;
};

struct Step {
  Tiling tiling;
  WeightStream weights;
  std::optional<Buffering> buffering;
  double idle_bus_cycles = 0;  // Time at its end in which the next weights can be fetched.
};

class Simulator {
 public:
  Simulator(const Hardware& hardware, const Program& program)
      : hardware_(hardware), program_(program), steps_(program.commands.size()) {}

  ProgramCost Run() {
    std::vector<int64_t> weight_bytes(steps_.size());
    ForEachNpuCommand([&](int i) {
      Shape(i, command(i).output().extent.h);
      weight_bytes[i] = BuffersHelp() ? steps_[i].weights.bytes() : 0;
    });
    MemoryPlan& memory = memory_.emplace(hardware_, program_, weight_bytes);
    budget_ = hardware_.minimise_sram && !hardware_.sram_is_cache ? memory.sram().Peak()
                                                                  : hardware_.sram_budget;
    std::vector<double> accesses(program_.buffers.size());
    ForEachNpuCommand([&](int i) {
      if (memory.cascade(i) != nullptr) Shape(i, memory.rows(i));
      PlanWeights(i);
      const CommandTimer timer = Timer(i);
      for (size_t input = 0; input < command(i).inputs.size(); ++input) {
        accesses[command(i).inputs[input].buffer] += timer.ElementsRead(input);
      }
      accesses[command(i).output().buffer] += Real(command(i).output().extent.volume());
    });
    memory.FillCache(accesses);

    ProgramCost cost = {std::vector<CommandCost>(steps_.size()), memory.sram().Peak(),
                        memory.ExternalPeak(), ConstantBytes()};
    ForEachNpuCommand([&](int i) { cost.commands[i] = Cost(i); });
    return cost;
  }

 private:
  const Command& command(int i) const { return program_.commands[i]; }

  template <typename Visit>
  void ForEachNpuCommand(Visit visit) const {
    for (int i = 0; i < static_cast<int>(steps_.size()); ++i) {
      if (command(i).unit != Unit::kHost) visit(i);
    }
  }

  void Shape(int i, int64_t rows) {
    steps_[i].tiling = ChooseTiling(hardware_.npu, program_, command(i), rows);
    steps_[i].weights = EncodeWeights(hardware_, program_, command(i), steps_[i].tiling);
  }

  CommandTimer Timer(int i) const {
    return {hardware_, program_, command(i), steps_[i].tiling, memory_->in_sram()};
  }

  bool BuffersHelp() const {
    return hardware_.external.bytes_per_cycle < hardware_.sram.bytes_per_cycle ||
           hardware_.external.read_latency > hardware_.sram.read_latency;
  }

  double ReadCycles(const Memory& memory, Stream stream, int64_t bytes) const {
    return Real(memory.read_latency) + Real(bytes) / BytesPerCycle(hardware_.npu, memory, stream);
  }
  double CopyCycles(int64_t bytes) const {
    return ReadCycles(hardware_.external, Stream::kCopy, bytes);
  }
  double IdleBusBefore(int i) const { return i > 0 ? steps_[i - 1].idle_bus_cycles : 0; }

  int64_t SliceBytes(int i, int64_t channels) const {
    const double share = Real(channels) / Real(command(i).output().extent.c);
    return RoundUp(std::llround(Real(steps_[i].weights.bytes()) * share), 16);
  }

  // The first slice is what arrives unnoticed; later ones are what arrives while the first is used.
  Buffering Slice(int i, const CommandTimer& timer, int64_t room, bool compute_bound) const {
    const Step& step = steps_[i];
    const int64_t channels = command(i).output().extent.c;
    const double copy = CopyCycles(step.weights.bytes());
    const double most = Real(channels) * Real(room / 2) / Real(step.weights.bytes());
    const auto whole_slices = [](double count, int64_t unit) {
      return std::max(static_cast<int64_t>(count) / unit * unit, kSliceChannels);
    };
    double first = Real(channels) * std::min(IdleBusBefore(i) / copy, 1.0);
    if (channels - static_cast<int64_t>(first) / kSliceChannels * kSliceChannels <
        kSliceChannels / 2) {
      first = Real(channels);
    }
    if (compute_bound && first < Real(channels)) {
      first = std::min(first, Real(RoundUp(channels / 2, kSliceChannels)));
    }
    first = std::min(first, most);

    Buffering plan = {.first_channels = channels};
    if (first < Real(channels) && channels > kSliceChannels && memory_->cascade(i) == nullptr) {
      plan.first_channels = whole_slices(first, kSliceChannels);
      const int64_t block = RoundUp(step.tiling.output.c, kSliceChannels);
      const double hidden =
          Real(channels) * timer.ComputeCycles(plan.first_channels, hardware_.sram) / copy;
      const double later = std::min(
          Real(RoundUp(std::llround(std::clamp(hidden, 1.0, Real(channels))), block)), most);
      plan.later_channels = whole_slices(later, later > Real(block) ? block : kSliceChannels);
      plan.slices += CeilDiv(channels - plan.first_channels, plan.later_channels);
    }
    const int64_t rest = channels - plan.first_channels;
    plan.first_bytes = SliceBytes(i, plan.first_channels);
    plan.odd_bytes = SliceBytes(i, std::min(plan.later_channels, rest));
    plan.even_bytes = std::max(
        plan.first_bytes,
        SliceBytes(i, std::clamp<int64_t>(rest - plan.later_channels, 0, plan.later_channels)));
    if (plan.even_bytes + plan.odd_bytes > room) {
      plan.even_bytes = std::max(plan.even_bytes, std::exchange(plan.odd_bytes, 0));
    }
    return plan;
  }

  // Cycles computing and cycles waiting, slice after slice. Sets the plan's last_slice_cycles.
  std::pair<double, double> RunSlices(int i, const CommandTimer& timer, Buffering& plan) const {
    const auto compute = [&](int64_t channels) {
      return timer.ComputeCycles(channels, hardware_.sram) - timer.LatencyCycles();
    };
    const auto wait = [&](int64_t channels, double overlap) {
      return std::max(CopyCycles(SliceBytes(i, channels)) - overlap, 0.0);
    };
    double previous = compute(plan.first_channels);
    double busy = previous + timer.LatencyCycles();
    double waiting = wait(plan.first_channels, plan.prefetched ? IdleBusBefore(i) : 0);
    const int64_t rest = command(i).output().extent.c - plan.first_channels;
    if (rest > 0) {
      const int64_t last = rest - (plan.slices - 2) * plan.later_channels;
      for (const auto& [channels, count] :
           {std::pair{plan.later_channels, plan.slices - 2}, {last, 1}}) {
        if (count == 0) continue;
        const double cycles = compute(channels);
        const double overlap = plan.odd_bytes > 0 ? 1 : 0;
        waiting +=
            wait(channels, overlap * previous) + Real(count - 1) * wait(channels, overlap * cycles);
        busy += Real(count) * cycles;
        previous = cycles;
      }
    }
    plan.last_slice_cycles = previous + timer.LatencyCycles() / (rest > 0 ? 2 : 1);
    return {busy, waiting};
  }

  // Chooses between reading the weights in place for every pass and copying them to SRAM once.
  void PlanWeights(int i) {
    Step& step = steps_[i];
    const CommandTimer timer = Timer(i);
    const int64_t channels = command(i).output().extent.c;
    const double compute = timer.ComputeCycles(channels, hardware_.external);
    step.idle_bus_cycles = compute;
    if (command(i).weights < 0 || !BuffersHelp()) return;

    // Repeats of a convolution follow each other directly, and so can share a buffer.
    const bool shared =
        command(i).unit != Unit::kVectorProduct && command(i).repeats > command(i).weight_sets;
    const double passes = Real(timer.WeightPasses());
    const auto read = [&](const Memory& memory) {
      return passes * ReadCycles(memory, step.weights.stream, step.weights.bytes());
    };
    const double in_place = std::max(compute, read(hardware_.external));
    const bool compute_bound = compute > read(hardware_.external);
    const double copy = CopyCycles(step.weights.bytes());
    if (passes == 1 && !shared) {
      // Weights that are read once gain only from a head start, or from biases that arrive sooner.
      const bool head_start =
          copy - IdleBusBefore(i) + read(hardware_.sram) < read(hardware_.external);
      if (!head_start && channels / step.tiling.output.c <= 2) return;
      if (copy + read(hardware_.sram) > in_place) return;
    }

    const Cascade* cascade = memory_->cascade(i);
    const int first = cascade != nullptr ? cascade->first : i;
    const int last = cascade != nullptr ? cascade->last : i;
    Occupancy& sram = memory_->sram();
    const int64_t room = budget_ - sram.Peak(2 * first, 2 * last + 1);
    Buffering plan = Slice(i, timer, std::max<int64_t>(room, 0), compute_bound);
    if (plan.even_bytes + plan.odd_bytes > room) return;
    plan.prefetched =
        i > 0 && i == first && sram.Peak(2 * i - 1, 2 * i - 1) + plan.even_bytes < budget_;
    auto [busy, waiting] = RunSlices(i, timer, plan);
    if (compute_bound && waiting < kToleratedWait * Real(plan.slices)) waiting = 0;
    if (!shared && std::max(busy + waiting, read(hardware_.sram)) > in_place * (1 + 1e-9)) return;

    // The buffer of the last slice is held to the end; the other makes way for the next weights.
    const bool ends_even = plan.odd_bytes == 0 || plan.slices % 2 == 1;
    sram.Add(2 * first - plan.prefetched, 2 * last + ends_even, plan.even_bytes);
    sram.Add(2 * first, 2 * last + !ends_even, plan.odd_bytes);
    step.idle_bus_cycles = plan.last_slice_cycles;
    step.buffering = plan;
  }

  CommandCost Cost(int i) {
    const Step& step = steps_[i];
    const CommandTimer timer = Timer(i);
    const double passes = Real(timer.WeightPasses());
    const double weight_bytes = Real(step.weights.weight_bytes);
    Traffic sram;
    Traffic external;
    timer.AddFeatureMapTraffic(sram, external);
    external.Add(Stream::kScales, passes * Real(step.weights.scale_bytes));
    double npu = timer.ComputeCycles(command(i).output().extent.c,
                                     step.buffering ? hardware_.sram : hardware_.external);
    if (const std::optional<Buffering>& plan = step.buffering) {
      const double copied =
          std::max(weight_bytes - Real(plan->prefetched ? plan->first_bytes : 0), 0.0);
      external.Add(Stream::kCopy, copied);
      sram.Add(Stream::kOutput, copied);
      sram.Add(step.weights.stream, passes * weight_bytes);
      npu = std::max(npu + std::max(CopyCycles(plan->first_bytes) - IdleBusBefore(i), 0.0),
                     CopyCycles(step.weights.bytes()) - IdleBusBefore(i) + plan->last_slice_cycles);
    } else {
      external.Add(Stream::kWeights, passes * weight_bytes);
    }
    if (command(i).only_activates && command(i).table_bytes > 0) {
      npu += std::max(CopyCycles(command(i).table_bytes) - IdleBusBefore(i), 0.0);
    }
    const double repeats = Real(command(i).repeats);
    CommandCost cost = {
        .npu_cycles = repeats * npu,
        .sram_cycles = repeats * Cycles(hardware_.npu, hardware_.sram, sram),
        .external_cycles = repeats * Cycles(hardware_.npu, hardware_.external, external),
        .macs = repeats * Real(timer.Macs()),
        .sram_bytes = memory_->sram().During(i),
        .weight_bytes = step.weights.bytes(),
        .block = Clip(step.tiling.output, command(i).output().extent),
        .buffers_weights = step.buffering.has_value(),
        .cascaded = memory_->cascade(i) != nullptr};
    cost.cycles = std::max({cost.npu_cycles, cost.sram_cycles, cost.external_cycles});
    return cost;
  }

  // What the NPU reads of the model. What several commands share is stored once.
  int64_t ConstantBytes() const {
    int64_t total = 0;
    std::set<int> weights;
    std::set<std::tuple<int, int, int64_t>> scalings;
    std::set<int> buffers;
    ForEachNpuCommand([&](int i) {
      const WeightStream& encoded = steps_[i].weights;
      if (weights.insert(command(i).weights).second) {
        total += encoded.weight_bytes * command(i).weight_sets;
      }
      if (scalings.emplace(command(i).scaling, command(i).weights, command(i).table_bytes).second) {
        total += encoded.scale_bytes * command(i).weight_sets + command(i).table_bytes;
      }
      for (const Access& access : command(i).inputs) {
        const Buffer& buffer = program_.buffers[access.buffer];
        if (buffer.constant && buffers.insert(access.buffer).second) total += buffer.bytes();
      }
    });
    return total;
  }

  const Hardware& hardware_;
  const Program& program_;
  std::vector<Step> steps_;
  std::optional<MemoryPlan> memory_;
  int64_t budget_ = 0;
};

}  // namespace

ProgramCost Simulate(const Hardware& hardware, const Program& program) {
  return Simulator(hardware, program).Run();
}

}  // namespace seamline::ethos
