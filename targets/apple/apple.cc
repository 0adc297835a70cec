#include "targets/apple/apple.h"

#include <algorithm>
#include <string>
#include <utility>

#include "targets/apple/cost/edge_costs.h"
#include "targets/apple/cost/hoist.h"
#include "targets/apple/doubts.h"
#include "targets/apple/fallback.h"
#include "targets/apple/latency/latency.h"
#include "targets/apple/model_limits.h"
#include "targets/apple/os.h"
#include "targets/apple/profile_rules.h"
#include "targets/apple/rewrites/rewrites.h"
#include "targets/apple/units.h"
#include "targets/registry.h"

namespace seamline {
namespace apple {
namespace {

// What Core ML charges to change backend, to launch the GPU or ANE, and to end on either.
// The GPU is launched for each of its segments, and the ANE only for its first.
constexpr double kHandoverMs = 0.125;
constexpr std::string_view kClassicCpu = "classic_cpu";

TargetInfo Describe(const Chip& chip, int os, const std::string& name, Units units) {
  const auto roofline = [&](Device device) { return chip.rooflines[device.standard_position()]; };
  // No record moves its last op to the CPU merely to escape the GPU's higher floor.
  const bool has_floors = chip.costs.rate(Device::kGpu, CostKind::kFloor).has_value();
  const double gpu_finish_ms = kHandoverMs - (has_floors ? 0.01 : 0);
  return {
      .name = name,
      .title = chip.title,
      .family = "apple",
      .data = "targets/apple/",
      .os = DescribeOs(os),
      .caveat = chip.caveat,
      .unit_choices = UnitChoices(),
      .units = std::string(UnitsName(units)),
      .backends = {{"bnns", Device::kCpu, roofline(Device::kCpu)},
                   {std::string(kClassicCpu), Device::kCpu, roofline(Device::kCpu)},
                   {"mps_graph", Device::kGpu, roofline(Device::kGpu), kHandoverMs, gpu_finish_ms},
                   {"ane", kNeuralEngine, roofline(kNeuralEngine), kHandoverMs, kHandoverMs,
                    kHandoverMs}},
      .accelerator = kNeuralEngine,
      .dialects = {"mil", "nn", "coreml"},
      .lowerings = {{"onnx", "mil", "ort-partition"}},
      .placing = Placing::kShortestPath,
      // As most recorded ties go.
      .ties = Ties::kFavourAccelerator,
      .ordering = chip.values.at("hoists_input_ops") != 0 ? Ordering::kOwn : Ordering::kFile,
      .estimate_label = "Core ML's own estimate, not latency",
      .estimate_is_latency = false,
      .estimates_alike = true,
      .estimated_change_ms = kHandoverMs,
      // Memory is shared, so a transfer is a hand-over and one pass over the tensor.
      .transfer_ms = 0.02,
      .transfer_gigabytes_per_second = roofline(kNeuralEngine).gigabytes_per_second};
}

// For tools/fit, which so tries other rates without planning again.
void ListCostFeatures(const Graph& graph, Review& review) {
  review.figures = IdMap<OpId, std::vector<Figure>>(graph.module.num_ops());
  for (const OpId op : graph.ops) {
    const std::optional<CostFeatures> features = FeaturesOf(OpView(graph.module, op));
    if (!features) continue;
    const std::string work = fmt::format("work_{}", CostKindName(features->kind));
    review.figures[op] = {
        {Symbol(work), Symbol("work"), Figure::Unit::kCount, features->work},
        {Symbol("traffic_bytes"), Symbol("traffic"), Figure::Unit::kBytes, features->bytes},
        {Symbol("rate_step"), Symbol("rate step"), Figure::Unit::kShare, features->step}};
  }
}

class AppleTarget : public Target {
 public:
  AppleTarget(Chip chip, std::vector<Profile> profiles, int os, const std::string& name,
              Units units)
      : chip_(std::move(chip)), profiles_(std::move(profiles)), os_(os) {
    LatencyScale scale;
    for (const Profile& profile : profiles_) {
      for (const auto& [device, factor] : profile.latency_scale) scale[device] = factor;
      chip_.costs.Overlay(profile.costs, profile.chip);
      if (profile.chip == chip_.name) chip_.caveat.clear();
    }
    Init(Describe(chip_, os, name, units));
    for (const auto& [name, value] : chip_.values) rules().SetChipValue(name, value);
    latency_.emplace(*this, chip_, scale);
    rules().SetChipValue("os", int64_t{os});
  }

  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    for (size_t i = 0; i < info().backends.size(); ++i) {
      const auto backend = static_cast<BackendId>(i);
      if (info().backends[i].device == kNeuralEngine) RefuseOtherShapes(graph, backend, support);
    }
    ApplyFallback(graph, chip_, info(), support);
    return {};
  }

