// How sure each op and the whole plan are, and which other outcomes are worth telling.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <utility>

#include "passes/partition/scenarios.h"
#include "passes/plan/build_plan.h"

namespace seamline {
namespace {

constexpr size_t kMostRivals = 8;
constexpr size_t kMostLeads = 2;  // each costs a shortest path

// How alike two sets of scenarios are, from 0 to 1.
double Overlap(Scenarios a, Scenarios b) {
  return (a | b) == 0 ? 0 : ShareOf(a & b) / ShareOf(a | b);
}

float StayingChance(const Departure& way) { return static_cast<float>(1 - ShareOf(way.anywhere)); }

llvm::ArrayRef<Stretch> RuntimeStretches(PlanState& state) {
  const bool is_path = state.info().placing == Placing::kShortestPath &&
                       state.options().strategy == Strategy::kRuntime;
  if (!is_path) return {};
  return FindStretches(state);
}

// Ops that leave for one device in much the same scenarios.
struct Exodus {
  double weight() const { return ShareOf(when) * static_cast<double>(ops.size()); }

  Device device;
  Scenarios when = 0;
  std::vector<int32_t> ops;
};

class ConfidenceBuilder {
 public:
  ConfidenceBuilder(PlanState& state, const LayerIndex& index, const Uncertainty& uncertainty,
                    Plan& plan)
      : state_(state),
        index_(index),
        plan_(plan),
        doubts_(uncertainty.doubts),
        departures_(uncertainty.departures) {}

  void Build() {
    plan_.probability = 1;
    if (departures_.way_of.empty()) return;
    RateOps();
    for (const Exodus& exodus : FindExoduses()) AddRival(exodus);
  }

 private:
  // An exact tie changes no cost, so it does not count against the plan.
  void RateOps() {
    constexpr double kStrayShare = 0.005;
    std::array<double, kScenarios> moved{};
    std::vector<float> probabilities;  // these two by way of departing
    std::vector<double> counts(departures_.ways.size());
    probabilities.reserve(counts.size());
    for (const Departure& way : departures_.ways) probabilities.push_back(StayingChance(way));
    for (size_t i = 0; i < plan_.ops.size(); ++i) {
      PlanOp& op = plan_.ops[i];
      if (!op.device) continue;
      ++running_;
      const uint32_t way = departures_.way_of[index_.speaker[i]];
      op.probability = probabilities[way];
      op.confidence = ConfidenceOf(op.probability);
      if (op.confidence != Confidence::kSure) doubted_.push_back(static_cast<int32_t>(i));
      if (op.margin != Margin::kTie) ++counts[way];
    }
    for (size_t way = 0; way < counts.size(); ++way) {
      for (Scenarios rest = departures_.ways[way].anywhere; rest != 0; rest &= rest - 1) {
        moved[std::countr_zero(rest)] += counts[way];
      }
    }
    const auto is_right = [&](double count) { return count <= kStrayShare * running_; };
    plan_.probability = static_cast<double>(llvm::count_if(moved, is_right)) / kScenarios;
  }

  // The weightiest set of ops that leave together leads, and takes in those that are like it.
  std::vector<Exodus> FindExoduses() const {
    constexpr double kAlike = 0.5;
    std::map<std::pair<Device, Scenarios>, std::vector<int32_t>> together;
    for (const int32_t i : doubted_) {
      const Departure& departure = departures_[index_.speaker[i]];
      together[{departure.rival, departure.to_rival}].push_back(i);
    }
    std::vector<Exodus> exact;
    exact.reserve(together.size());
    for (auto& [key, ops] : together) exact.push_back({key.first, key.second, std::move(ops)});
    std::ranges::stable_sort(exact, std::greater(), &Exodus::weight);
    std::vector<Exodus> leaders;
    for (Exodus& one : exact) {
      const auto leader = llvm::find_if(leaders, [&](const Exodus& other) {
        return other.device == one.device && Overlap(other.when, one.when) >= kAlike;
      });
      if (leader != leaders.end()) {
        llvm::append_range(leader->ops, one.ops);
      } else if (leaders.size() < kMostRivals) {
        leaders.push_back(std::move(one));
      }
    }
    std::ranges::stable_sort(leaders, std::greater(), &Exodus::weight);
    for (Exodus& leader : leaders) std::ranges::sort(leader.ops);
    return leaders;
  }

  // The chance that comes true in those very scenarios, if there is one.
  const Doubt* ChanceBehind(const Exodus& exodus) const {
    double most = 0.4;
    const Doubt* found = nullptr;
    for (const Doubt& doubt : doubts_) {
      if (doubt.kind != Doubt::Kind::kVerdict && doubt.kind != Doubt::Kind::kFailure) continue;
      const double overlap = Overlap(ComesTrue(doubt), exodus.when);
      if (overlap <= most) continue;
      most = overlap;
      found = &doubt;
    }
    return found;
  }

