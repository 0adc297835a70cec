#include "targets/ethos/target.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "targets/ethos/aborts.h"
#include "targets/ethos/advice.h"
#include "targets/ethos/configure.h"
#include "targets/ethos/estimate.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/order.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

constexpr BackendId kCpu = 0;
constexpr BackendId kNpu = 1;

Figure Count(std::string_view key, std::string_view label, double value) {
  return {Symbol(key), Symbol(label), Figure::Unit::kCount, value};
}
Figure Bytes(std::string_view key, std::string_view label, int64_t value) {
  return {Symbol(key), Symbol(label), Figure::Unit::kBytes, static_cast<double>(value)};
}

// For the rules: largest_weight_sum(op, limit).
std::optional<Attribute> WeightSum(const Module& module, const Uses&,
                                   std::span<const NativeArgument> arguments) {
  if (!arguments[0].op.valid() || !arguments[1].value) return std::nullopt;
  const OpView op(module, arguments[0].op);
  if (!op.Input("weight").valid()) return std::nullopt;
  return LargestWeightSum(module[op.Input("weight")], op.type() == "tfl.DEPTHWISE_CONV_2D",
                          AsInt(*arguments[1].value).value_or(0));
}

Flow MakeFlow(const Graph& graph, const Placement& placement) {
  IdMap<OpId, Fate> fates(graph.module.num_ops(), Fate::kDropped);
  for (const OpId op : graph.ops) {
    if (placement[op] != kNoBackend) {
      fates[op] = RunningFate({graph.module, op}, placement[op] == kNpu);
    }
  }
  return {graph.module, std::move(fates)};
}

// NPU operators whose weights are constants without values, as in text IR.
int64_t CountWithoutWeights(const Flow& flow) {
  int64_t count = 0;
  for (size_t i = 0; i < flow.module().num_ops(); ++i) {
    if (flow.fate(OpId(i)) != Fate::kNpu) continue;
    const OpView op(flow.module(), OpId(i));
    const ValueId weight = op.Input(op.Has("w_input") ? "w_input" : "weight");
    count += weight.valid() && flow.module()[weight].is_constant() &&
             !flow.module()[weight].constant->Bytes().ok();
  }
  return count;
}

