#include "targets/apple/doubts.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "ir/support/strings.h"
#include "targets/apple/fallback.h"
#include "targets/apple/profile_rules.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

// Too small to come true in any scenario but by luck.
constexpr double kNegligibleChance = 0.004;
// Most rates are nearly right and a few far off, so their spread overstates the usual error. Set on
// families that were left out of the fit, whose wrong plans begin to be called sure near 0.7.
constexpr double kSpreadCalibration = 0.8;
constexpr std::string_view kProbeIt = "seamline probe MODEL -o probes";
constexpr std::string_view kCaptureIt = "capture the model's own plan on this chip";

std::string DescribeRate(const Rate& rate, CostKind kind, Device device, const Chip& chip) {
  std::string what = fmt::format("rate for {}", CostKindName(kind));
  if (kind == CostKind::kBytes) what = "bandwidth";
  if (kind == CostKind::kFloor) what = "least cost of an op";
  if (kind == CostKind::kLayer) what = "rate for NeuralNetwork layers";
  std::string how = "is measured on few shapes";
  if (rate.basis == Rate::Basis::kPlacements) how = "is inferred from placements";
  if (rate.chip != chip.name) how = fmt::format("is inferred from the {}", ChipTitle(rate.chip));
  if (rate.basis == Rate::Basis::kAssumed) how = "is assumed";
  return fmt::format("this chip's {} {} {}", DeviceLabel(device), what, how);
}

void AddRateDoubts(const Graph& graph, const Chip& chip, const TargetInfo& info,
                   std::vector<Doubt>& doubts) {
  std::array<std::array<std::vector<OpId>, kNumCostKinds>, std::size(kAppleDevices)> users;
  using Lists = llvm::SmallVector<std::vector<OpId>*, std::size(kAppleDevices)>;
  const auto lists_of = [&](OpId op) {
    Lists lists;
    const std::optional<CostFeatures> features = FeaturesOf(OpView(graph.module, op));
    if (!features) return lists;
    for (const Device device : kAppleDevices) {
      const CostKind kind = chip.costs.Bottleneck(device, *features);
      lists.push_back(&users[device.standard_position()][static_cast<size_t>(kind)]);
    }
    return lists;
  };
  AlikeMemo<Lists> known(graph.alike);
  for (const OpId op : graph.ops) {
    for (std::vector<OpId>* list : known.Get(op, [&] { return lists_of(op); })) list->push_back(op);
  }
  for (BackendId backend = 0; backend < info.backends.size(); ++backend) {
    const Device device = info.backends[backend].device;
    for (size_t i = 0; i < kNumCostKinds; ++i) {
      const std::vector<OpId>& ops = users[device.standard_position()][i];
      if (ops.empty()) continue;
      const auto kind = static_cast<CostKind>(i);
      const Rate& rate = *chip.costs.rate(device, kind);
      const double spread = chip.track_record.SpreadOf(rate, kind, device, chip.name);
      if (spread == 0) continue;
      doubts.push_back({Doubt::Kind::kRate, backend, kSpreadCalibration * spread, ops,
                        DescribeRate(rate, kind, device, chip), std::string(kProbeIt)});
    }
  }
}

// Ops that one rule refuses go wrong together, and so do those of one type that it accepts.
class VerdictDoubts {
 public:
  VerdictDoubts(const Graph& graph, const SupportTable& support, const Chip& chip,
                BackendId backend, Device device)
      : module_(graph.module), support_(support), chip_(chip), backend_(backend), device_(device) {}