  // The factor that may shift most time between the two devices.
  const Doubt* FactorBehind(const Exodus& exodus, const IdMap<OpId, bool>& leaving) {
    const Device predicted = *plan_.ops[exodus.ops.front()].device;
    double most = 0;
    const Doubt* found = nullptr;
    for (const Doubt& doubt : doubts_) {
      const Device device = state_.DeviceOf(doubt.backend);
      if (device != exodus.device && device != predicted) continue;
      double ms =
          doubt.kind == Doubt::Kind::kLaunch ? state_.info().EstimatedEntryMs(doubt.backend) : 0;
      if (doubt.kind == Doubt::Kind::kRate) {
        for (const OpId op : doubt.ops.empty() ? state_.graph().ops : doubt.ops) {
          if (leaving[op]) ms += state_.Estimate(op, doubt.backend).value_or(0);
        }
      }
      if (ms * doubt.size <= most) continue;
      most = ms * doubt.size;
      found = &doubt;
    }
    return found;
  }

  // By how much the path is dearer once those ops are held to `device`.
  std::optional<double> LeadOver(Device device, const IdMap<OpId, bool>& leaving) const {
    double own = 0;
    double forced = 0;
    for (const Stretch& stretch : RuntimeStretches(state_)) {
      Chain::Allowed held = stretch.chain.allowed();
      for (size_t step = 0; step < held.size(); ++step) {
        const OpId op = stretch.ops(step).front();
        if (!leaving[op] || state_.BackendOn(device, state_.support[op].backends) == kNoBackend)
          continue;
        for (BackendId backend = 0; backend < state_.info().backends.size(); ++backend) {
          if (state_.DeviceOf(backend) != device) held[step].erase(backend);
        }
      }
      own += stretch.shortest.cost;
      forced += stretch.PathIf(held).cost;
    }
    return own > 0 && forced > own ? std::optional((forced - own) / own) : std::nullopt;
  }

  void AddRival(const Exodus& exodus) {
    IdMap<OpId, bool> leaving(state_.module().num_ops());
    for (const int32_t op : exodus.ops) {
      leaving[index_.speaker[op]] = true;
      plan_.ops[op].rival = static_cast<int32_t>(plan_.rivals.size());
    }
    const auto count = static_cast<double>(exodus.ops.size());
    const auto there =
        static_cast<double>(std::ranges::count(plan_.ops, exodus.device, &PlanOp::device));
    Rival rival{.device = exodus.device,
                .ops = exodus.ops,
                .is_whole = count >= 0.5 * running_ && count + there >= 0.9 * running_,
                .probability = ShareOf(exodus.when)};
    const Doubt* doubt = nullptr;
    if (llvm::all_of(exodus.ops,
                     [&](int32_t op) { return plan_.ops[op].margin == Margin::kTie; })) {
      rival.because = "the two cost the same, and the runtime breaks a tie either way";
    } else if (doubt = ChanceBehind(exodus); doubt == nullptr) {
      doubt = FactorBehind(exodus, leaving);
      if (plan_.rivals.size() < kMostLeads) rival.lead = LeadOver(exodus.device, leaving);
      rival.because = "several small doubts add up";
    }
    if (doubt != nullptr) {
      rival.because = doubt->about;
      rival.settle = doubt->settle;
    }
    plan_.rivals.push_back(std::move(rival));
  }

  PlanState& state_;
  const LayerIndex& index_;
  Plan& plan_;
  const std::vector<Doubt>& doubts_;
  const Departures& departures_;
  std::vector<int32_t> doubted_;  // the ops that are not sure
  double running_ = 0;            // the ops that have a device
};

}  // namespace

std::optional<Uncertainty> WeighDoubts(PlanState& state) {
  if (!state.options().recorded.empty() || state.options().is_trial) return std::nullopt;
  Uncertainty found{state.target().Doubts(state.graph(), state.support)};
  if (found.doubts.empty()) return found;
  found.departures = PlayScenarios(state, found.doubts, RuntimeStretches(state));
  // Only a rival asks which ops a doubt bears on.
  const auto is_sure = [](const Departure& way) {
    return ConfidenceOf(StayingChance(way)) == Confidence::kSure;
  };
  if (llvm::all_of(found.departures.ways, is_sure)) found.doubts.clear();
  return found;
}

void AddConfidence(PlanState& state, const LayerIndex& index, const Uncertainty& uncertainty,
                   Plan& plan) {
  ConfidenceBuilder(state, index, uncertainty, plan).Build();
}

}  // namespace seamline