class EthosTarget : public Target {
 public:
  EthosTarget(Hardware hardware, const std::string& version)
      : hardware_(std::move(hardware)), legacy_(version == "legacy") {
    const Accelerator& npu = hardware_.npu;
    const double gigahertz = hardware_.clock_hz / 1e9;
    // The CPU's rates are nominal, and enter no figure but the rough latency of --strategy fastest.
    Init({.name = npu.name,
          .title = fmt::format("Arm Ethos-U{} ({}, {}, Vela {})", npu.name.substr(7),
                               hardware_.system, hardware_.memory_mode, version),
          .family = "ethos-u",
          .data = "targets/ethos/",
          .backends = {{"cpu", Device::kCpu, {2 * gigahertz, 2 * gigahertz, 0}},
                       {"npu",
                        Device::kNpu,
                        {2 * gigahertz * static_cast<double>(npu.macs),
                         gigahertz * hardware_.sram.bytes_per_cycle,
                         Milliseconds(hardware_, 1000)}}},
          .accelerator = Device::kNpu,
          .host_runs_everything = true,
          .unlisted = Refusal{.rule = "unsupported_operator",
                              .message = "Vela does not compile this operator",
                              .evidence = Evidence::kDocumented,
                              .source = fmt::format("Arm Vela {} (Apache-2.0)",
                                                    legacy_ ? "5.1.0, legacy core" : version)},
          .dialects = {"tfl"},
          .ordering = Ordering::kOwn,
          .estimate_label = "NPU time only; CPU operators are not counted",
          .estimate_is_latency = false,
          .transfer_gigabytes_per_second = 1e9});
    rules().AddFunction("largest_weight_sum", 2, WeightSum);
    rules().SetChipValue("is_u85", npu.is_u85());
    rules().SetChipValue("vela", int64_t{version == "5.2.0" ? 520 : 510});
  }

  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    IdMap<OpId, bool> on_npu(graph.module.num_ops());
    for (const OpId op : graph.ops) on_npu[op] = support[op].backends.contains(kNpu);
    const IdMap<OpId, Fate> fates = FindFates(graph.module, on_npu);
    for (const OpId op : graph.ops) support[op].dropped = fates[op] == Fate::kDropped;
    return {};
  }

  Estimates Estimate(const OpView& op) const override {
    Estimates estimates = Target::Estimate(op);
    estimates[kCpu].reset();
    return estimates;
  }

  std::vector<OpId> Order(const Graph& graph, BlockId block,
                          const Placement& placement) const override {
    const Flow flow = MakeFlow(graph, placement);
    std::vector<OpId> order = legacy_ ? LegacySequence(flow, block) : Sequence(flow, block).ops;
    for (const OpId op : graph.module[block].ops) {
      if (placement[op] == kNoBackend) order.push_back(op);
    }
    return order;
  }

  bool IsBarrier(const OpView& op) const override { return IsPrecompiled(op); }

  Result<Review> Assess(const Graph& graph, const Placement& placement,
                        const std::vector<std::vector<OpId>>& segments) const override {
    const Flow flow = MakeFlow(graph, placement);
    WeightProfiles profiles(graph.module);
    const ModelEstimate estimate = EstimateModel(flow, hardware_, profiles);
    Review review = {
        .findings = Advise(flow, hardware_, estimate, segments),
        .totals = {Count("cycles", "cycles", estimate.cycles), Count("macs", "MACs", estimate.macs),
                   Use(estimate.macs, estimate.cycles),
                   Bytes("sram_bytes", "SRAM peak", estimate.sram_bytes),
                   Bytes("flash_bytes", "flash", estimate.flash_bytes),
                   Bytes("dram_bytes", "DRAM", estimate.dram_bytes)}};
    llvm::append_range(review.findings, FindAborts(flow, hardware_.npu, legacy_));
    review.figures.resize(graph.module.num_ops());
    review.ms.resize(graph.module.num_ops());
    int64_t precompiled = 0;
    for (const OpId op : graph.ops) {
      precompiled += IsPrecompiled({graph.module, op});
      if (flow.fate(op) != Fate::kNpu) continue;
      review.ms[op] = Milliseconds(hardware_, estimate.ops[op].cycles);
      review.figures[op] = Figures(estimate.ops[op]);
    }
    for (const FunctionId function : graph.functions) {
      if (legacy_) break;
      llvm::append_range(review.extra_regions,
                         Sequence(flow, graph.module[function].body).fragments);
    }
    if (!review.extra_regions.empty()) {
      review.notes.push_back(
          fmt::format("Between CPU operators Vela makes {} that only copy or convert a tensor, and "
                      "that the segments do not show.",
                      Plural(std::ssize(review.extra_regions), "more NPU region")));
    }
    if (hardware_.port_bytes != hardware_.npu.port_bytes) {
      review.notes.push_back(
          fmt::format("This NPU's ports are {} bytes wide, but Vela, and so this estimate, takes "
                      "them as {}: it assumes 8 only if the "
                      "system configuration's name starts with Ethos_U55.",
                      hardware_.npu.port_bytes, hardware_.port_bytes));
    }
    if (const int64_t count = CountWithoutWeights(flow); count > 0) {
      review.notes.push_back(fmt::format(
          "The file has no weights for {}, so the estimate takes them as incompressible. Plan the "
          ".tflite file for its true cycles and sizes.",
          Plural(count, "operator")));
    }
    if (legacy_) {
      review.notes.emplace_back(
          "Devices and regions are those of Vela's legacy core. Cycles and memory are what Vela "
          "5.1.0 would reach with those devices; the legacy core schedules and counts "
          "differently.");
    }
    if (precompiled > 0) {
      review.notes.push_back(
          fmt::format("The estimate leaves out {} that Vela has already compiled.",
                      Plural(precompiled, "operator")));
    }
    if (graph.functions.size() > 1) {
      review.notes.emplace_back("Each subgraph counts once, however often it runs.");
    }
    return review;
  }

 private:
  Figure Use(double macs, double cycles) const {
    return {Symbol("mac_utilisation"), Symbol("MAC use"), Figure::Unit::kShare,
            MacUse(hardware_, macs, cycles)};
  }

  std::vector<Figure> Figures(const OpEstimate& op) const {
    const bool dram = hardware_.external.kind == Memory::Kind::kDram;
    return {Count("cycles", "cycles", op.cycles),
            Count("macs", "MACs", op.macs),
            Use(op.macs, op.cycles),
            Bytes("sram_bytes", "SRAM in use", op.sram_bytes),
            Bytes("encoded_weight_bytes", "encoded weights", op.weight_bytes),
            Count("npu_cycles", "NPU cycles", op.npu_cycles),
            Count("sram_cycles", "SRAM cycles", op.sram_cycles),
            Count(dram ? "dram_cycles" : "flash_cycles", dram ? "DRAM cycles" : "flash cycles",
                  op.external_cycles)};
  }

  Hardware hardware_;
  bool legacy_;
};

