// Prices a workload. tools/fit/latency_formula.py does the same for the fit, and a test holds the
// two together.
#include "targets/apple/latency/latency.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "ir/support/fmt.h"
#include "targets/apple/latency/decoder.h"
#include "targets/apple/latency/demand.h"
#include "targets/apple/latency/kernels.h"
#include "targets/apple/latency/rates.h"

namespace seamline::apple {
namespace {

// Time, by what it is spent on.
struct Spent {
  // The device computes while it fetches.
  double computing() const { return arithmetic + activations + overhead; }
  double fetching() const { return weights + states; }

  void Add(const Spent& part, double computing_share = 1, double fetching_share = 1) {
    arithmetic += part.arithmetic * computing_share;
    activations += part.activations * computing_share;
    overhead += part.overhead * computing_share;
    weights += part.weights * fetching_share;
    states += part.states * fetching_share;
  }

  double arithmetic = 0;
  double activations = 0;
  double overhead = 0;
  double weights = 0;
  double states = 0;
};

Spent Price(const Kernel& kernel, const DeviceRates& rates) {
  const double spilled = std::max(0.0, kernel.activation_bytes - rates.on_chip_bytes);
  return {.arithmetic = kernel.flops / (kernel.is_product ? rates.product_flops : rates.flops),
          .activations =
              (kernel.activation_bytes / rates.activation_bytes) + (spilled / rates.spill_bytes),
          .overhead = rates.kernel_ms,
          .weights = std::max(kernel.stored_bytes / rates.memory_bytes,
                              kernel.expanded_bytes / rates.expanded_bytes),
          .states = kernel.state_bytes / rates.memory_bytes};
}

// Computing and fetching overlap, but not perfectly: together they take the root of the sum of
// their squares. The kernels share that time by what each adds to it.
void TimeTogether(llvm::ArrayRef<Kernel> kernels, const DeviceRates& rates, double scale,
                  Timeline& timeline, Spent& spent) {
  Spent sum;
  for (const Kernel& kernel : kernels) sum.Add(Price(kernel, rates));
  const double ms =
      sum.fetching() == 0 ? sum.computing() : std::hypot(sum.computing(), sum.fetching());
  if (ms <= 0) return;
  const double computing_share = scale * sum.computing() / ms;
  const double fetching_share = scale * sum.fetching() / ms;
  for (const Kernel& kernel : kernels) {
    const Spent own = kernels.size() == 1 ? sum : Price(kernel, rates);
    timeline.op_ms[kernel.op] =
        static_cast<float>((own.computing() * computing_share) + (own.fetching() * fetching_share));
  }
  spent.Add(sum, computing_share, fetching_share);
  timeline.total_ms += scale * ms;
}

std::string SizeText(double bytes) {
  constexpr double kMib = 1024.0 * 1024;
  if (bytes >= 1000 * kMib) return fmt::format("{:.3g} GiB", bytes / kMib / 1024);
  return bytes >= kMib ? fmt::format("{:.0f} MiB", bytes / kMib)
                       : fmt::format("{:.0f} KiB", std::ceil(bytes / 1024));
}

Decoding DescribeDecoding(const DecoderStep& step, const Workload& workload, const Spent& spent,
                          double total_ms) {
  double weights = 0;
  double states = 0;
  double flops = 0;
  for (const SegmentLoad& segment : workload.segments) {
    for (const Kernel& kernel : segment.kernels) {
      weights += kernel.stored_bytes;
      states += kernel.state_bytes;
      flops += kernel.flops;
    }
  }
  const std::string each =
      step.tokens == 1 ? "for each token" : fmt::format("for each {} tokens", step.tokens);
  const std::array<std::pair<double, std::string>, 6> bounds = {
      {{spent.weights, fmt::format("reading {} of weights {}", SizeText(weights), each)},
       {spent.states, fmt::format("reading {} of cache {}", SizeText(states), each)},
       {spent.arithmetic, fmt::format("{:.3g} GFLOP of arithmetic {}", flops / 1e9, each)},
       {spent.activations, "moving the cache and other tensors from op to op"},
       {spent.overhead, "the fixed cost of its many small ops"},
       {total_ms - spent.computing() - spent.fetching(),
        "the call itself, with its copies and device switches"}}};
  std::string bound = std::ranges::max(bounds).second;
  if (!step.is_whole) bound += "; the rate is for these layers alone";
  return {step.tokens, 1000 * static_cast<double>(step.tokens) / total_ms, std::move(bound)};
}

// What holds for every placement of a graph.
struct GraphFacts {
  Demands demands;
  std::optional<DecoderStep> step;
};

const GraphFacts& FactsOf(const Graph& graph) {
  if (!graph.timing_memo) {
    auto facts = std::make_shared<GraphFacts>(GraphFacts{Demands(graph)});
    facts->step = FindDecoderStep(graph, facts->demands);
    graph.timing_memo = std::move(facts);
  }
  return *static_cast<const GraphFacts*>(graph.timing_memo.get());
}

}  // namespace

struct LatencyModel::Impl {
  double ScaleOf(Device device) const {
    const auto found = scale.find(device);
    return found != scale.end() ? found->second : 1;
  }