  void Add(OpId op) {
    const OpSupport& verdict = support_[op];
    const RuleInfo* rule = support_.RuleOf(op, backend_);
    const auto* rejection = llvm::find_if(verdict.rejections, [&](const OpSupport::Rejection& one) {
      return one.backend == backend_;
    });
    const bool refused = rejection != verdict.rejections.end();
    // Otherwise the user has overruled the rules.
    if (rule == nullptr && !(refused && rejection->refusal.rule == "unknown_op")) return;
    const bool by_rule = refused && rule != nullptr;
    const bool is_wholesale = by_rule && rule->kind == RuleKind::kSupport;
    const bool undecided = !refused && verdict.undecided && device_ == kNeuralEngine;
    const Symbol subject = is_wholesale ? Symbol(rejection->refusal.rule)
                           : by_rule    ? Symbol()
                                        : module_[op].type;
    const RuleInfo* origin = is_wholesale ? nullptr : rule;
    const auto [at, added] =
        positions_.try_emplace({origin, (2 * subject.id()) + (undecided ? 1 : 0)}, doubts_.size());
    if (added) {
      Doubt& doubt =
          doubts_.emplace_back(Doubt{.kind = Doubt::Kind::kVerdict, .backend = backend_});
      doubt.settle = is_wholesale ? kCaptureIt : kProbeIt;
      if (rule == nullptr) {
        doubt.size = Chance({}, Evidence::kUnknown);
        doubt.about = fmt::format("no rule knows {}", subject.base());
      } else if (refused) {
        DoubtRefusal(rejection->refusal, is_wholesale || IsOurs(*rule), doubt);
      } else {
        DoubtAcceptance(*rule, subject, undecided, doubt);
      }
    }
    doubts_[at->second].ops.push_back(op);
  }

  void MoveTo(std::vector<Doubt>& doubts) && {
    for (Doubt& doubt : doubts_) {
      if (doubt.size >= kNegligibleChance) doubts.push_back(std::move(doubt));
    }
  }

 private:
  // A user's rule is taken at its word, and so is what a profile has measured.
  static bool IsOurs(const RuleInfo& rule) {
    return rule.file.starts_with("targets/apple/") ||
           (rule.states_evidence && rule.evidence >= Evidence::kInferred);
  }

  double Chance(std::string_view subject, Evidence evidence) const {
    return chip_.track_record.ChanceWrong(device_, subject, evidence,
                                          chip_.values.at("generation"));
  }

  void DoubtRefusal(const Refusal& refusal, bool is_ours, Doubt& doubt) const {
    if (!is_ours) return;
    if (refusal.rule.starts_with(kFallbackRulePrefix)) {
      // One doubt, whichever devices the fallback takes ops from.
      doubt.size = chip_.track_record.ChanceWrong(kNeuralEngine, refusal.rule, refusal.evidence,
                                                  chip_.values.at("generation"));
      doubt.about = "few records show this fallback of the whole model";
      return;
    }
    doubt.size = Chance(refusal.rule, refusal.evidence);
    doubt.about = fmt::format("the {}'s refusal {} has little evidence on this chip",
                              DeviceLabel(device_), refusal.rule);
  }

  void DoubtAcceptance(const RuleInfo& rule, Symbol type, bool undecided, Doubt& doubt) const {
    if (!IsOurs(rule)) return;
    if (undecided) {
      doubt.size = Chance({}, Evidence::kInferred);
      doubt.about = fmt::format("a limit on {} could not be checked", type.base());
    } else if (rule.conditional && !rule.name.starts_with(kProfileRulePrefix)) {
      doubt.size = Chance({}, rule.evidence);
      doubt.about = fmt::format("the rule {} has little evidence on this chip", rule.name);
    } else {
      doubt.size = Chance(type.str(), rule.evidence);
      doubt.about =
          fmt::format("few records show {} on this chip's {}", type.base(), DeviceLabel(device_));
    }
  }

  const Module& module_;
  const SupportTable& support_;
  const Chip& chip_;
  BackendId backend_;
  Device device_;
  llvm::DenseMap<std::pair<const RuleInfo*, uint32_t>, size_t> positions_;
  std::vector<Doubt> doubts_;
};

}  // namespace

std::vector<Doubt> ListDoubts(const Graph& graph, const SupportTable& support, const Chip& chip,
                              const TargetInfo& info) {
  std::vector<Doubt> doubts;
  if (info.backends.back().device == Device::kCpu) return doubts;
  AddRateDoubts(graph, chip, info, doubts);
  for (BackendId backend = 0; backend < info.backends.size(); ++backend) {
    const Device device = info.backends[backend].device;
    if (device == Device::kCpu) continue;
    VerdictDoubts verdicts(graph, support, chip, backend, device);
    for (const OpId op : graph.ops) verdicts.Add(op);
    std::move(verdicts).MoveTo(doubts);
    if (device != kNeuralEngine) continue;
    FailureRisk risk = RiskOfFailure(graph, chip, support);
    doubts.push_back({Doubt::Kind::kFailure,
                      backend,
                      risk.chance,
                      {},
                      std::move(risk.about),
                      std::string(kCaptureIt)});
  }
  return doubts;
}

}  // namespace seamline::apple