  std::vector<Doubt> Doubts(const Graph& graph, const SupportTable& support) const override {
    return ListDoubts(graph, support, chip_, info());
  }

  std::vector<OpId> Order(const Graph& graph, BlockId block,
                          const Placement& placement) const override {
    return HoistInputOps(graph.module, block, [&](OpId op) {
      return placement[op] != kNoBackend && info().backends[placement[op]].device == kNeuralEngine;
    });
  }

  Estimates Estimate(const OpView& op) const override {
    Estimates estimates(info().backends.size());
    const std::optional<CostFeatures> features = FeaturesOf(op);
    for (size_t i = 0; features && i < estimates.size(); ++i) {
      estimates[i] = EstimateOn(info().backends[i], chip_.costs, *features);
    }
    return estimates;
  }

  std::optional<double> Latency(const OpView& op, BackendId backend) const override {
    return latency_->Latency(op, backend);
  }
  std::optional<Timeline> Time(const Graph& graph,
                               llvm::ArrayRef<TimedSegment> segments) const override {
    return latency_->Time(graph, segments);
  }

  Result<Review> Assess(const Graph& graph, const Placement& placement,
                        const std::vector<std::vector<OpId>>& /*segments*/) const override {
    Review review;
    AssessOs(graph, os_, review);
    const bool uses_ane = std::ranges::any_of(graph.ops, [&](OpId op) {
      return placement[op] != kNoBackend && info().backends[placement[op]].device == kNeuralEngine;
    });
    AssessSizeAndShapes(graph, chip_, uses_ane, review);
    AssessEdges(graph, info(), placement, review);
    if (chip_.is_refitted) ListCostFeatures(graph, review);
    for (const Profile& profile : profiles_) {
      review.notes.push_back(fmt::format(
          "Support and rates follow {} where it has a measurement{}.", profile.Citation(),
          profile.chip == chip_.name ? "" : ", although it is of another chip"));
    }
    return review;
  }

 private:
  Chip chip_;
  std::vector<Profile> profiles_;
  int os_;
  std::optional<LatencyModel> latency_;
};

}  // namespace

Result<std::unique_ptr<Target>> MakeAppleTarget(Chip chip, const std::vector<Profile>& profiles,
                                                const TargetOptions& options) {
  SL_ASSIGN(const int os, options.os.empty() ? Result<int>(kNewestOs) : ParseOs(options.os));
  const std::optional<Units> units =
      options.units.empty() ? Units::kAll : ParseUnits(options.units);
  if (!units) {
    return Fail("unknown compute units '{}'; there are all, cpu-and-ne, cpu-and-gpu and cpu-only",
                options.units);
  }
  const bool knows_ane = chip.knows_ane;
  std::unique_ptr<Target> target =
      std::make_unique<AppleTarget>(std::move(chip), profiles, os, options.name, *units);
  target->set_catalogue(AllPasses());
  // Shared definitions come first, by the order of the paths.
  SL_TRY(target->rules().AddEmbedded("targets/apple/rules/common/"));
  if (knows_ane) SL_TRY(target->rules().AddEmbedded("targets/apple/rules/ane/"));
  SL_TRY(AddRewrites(target->rules()));
  if (!profiles.empty()) SL_TRY(AddProfileRules(profiles, target->rules()));
  return target;
}

double EstimateOn(const Backend& backend, const CostTable& costs, const CostFeatures& features) {
  return backend.name == kClassicCpu ? costs.ClassicCpuMs(features)
                                     : costs.EstimateMs(backend.device, features);
}

}  // namespace apple
}  // namespace seamline