Result<std::unique_ptr<Target>> Make(const TargetOptions& options) {
  SL_ASSIGN(Hardware hardware, ConfigureHardware(options.name, options.settings));
  const auto chosen = options.settings.find("vela-version");
  std::string version = chosen != options.settings.end() ? chosen->second : "5.1.0";
  if (version == "5.1" || version == "5.2") version += ".0";
  const bool legacy = version == "legacy";
  if (version != "5.1.0" && version != "5.2.0" && !legacy) {
    return Fail("--vela-version {}: expected 5.1.0 or 5.2.0, or legacy for the older Python core",
                Printable(version));
  }
  if (legacy && hardware.npu.is_u85()) {
    return Fail("--vela-version legacy: that core compiles only for an Ethos-U55 or U65");
  }
  auto target = std::make_unique<EthosTarget>(std::move(hardware), version);
  if (legacy) SL_TRY(target->rules().AddEmbedded("targets/ethos/legacy_rules/"));
  SL_TRY(target->rules().AddEmbedded(legacy ? "targets/ethos/rules/7-advice"
                                            : "targets/ethos/rules/"));
  return target;
}

void FinishRecord(Record& record) {
  record.dialect = "tfl";
  record.accelerator = Device::kNpu;
}

}  // namespace
}  // namespace seamline::ethos

namespace seamline {

TargetFamily EthosFamily() {
  return {
      .name = "ethos-u",
      .names = ethos::AcceleratorNames,
      .make = ethos::Make,
      .settings =
          {{"config", "Ethos-U: a Vela .ini file"},
           {"system-config", "Ethos-U: a system configuration, as in Ethos_U55_Deep_Embedded"},
           {"memory-mode", "Ethos-U: Sram_Only, Shared_Sram, Dedicated_Sram_384KB and so on"},
           {"arena-cache-size", "Ethos-U: the bytes of SRAM that the model may use"},
           {"optimise", "Ethos-U: Performance (default) or Size"},
           {"vela-version", "Ethos-U: the release to follow, 5.1.0 (default), 5.2.0 or legacy"}},
      .default_for = {{"tflite", "ethos-u55-128"}},
      .record_readers = {{"vela-model", ethos::ReadCompiledModel, ethos::FinishRecord},
                         {"vela-layers", ethos::ReadLayerTable, ethos::FinishRecord},
                         {"vela-printout", ethos::ReadPrintout, ethos::FinishRecord}}};
}

}  // namespace seamline
