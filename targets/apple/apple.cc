#include "targets/apple/apple.h"

#include <algorithm>
#include <string>
#include <utility>

#include "targets/apple/edge_costs.h"
#include "targets/apple/model_limits.h"
#include "targets/apple/os.h"
#include "targets/apple/profile_rules.h"
#include "targets/apple/rewrites/rewrites.h"

namespace seamline {
namespace apple {
namespace {

// What Core ML charges to change backend, to launch the GPU or ANE, and to end on either.
constexpr double kHandoverMs = 0.125;
constexpr std::string_view kClassicCpu = "classic_cpu";

TargetInfo Describe(const Chip& chip, int os, const TargetOptions& options) {
  const auto roofline = [&](Device device) { return chip.rooflines[static_cast<size_t>(device)]; };
  return {
      .name = options.name,
      .title = chip.title,
      .family = "apple",
      .os = DescribeOs(os),
      .caveat = chip.caveat,
      .units = options.units,
      .has_units = true,
      .backends = {{"bnns", Device::kCpu, roofline(Device::kCpu)},
                   {std::string(kClassicCpu), Device::kCpu, roofline(Device::kCpu)},
                   {"mps_graph", Device::kGpu, roofline(Device::kGpu), kHandoverMs, kHandoverMs},
                   {"ane", Device::kAne, roofline(Device::kAne), kHandoverMs, kHandoverMs}},
      .accelerator = Device::kAne,
      .dialects = {"mil", "nn", "coreml"},
      .placing = Placing::kShortestPath,
      .ordering = Ordering::kFile,
      .estimate_label = "Core ML's own estimate, not latency",
      .change_ms = kHandoverMs,
      // Memory is shared, so a transfer is a hand-over and one pass over the tensor.
      .transfer_ms = 0.02,
      .transfer_gigabytes_per_second = roofline(Device::kAne).gigabytes_per_second};
}

class AppleTarget : public Target {
 public:
  AppleTarget(Chip chip, std::vector<Profile> profiles, int os, const TargetOptions& options)
      : chip_(std::move(chip)), profiles_(std::move(profiles)), os_(os) {
    for (const Profile& profile : profiles_) {
      chip_.costs.Overlay(profile.costs);
      if (profile.chip == chip_.name) chip_.caveat.clear();
    }
    Init(Describe(chip_, os, options));
    for (const auto& [name, value] : chip_.values) rules().SetChipValue(name, value);
    rules().SetChipValue("os", int64_t{os});
  }

  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    for (size_t i = 0; i < info().backends.size(); ++i) {
      const auto backend = static_cast<BackendId>(i);
      if (info().backends[i].device == Device::kAne) RefuseOtherShapes(graph, backend, support);
    }
    return {};
  }

  Estimates Estimate(const OpView& op) const override {
    Estimates estimates(info().backends.size());
    const std::optional<CostFeatures> features = FeaturesOf(op);
    for (size_t i = 0; features && i < estimates.size(); ++i) {
      estimates[i] = EstimateOn(info().backends[i], chip_.costs, *features);
    }
    return estimates;
  }

  Result<Review> Assess(const Graph& graph, const Placement& placement,
                        const std::vector<std::vector<OpId>>& /*segments*/) const override {
    Review review;
    AssessOs(graph, os_, review);
    const bool uses_ane = std::ranges::any_of(graph.ops, [&](OpId op) {
      return placement[op] != kNoBackend && info().backends[placement[op]].device == Device::kAne;
    });
    AssessSizeAndShapes(graph, chip_, uses_ane, review);
    AssessEdges(graph, info(), placement, review);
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
};

Result<std::unique_ptr<Target>> Make(const TargetOptions& options) {
  const auto folder = options.settings.find("fitted");
  SL_ASSIGN(Chip chip,
            FindChip(options.name, folder != options.settings.end() ? folder->second : ""));
  std::vector<Profile> profiles;
  for (const std::string& path : options.profiles) {
    SL_ASSIGN(profiles.emplace_back(), Profile::Load(path));
  }
  return MakeAppleTarget(std::move(chip), profiles, options);
}

}  // namespace

Result<std::unique_ptr<Target>> MakeAppleTarget(Chip chip, const std::vector<Profile>& profiles,
                                                const TargetOptions& options) {
  SL_ASSIGN(const int os, options.os.empty() ? Result<int>(kNewestOs) : ParseOs(options.os));
  const bool knows_ane = chip.knows_ane;
  std::unique_ptr<Target> target =
      std::make_unique<AppleTarget>(std::move(chip), profiles, os, options);
  // Shared definitions come first, by the order of the paths.
  SL_TRY(target->rules().AddEmbedded("targets/apple/rules/common/"));
  if (knows_ane) SL_TRY(target->rules().AddEmbedded("targets/apple/rules/ane/"));
  SL_TRY(AddRewrites(target->rules()));
  SL_TRY(AddProfileRules(profiles, target->rules()));
  return target;
}

double EstimateOn(const Backend& backend, const CostTable& costs, const CostFeatures& features) {
  return backend.name == kClassicCpu ? costs.ClassicCpuMs(features)
                                     : costs.EstimateMs(backend.device, features);
}

}  // namespace apple

TargetFamily AppleFamily() {
  return {
      .name = "apple",
      .names = apple::ChipNames,
      .make = apple::Make,
      .settings = {{"fitted", "Apple: a folder from tools/fit, in place of the built-in rates"}}};
}

}  // namespace seamline