  const Target& target;
  ChipRates rates;
  LatencyScale scale;
};

LatencyModel::LatencyModel(const Target& target, const Chip& chip, const LatencyScale& scale)
    : impl_(std::make_unique<Impl>(Impl{target, RatesOf(chip.name), scale})) {}
LatencyModel::~LatencyModel() = default;

std::optional<double> LatencyModel::Latency(const OpView& op, BackendId backend) const {
  const Demand demand = DemandOf(op);
  if (demand.role == Demand::Role::kUnknown) return std::nullopt;
  if (demand.role == Demand::Role::kView) return 0;
  const Device device = impl_->target.info().backends[backend].device;
  const Spent spent = Price(KernelOf(op.id(), demand, device), impl_->rates.on(device));
  return impl_->ScaleOf(device) * std::hypot(spent.computing(), spent.fetching());
}

std::optional<Timeline> LatencyModel::Time(const Graph& graph,
                                           llvm::ArrayRef<TimedSegment> segments) const {
  const GraphFacts& facts = FactsOf(graph);
  Timeline timeline{.op_ms = IdMap<OpId, Amount<float>>(graph.module.num_ops())};
  size_t ops = 0;
  size_t known = 0;
  for (const TimedSegment& segment : segments) {
    ops += segment.ops.size();
    for (const OpId op : segment.ops) {
      if (facts.demands[op].role == Demand::Role::kUnknown) continue;
      timeline.op_ms[op] = 0.0F;
      ++known;
    }
  }
  if (known == 0) return std::nullopt;

  const ChipRates& chip = impl_->rates;
  const Workload workload = FindWorkload(graph, facts.demands, impl_->target.info(), segments);
  Spent spent;
  timeline.entry_ms.reserve(segments.size());
  for (const SegmentLoad& segment : workload.segments) {
    const DeviceRates& rates = chip.on(segment.device);
    const double scale = impl_->ScaleOf(segment.device);
    // The ANE fetches weights for later kernels too; the others only for the one that is running.
    if (segment.device == kNeuralEngine) {
      TimeTogether(segment.kernels, rates, scale, timeline, spent);
    } else {
      for (const Kernel& kernel : segment.kernels)
        TimeTogether(kernel, rates, scale, timeline, spent);
    }
    timeline.entry_ms.push_back(scale *
                                (rates.launch_ms + (segment.copied_bytes / chip.copy_bytes) +
                                 (segment.is_handover ? chip.handover_ms : 0)));
    timeline.total_ms += timeline.entry_ms.back();
  }
  timeline.call_ms = impl_->ScaleOf(workload.segments.front().device) *
                     (chip.call_ms + (workload.interface_bytes / chip.copy_bytes));
  timeline.total_ms += timeline.call_ms;

  // Without the sizes of more than a few ops, the total is only a lower bound.
  constexpr double kLeastKnown = 0.9;
  if (static_cast<double>(known) < kLeastKnown * static_cast<double>(ops)) return timeline;
  const double spread = impl_->scale.empty() ? chip.spread : chip.timed_spread;
  timeline.range_ms = {timeline.total_ms / spread, timeline.total_ms * spread};
  if (facts.step) {
    timeline.decoding = DescribeDecoding(*facts.step, workload, spent, timeline.total_ms);
  }
  return timeline;
}

}  // namespace seamline::apple
