#include "targets/ethos/advice.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "ir/ops/op_view.h"
#include "ir/ops/work.h"
#include "ir/support/strings.h"

namespace seamline::ethos {
namespace {

constexpr double kHotShare = 0.10;
// Layers that together take less than this share of the cycles are not worth a remark.
constexpr double kNotableShare = 0.05;
constexpr double kLowConvolutionUse = 0.30;
constexpr double kLowDepthwiseUse = 0.03;
// A rough cost of starting the NPU and handling its interrupt, in operations that the CPU could
// have done meanwhile. It is an assumption, not a measurement.
constexpr double kOperationsPerStart = 2000;

std::string Percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

class Adviser {
 public:
  Adviser(const Flow& flow, const Hardware& hardware, const ModelEstimate& estimate,
          const std::vector<std::vector<OpId>>& segments)
      : flow_(flow),
        module_(flow.module()),
        hardware_(hardware),
        estimate_(estimate),
        segments_(segments) {
    for (const std::vector<OpId>& segment : segments) {
      for (const OpId op : segment) {
        if (estimate.ops[op].cycles > 0) by_cost_.push_back(op);
      }
    }
    std::ranges::stable_sort(by_cost_, std::greater(),
                             [&](OpId op) { return estimate.ops[op].cycles; });
  }

  std::vector<Finding> Run() && {
    SramBudget();
    CpuOperators();
    SmallRegions();
    HotLayers();
    MemoryBound();
    LowMacUse();
    CostlyActivations();
    return std::move(findings_);
  }

 private:
  void Add(std::string rule, std::string message, std::string fix, std::vector<OpId> ops) {
    findings_.push_back(
        {FindingKind::kAdvice,
         {.rule = std::move(rule), .message = std::move(message), .fix = std::move(fix)},
         std::move(ops)});
  }

  template <typename Test>
  std::vector<OpId> Select(Test test) const {
    std::vector<OpId> ops;
    for (const OpId op : by_cost_) {
      if (test(OpView(module_, op), estimate_.ops[op])) ops.push_back(op);
    }
    return ops;
  }

  double Share(const std::vector<OpId>& ops) const {
    double cycles = 0;
    for (const OpId op : ops) cycles += estimate_.ops[op].cycles;
    return ops.empty() ? 0 : cycles / estimate_.cycles;
  }

  // "3 CONV_2D, 1 ADD", the commonest first.
  std::string Types(const std::vector<OpId>& ops) const {
    constexpr size_t kListed = 4;
    std::map<std::string_view, int> counts;
    for (const OpId op : ops) ++counts[module_[op].type.base()];
    std::vector<std::pair<std::string_view, int>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    parts.reserve(sorted.size());
    for (const auto& [type, count] : sorted) parts.push_back(fmt::format("{} {}", count, type));
    if (parts.size() > kListed) {
      parts.resize(kListed);
      parts.emplace_back("and others");
    }
    return Join(parts, ", ");
  }

  std::string Summary(const std::vector<OpId>& ops) const {
    return fmt::format("{} of the cycles ({})", Percent(Share(ops)), Types(ops));
  }

  // Only what this chip and its system can do: a U55's second port is read-only.
  std::string SramRemedies() const {
    std::string text = "shrink the largest feature maps";
    if (!hardware_.minimise_sram) text += ", or try --optimise Size";
    if (hardware_.npu.family == Family::kU55) return text;
    return text + (hardware_.external.kind == Memory::Kind::kDram
                       ? ", or keep them in DRAM with a Dedicated_Sram memory mode"
                       : ", or use a system with DRAM and a Dedicated_Sram memory mode");
  }

  // A cache cannot overflow: what does not fit stays in DRAM.
  void SramBudget() {
    if (hardware_.sram_is_cache || estimate_.sram_bytes <= hardware_.sram_budget) return;
    Add("sram_over_budget",
        fmt::format("the model needs {} of SRAM, above the {} given",
                    FormatBytes(estimate_.sram_bytes), FormatBytes(hardware_.sram_budget)),
        SramRemedies(), Select([&](const OpView&, const OpEstimate& cost) {
          return cost.sram_bytes > hardware_.sram_budget;
        }));
    Finding& overrun = findings_.back();
    overrun.kind = FindingKind::kHazard;
    overrun.about.certainty = Certainty::kCertain;
    overrun.about.found = FormatBytes(estimate_.sram_bytes);
    overrun.about.limit = FormatBytes(hardware_.sram_budget);
    overrun.about.source = "Seamline's model of the schedule that Arm's Vela makes";
  }

