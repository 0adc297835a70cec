#include "targets/ethos/model/simulate.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "targets/ethos/model/buffering.h"
#include "targets/ethos/model/cascades.h"
#include "targets/ethos/model/memory.h"
#include "targets/ethos/model/tiling.h"
#include "targets/ethos/model/timing.h"

namespace seamline::ethos {
namespace {

// More SRAM than any weights can use.
constexpr int64_t kAmple = int64_t{1} << 30;

struct Step {
  Shaped shaped;
  std::optional<Buffering> buffering;
  Slack slack;
  int64_t reserved = 0;  // For its weights, when its cascade's stripes were chosen.
};

class Simulator {
 public:
  Simulator(const Hardware& hardware, const Program& program)
      : hardware_(hardware),
        program_(program),
        whole_(hardware, program, {}),
        planner_(hardware, program, whole_.in_sram()),
        steps_(program.commands.size()),
        first_reader_(program.buffers.size(), -1) {
    for (int i = size(); i-- > 0;) {
      for (const Access& input : command(i).inputs) first_reader_[input.buffer] = i;
    }
  }

  ProgramCost Run() {
    Schedule({}, kAmple);
    if (hardware_.sram_is_cache || hardware_.minimise_sram ||
        memory_->sram().Peak() >= hardware_.sram_budget) {
      Economise();
    }
    std::vector<double> accesses(program_.buffers.size());
    ForEachNpuCommand([&](int i) {
      const CommandTimer timer = Timer(i, *memory_);
      for (size_t input = 0; input < command(i).inputs.size(); ++input) {
        accesses[command(i).inputs[input].buffer] += timer.ElementsRead(input);
      }
      accesses[command(i).output().buffer] += Real(command(i).output().extent.volume());
    });
    memory_->FillCache(accesses);

    ProgramCost cost = {std::vector<CommandCost>(steps_.size()), memory_->sram().Peak(),
                        memory_->ExternalPeak(), ConstantBytes()};
    ForEachNpuCommand([&](int i) { cost.commands[i] = Cost(i); });
    return cost;
  }

 private:
  int size() const { return static_cast<int>(steps_.size()); }
  const Command& command(int i) const { return program_.commands[i]; }
  bool OnNpu(int i) const { return i >= 0 && command(i).unit != Unit::kHost; }

  template <typename Visit>
  void ForEachNpuCommand(Visit visit) const {
    for (int i = 0; i < size(); ++i) {
      if (OnNpu(i)) visit(i);
    }
  }

  CommandTimer Timer(int i, const MemoryPlan& memory) const {
    return {hardware_, program_, command(i), steps_[i].shaped.tiling, memory.in_sram()};
  }

  // Gives every command its stripes, blocks and weight buffers.
  void Schedule(std::vector<Cascade> cascades, int64_t budget) {
    memory_.emplace(hardware_, program_, std::move(cascades));
    ForEachNpuCommand([&](int i) {
      const Cascade* cascade = memory_->cascade(i);
      const int64_t rows =
          cascade != nullptr ? cascade->rows[i - cascade->first] : command(i).output().extent.h;
      Shaped& shaped = steps_[i].shaped;
      if (shaped.rows == rows) return;
      shaped = {&command(i), rows, ChooseTiling(hardware_.npu, program_, command(i), rows), {}};
      shaped.weights = EncodeWeights(hardware_, program_, command(i), shaped.tiling);
    });
    int64_t reserved = 0;  // By the whole cascade.
    ForEachNpuCommand([&](int i) {
      const Cascade* cascade = memory_->cascade(i);
      if (cascade == nullptr || cascade->first == i) {
        reserved = 0;
        for (int j = i; cascade != nullptr && j <= cascade->last; ++j)
          reserved += steps_[j].reserved;
      }
      const int tick = 2 * (cascade != nullptr ? cascade->first : i);
      const int64_t others = cascade != nullptr ? reserved - steps_[i].reserved : 0;
      PlanWeights(i, std::min(budget, kAmple) - memory_->sram().Peak(tick, tick) - others);
    });
  }

  // Cascades as much as the SRAM demands, and then spends what is left on taller stripes.
  void Economise() {
    const CascadeSearch search(hardware_, program_, whole_);
    const std::vector<Cascade> lowest =
        search.Lowest(hardware_.minimise_sram ? 0 : hardware_.sram_budget);
    int64_t budget = hardware_.sram_budget;
    if (hardware_.minimise_sram && !hardware_.sram_is_cache) {
      budget = MemoryPlan(hardware_, program_, lowest).sram().Peak();
    }
    Schedule(lowest, budget);
    if (lowest.empty()) return;
    std::vector<int64_t> weight_bytes(steps_.size());
    ForEachNpuCommand([&](int i) {
      if (steps_[i].buffering) weight_bytes[i] = steps_[i].buffering->bytes();
    });
    std::vector<Cascade> cascades;
    for (const Cascade& cascade : lowest) {
      const std::vector<Cascade> taller = search.Tallest(cascade, weight_bytes, budget);
      cascades.insert(cascades.end(), taller.begin(), taller.end());
      if (taller.empty()) cascades.push_back(cascade);
      for (int i = cascade.first; i <= cascade.last && !taller.empty(); ++i) {
        steps_[i].reserved = weight_bytes[i];
      }
    }
    Schedule(std::move(cascades), budget);
  }