  void CpuOperators() {
    std::vector<OpId> ops;
    size_t floating = 0;
    for (const std::vector<OpId>& segment : segments_) {
      for (const OpId id : segment) {
        const OpView op(module_, id);
        if (flow_.fate(id) != Fate::kHost || IsPrecompiled(op)) continue;
        ops.push_back(id);
        floating += op.kind() != OpKind::kQuantize && IsFloat(op.ResultType().dtype);
      }
    }
    if (ops.empty()) return;
    const bool only_converts =
        llvm::all_of(ops, [&](OpId op) { return OpView(module_, op).kind() == OpKind::kQuantize; });
    Add("cpu_operators",
        fmt::format("{} on the CPU ({}), whose time is not in the estimate",
                    Plural(std::ssize(ops), "operator runs", "operators run"), Types(ops)),
        only_converts ? "give the model integer inputs and outputs when converting it"
        : 2 * floating > ops.size()
            ? "quantise the whole model to int8"
            : "replace them, or move them to the start or the end of the model",
        ops);
  }

  void SmallRegions() {
    std::vector<OpId> ops;
    int64_t count = 0;
    for (const std::vector<OpId>& segment : segments_) {
      if (segments_.size() == module_.num_functions() ||
          flow_.fate(segment.front()) != Fate::kNpu) {
        continue;
      }
      double operations = 0;
      for (const OpId op : segment) {
        operations += CountWork({module_, op}).flops.value_or(kOperationsPerStart);
      }
      if (operations >= kOperationsPerStart) continue;
      ++count;
      llvm::append_range(ops, segment);
    }
    if (count == 0) return;
    Add("small_npu_regions",
        fmt::format(
            "{} under {} arithmetic operations ({}), which is unlikely to repay starting the NPU",
            Plural(count, "NPU region does", "NPU regions each do"),
            FormatCount(std::llround(kOperationsPerStart)), Types(ops)),
        "remove the CPU operators around them, or keep them on the CPU with Vela's --ignore-ops",
        ops);
  }

  // In a short model every layer has a large share, so a hot one must also be twice the average.
  void HotLayers() {
    const double threshold =
        estimate_.cycles *
        std::max(kHotShare, 2 / static_cast<double>(std::max<size_t>(by_cost_.size(), 1)));
    const auto ops =
        Select([&](const OpView&, const OpEstimate& cost) { return cost.cycles >= threshold; });
    if (ops.empty()) return;
    Add("hot_layers",
        fmt::format("{} {}", Plural(std::ssize(ops), "layer takes", "layers take"), Summary(ops)),
        "make these smaller first", ops);
  }

  static bool IsMemoryBound(const OpEstimate& cost) { return cost.cycles > 1.25 * cost.npu_cycles; }

  void MemoryBound() {
    const auto ops =
        Select([](const OpView&, const OpEstimate& cost) { return IsMemoryBound(cost); });
    if (Share(ops) < kNotableShare) return;
    const auto weighted = Select([](const OpView&, const OpEstimate& cost) {
      return IsMemoryBound(cost) && cost.weight_bytes > 0 &&
             cost.external_cycles >= cost.sram_cycles;
    });
    Add("memory_bound",
        fmt::format("{} for memory, in {}", Plural(std::ssize(ops), "layer waits", "layers wait"),
                    Summary(ops)),
        2 * Share(weighted) > Share(ops) ? "prune or cluster their weights (the what-if command "
                                           "estimates the gain), or use faster memory"
                                         : "shrink their feature maps, or give the NPU more SRAM",
        ops);
  }

  void LowMacUse() {
    const auto ops = Select([&](const OpView& op, const OpEstimate& cost) {
      const double floor =
          op.type() == "tfl.DEPTHWISE_CONV_2D" ? kLowDepthwiseUse : kLowConvolutionUse;
      return (op.kind() == OpKind::kConv || op.kind() == OpKind::kConvTranspose) &&
             !IsMemoryBound(cost) && MacUse(hardware_, cost.macs, cost.cycles) < floor;
    });
    if (Share(ops) < kNotableShare) return;
    Add("low_mac_use",
        fmt::format("{} most of the MAC array idle, in {}",
                    Plural(std::ssize(ops), "convolution leaves", "convolutions leave"),
                    Summary(ops)),
        "use channel counts that are multiples of 16; with very few input channels, use a smaller "
        "kernel",
        ops);
  }

  void CostlyActivations() {
    const auto ops = Select([](const OpView& op, const OpEstimate&) {
      return op.kind() == OpKind::kActivation || op.kind() == OpKind::kSoftmax;
    });
    if (Share(ops) < kNotableShare) return;
    Add("costly_activations",
        fmt::format("activations that run as passes of their own take {}", Summary(ops)),
        "RELU and RELU6 cost nothing after a convolution; a final SOFTMAX can go if only the top "
        "class matters",
        ops);
  }

  const Flow& flow_;
  const Module& module_;
  const Hardware& hardware_;
  const ModelEstimate& estimate_;
  const std::vector<std::vector<OpId>>& segments_;
  std::vector<OpId> by_cost_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> Advise(const Flow& flow, const Hardware& hardware,
                            const ModelEstimate& estimate,
                            const std::vector<std::vector<OpId>>& segments) {
  return Adviser(flow, hardware, estimate, segments).Run();
}

}  // namespace seamline::ethos