  Situation SituationOf(int i, int64_t room) const {
    const Cascade* cascade = memory_->cascade(i);
    const bool reads_ring = cascade != nullptr && cascade->first < i;
    const BufferUse& input = whole_.use(command(i).input().buffer);
    const int reader = first_reader_[command(i).output().buffer];
    return {
        .room = room,
        .slack = i > 0 ? steps_[i - 1].slack : Slack{0, room},
        .after_npu = OnNpu(i - 1),
        .cascaded = cascade != nullptr,
        .may_prefetch = i > 0 && !reads_ring,
        .reads_ring = reads_ring,
        .input_is_cacheable = !reads_ring && input.writers > 0 && !command(input.first).only_moves,
        .reader = OnNpu(reader) ? &steps_[reader].shaped : nullptr};
  }

  void PlanWeights(int i, int64_t room) {
    Step& step = steps_[i];
    room = std::max<int64_t>(room, 0);
    step.buffering = planner_.Choose(step.shaped, SituationOf(i, room));
    if (!step.buffering) {
      step.slack = {Timer(i, whole_).ComputeCycles(hardware_.external), room};
      return;
    }
    // The buffer of the last slice is held to the end; the other makes way for the next weights.
    const Buffering& plan = *step.buffering;
    const Cascade* cascade = memory_->cascade(i);
    const int first = cascade != nullptr ? cascade->first : i;
    const int last = cascade != nullptr ? cascade->last : i;
    memory_->sram().Add(2 * first - plan.prefetched, 2 * last + plan.ends_even(), plan.even_bytes);
    memory_->sram().Add(2 * first, 2 * last + !plan.ends_even(), plan.odd_bytes);
    step.slack = {plan.last_slice_cycles,
                  room - (plan.ends_even() ? plan.even_bytes : plan.odd_bytes)};
  }

  CommandCost Cost(int i) {
    const Step& step = steps_[i];
    const CommandTimer timer = Timer(i, *memory_);
    const double slack = i > 0 ? steps_[i - 1].slack.cycles : 0;
    const double passes = Real(timer.WeightPasses());
    const double weight_bytes = Real(step.shaped.weights.weight_bytes);
    Traffic sram;
    Traffic external;
    timer.AddFeatureMapTraffic(sram, external);
    external.Add(Stream::kScales, passes * Real(step.buffering ? step.buffering->scale_bytes
                                                               : step.shaped.weights.scale_bytes));
    double npu = timer.ComputeCycles(step.buffering ? hardware_.sram : hardware_.external);
    if (const std::optional<Buffering>& plan = step.buffering) {
      const double copied =
          std::max(weight_bytes - Real(plan->prefetched ? plan->first_bytes : 0), 0.0);
      external.Add(Stream::kCopy, copied);
      sram.Add(Stream::kOutput, copied);
      sram.Add(step.shaped.weights.stream, passes * weight_bytes);
      npu = std::max(
          npu + std::max(CopyCycles(hardware_, plan->first_bytes) - slack, 0.0),
          CopyCycles(hardware_, step.shaped.weights.bytes()) - slack + plan->last_slice_cycles);
    } else {
      external.Add(Stream::kWeights, passes * weight_bytes);
    }
    if (command(i).only_activates && command(i).table_bytes > 0) {
      // The table's memory takes one byte per cycle.
      const int64_t table = command(i).table_bytes;
      npu += std::max(std::max(CopyCycles(hardware_, table), Real(table)) - slack, 0.0);
    }
    const double repeats = Real(command(i).repeats);
    CommandCost cost = {
        .npu_cycles = repeats * npu,
        .sram_cycles = repeats * Cycles(hardware_.npu, hardware_.sram, sram),
        .external_cycles = repeats * Cycles(hardware_.npu, hardware_.external, external),
        .macs = repeats * Real(timer.Macs()),
        .sram_bytes = memory_->sram().During(i),
        .weight_bytes = step.shaped.weights.bytes(),
        .block = Clip(step.shaped.tiling.output, command(i).output().extent),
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
      const WeightStream& encoded = steps_[i].shaped.weights;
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
  MemoryPlan whole_;  // Without cascades, buffers or a cache.
  BufferPlanner planner_;
  std::vector<Step> steps_;
  std::vector<int> first_reader_;  // By buffer.
  std::optional<MemoryPlan> memory_;
};

}  // namespace

ProgramCost Simulate(const Hardware& hardware, const Program& program) {
  return Simulator(hardware, program).Run();
}

}  // namespace seamline::ethos
