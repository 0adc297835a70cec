#include "passes/partition/scenarios.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

using Lanes = std::array<double, kScenarios>;  // a figure in each scenario
using ByBackend = std::array<Scenarios, kMaxBackends>;

constexpr Scenarios kAllScenarios = ~Scenarios{0};

// The scenarios in which `a` is at most `b`. Compilers do not vectorise this by themselves.
Scenarios AtMost(const Lanes& a, const Lanes& b) {
  using Pair = double __attribute__((vector_size(16)));
  using Bits = Scenarios __attribute__((vector_size(16)));
  Bits some = {0, 0};
  Bits bits = {1, 2};
  for (int i = 0; i < kScenarios; i += 2, bits <<= 2) {
    some |= bits & std::bit_cast<Bits>(Pair{a[i], a[i + 1]} <= Pair{b[i], b[i + 1]});
  }
  return some[0] | some[1];
}

// The engine's numbers are fixed by the standard, unlike those of std::shuffle.
std::array<int, kScenarios> Strata(std::mt19937_64& random) {
  std::array<int, kScenarios> strata{};
  std::iota(strata.begin(), strata.end(), 0);
  for (size_t i = kScenarios - 1; i > 0; --i) std::swap(strata[i], strata[random() % (i + 1)]);
  return strata;
}

// The middles of the standard normal distribution's 64ths.
const Lanes& NormalQuantiles() {
  static const Lanes quantiles = [] {
    Lanes all{};
    for (int i = 0; i < kScenarios; ++i) {
      for (int halving = 0; halving < 24; ++halving) {
        const double below = std::erfc(-all[i] / std::numbers::sqrt2) / 2;
        all[i] += std::ldexp(below < (i + 0.5) / kScenarios ? 2.0 : -2.0, -halving);
      }
    }
    return all;
  }();
  return quantiles;
}

void ScaleLanes(Lanes& factors, std::string_view about, double spread) {
  std::mt19937_64 random(StableHash(about));
  const std::array<int, kScenarios> strata = Strata(random);
  for (int i = 0; i < kScenarios; ++i)
    factors[i] *= std::exp(spread * NormalQuantiles()[strata[i]]);
}

// What the doubts do to an op on one backend. Ops under the same doubts share one.
struct Effect {
  void Add(const Doubt& doubt) {
    if (doubt.kind == Doubt::Kind::kRate) ScaleLanes(factors, doubt.about, doubt.size);
    if (doubt.kind == Doubt::Kind::kVerdict) reversed |= ComesTrue(doubt);
  }

  Lanes factors{};
  Scenarios reversed = 0;
};

class ScenarioPlayer {
 public:
  ScenarioPlayer(PlanState& state, const std::vector<Doubt>& doubts)
      : state_(state),
        info_(state.info()),
        width_(static_cast<BackendId>(info_.backends.size())),
        effects_(width_),
        launches_(width_),
        departures_(state.module().num_ops()) {
    // Core ML breaks exact ties either way, so no two backends' rates are quite the same.
    constexpr double kTieSpread = 1e-3;
    for (BackendId backend = 0; backend < width_; ++backend) {
      launches_[backend].fill(1);
      effects_[backend].factors.fill(1);
      ScaleLanes(effects_[backend].factors, info_.backends[backend].name, kTieSpread);
    }
    for (const Doubt& doubt : doubts) AddWholesale(doubt);
    effect_of_.resize(state.module().num_ops() * width_);
    for (size_t i = 0; i < effect_of_.size(); ++i) effect_of_[i] = i % width_;
    for (const Doubt& doubt : doubts) AddToOps(doubt);
  }

  void PlayGreedily() {
    const BackendId accelerator = state_.BackendOn(info_.accelerator, state_.all_backends());
    for (const OpId op : state_.graph().ops) {
      const BackendId placed = state_.placement[op];
      if (placed == kNoBackend) continue;
      ByBackend on{};
      on[placed] = Allowed(op, placed);
      if (accelerator != kNoBackend && !state_.support[op].backends.contains(accelerator)) {
        on[accelerator] = Allowed(op, accelerator);
        on[placed] &= ~on[accelerator];
      }
      on[0] |= ~std::reduce(on.begin(), on.end(), Scenarios{0}, std::bit_or());
      Record(op, on);
    }
  }

  // The same path as Chain::Shortest. Entering a backend costs the same from any other, so a step
  // either stays on its backend or comes from the cheapest one, and a bit says which.
  void PlayShortestPath(Stretch& stretch) {
    const size_t size = stretch.chain.size();
    std::vector<Scenarios> stays(size * width_);
    std::vector<Scenarios> cheapest(size * width_);
    std::vector<Lanes> reached(width_);
    Lanes least{};
    // Only each backend's cheapest path remembers the one launch, which is near enough here.
    const BackendId once = LaunchedOnce(info_);
    ByBackend launched{};
    Scenarios least_launched = kAllScenarios;  // at the start, the entry is the launch
    for (size_t step = 0; step < size; ++step) {
      const ByBackend allowed = AllowedTogether(stretch.ops(step));
      for (BackendId to = 0; to < width_; ++to) {
        if (allowed[to] == 0) {
          reached[to].fill(Chain::kRefused);
          continue;
        }
        double entry =
            step == 0 ? info_.backends[to].estimated_launch_ms : info_.EstimatedEntryMs(to);
        if (info_.estimates_transfers && (step > 0 || to > 0))
          entry += stretch.chain.transfer(step);
        if (step == 0) reached[to].fill(Chain::kRefused);
        const Scenarios stay = stays[(step * width_) + to] =
            to == once && least_launched != kAllScenarios
                ? Arrive(reached[to], WithLaunch(least, ~least_launched, to), entry, launches_[to])
                : Arrive(reached[to], least, entry, launches_[to]);
        const Scenarios inherited = step == 0 ? 0 : ~stay & least_launched;
        launched[to] = to == once ? kAllScenarios : (stay & launched[to]) | inherited;
        Charge(reached[to], stretch.ops(step), to, allowed[to]);
      }
      if (step + 1 == size) Finish(stretch, reached);
      FindCheapest(reached, least, &cheapest[step * width_]);
      least_launched = 0;
      for (BackendId at = 0; at < width_; ++at) {
        least_launched |= cheapest[(step * width_) + at] & launched[at];
      }
    }

    ByBackend on{};
    Scenarios moving = kAllScenarios;
    for (size_t step = size; step-- > 0;) {
      for (BackendId at = 0; at < width_; ++at) on[at] |= moving & cheapest[(step * width_) + at];
      for (const OpId op : stretch.ops(step)) Record(op, on);
      moving = 0;
      for (BackendId at = 0; at < width_; ++at) {
        moving |= on[at] & ~stays[(step * width_) + at];
        on[at] &= stays[(step * width_) + at];
      }
    }
  }

  IdMap<OpId, Departure> Take() && { return std::move(departures_); }

 private:
  void AddWholesale(const Doubt& doubt) {
    if (doubt.kind == Doubt::Kind::kLaunch) {
      ScaleLanes(launches_[doubt.backend], doubt.about, doubt.size);
    } else if (doubt.kind == Doubt::Kind::kFailure) {
      failed_[doubt.backend] |= ComesTrue(doubt);
    } else if (doubt.ops.empty()) {
      effects_[doubt.backend].Add(doubt);
    }
  }

  void AddToOps(const Doubt& doubt) {
    llvm::SmallDenseMap<uint32_t, uint32_t> successors;
    for (const OpId op : doubt.ops) {
      uint32_t& effect = effect_of_[(size_t{op.index} * width_) + doubt.backend];
      const auto [next, is_new] =
          successors.try_emplace(effect, static_cast<uint32_t>(effects_.size()));
      if (is_new) {
        Effect both = effects_[effect];
        both.Add(doubt);
        effects_.push_back(both);
      }
      effect = next->second;
    }
  }

  const Effect& EffectOn(OpId op, BackendId backend) const {
    return effects_[effect_of_[(size_t{op.index} * width_) + backend]];
  }

  Scenarios Allowed(OpId op, BackendId backend) const {
    const Scenarios reversed = EffectOn(op, backend).reversed;
    return (state_.support[op].backends.contains(backend) ? ~reversed : reversed) &
           ~failed_[backend];
  }

  // The host takes what nothing else does.
  ByBackend AllowedTogether(llvm::ArrayRef<OpId> ops) const {
    ByBackend allowed{};
    Scenarios anywhere = 0;
    for (BackendId backend = 0; backend < width_; ++backend) {
      allowed[backend] = kAllScenarios;
      for (const OpId op : ops) allowed[backend] &= Allowed(op, backend);
      anywhere |= allowed[backend];
    }
    allowed[0] |= ~anywhere;
    return allowed;
  }

  Lanes WithLaunch(Lanes costs, Scenarios some, BackendId backend) const {
    for (; some != 0; some &= some - 1) {
      const int i = std::countr_zero(some);
      costs[i] += info_.backends[backend].estimated_launch_ms * launches_[backend][i];
    }
    return costs;
  }

  // Returns the scenarios in which staying is cheaper than coming from the cheapest backend.
  static Scenarios Arrive(Lanes& reached, const Lanes& least, double entry, const Lanes& factors) {
    Lanes entered;
    for (int i = 0; i < kScenarios; ++i) entered[i] = least[i] + (entry * factors[i]);
    const Scenarios stays = AtMost(reached, entered);
    if (stays == kAllScenarios) return stays;
    for (int i = 0; i < kScenarios; ++i)
      reached[i] = entered[i] < reached[i] ? entered[i] : reached[i];
    return stays;
  }

  void Charge(Lanes& reached, llvm::ArrayRef<OpId> ops, BackendId backend, Scenarios allowed) {
    constexpr double kLeastMs = 1e-6;  // so that an op without a cost is a tie too
    for (const OpId op : ops) {
      const double ms = state_.Estimate(op, backend).value_or(0) + kLeastMs;
      // A copy cannot alias `reached`, so the loop vectorises.
      const Lanes factors = EffectOn(op, backend).factors;
      for (int i = 0; i < kScenarios; ++i) reached[i] += ms * factors[i];
    }
    for (Scenarios refused = ~allowed; refused != 0; refused &= refused - 1) {
      reached[std::countr_zero(refused)] = Chain::kRefused;
    }
  }

  void Finish(Stretch& stretch, std::vector<Lanes>& reached) const {
    for (BackendId at = 0; at < width_; ++at) {
      double ms = info_.backends[at].estimated_finish_ms;
      if (info_.estimates_transfers && at > 0) ms += stretch.chain.transfer(stretch.chain.size());
      for (int i = 0; i < kScenarios; ++i) reached[at][i] += ms * launches_[at][i];
    }
  }

  // Sets `cheapest`, by backend, to the scenarios in which it is the first to reach `least`.
  void FindCheapest(const std::vector<Lanes>& reached, Lanes& least, Scenarios* cheapest) const {
    least = reached[0];
    for (BackendId at = 1; at < width_; ++at) {
      for (int i = 0; i < kScenarios; ++i) least[i] = std::min(least[i], reached[at][i]);
    }
    Scenarios open = kAllScenarios;
    for (BackendId at = width_; at-- > 0 && open != 0;) {
      const Scenarios here = AtMost(reached[at], least);
      cheapest[at] = here & open;
      open &= ~here;
    }
  }

  void Record(OpId op, const ByBackend& on) {
    if (state_.placement[op] == kNoBackend) return;
    const Device predicted = state_.DeviceOf(state_.placement[op]);
    Departure& departure = departures_[op];
    for (BackendId backend = 0; backend < width_; ++backend) {
      const Device device = state_.DeviceOf(backend);
      if (on[backend] == 0 || device == predicted) continue;
      Scenarios there = 0;
      for (BackendId twin = 0; twin < width_; ++twin)
        there |= state_.DeviceOf(twin) == device ? on[twin] : 0;
      departure.anywhere |= there;
      if (std::popcount(there) > std::popcount(departure.to_rival)) {
        departure.to_rival = there;
        departure.rival = device;
      }
    }
  }

  PlanState& state_;
  const TargetInfo& info_;
  BackendId width_;
  std::vector<Effect> effects_;      // the first are those of each backend's ops in general
  std::vector<uint32_t> effect_of_;  // by op, then backend
  std::vector<Lanes> launches_;      // factors, by backend
  ByBackend failed_{};
  IdMap<OpId, Departure> departures_;
};

}  // namespace

// A chance below one in 64 comes true in one scenario, or in none.
Scenarios ComesTrue(const Doubt& doubt) {
  std::mt19937_64 random(StableHash(doubt.about));
  const std::array<int, kScenarios> strata = Strata(random);
  const double offset = std::ldexp(static_cast<double>(random() >> 11), -53);
  Scenarios some = 0;
  for (int i = 0; i < kScenarios; ++i) {
    some |= static_cast<Scenarios>(strata[i] + offset < doubt.size * kScenarios) << i;
  }
  return some;
}

IdMap<OpId, Departure> PlayScenarios(PlanState& state, const std::vector<Doubt>& doubts,
                                     std::vector<Stretch>& stretches) {
  ScenarioPlayer player(state, doubts);
  if (stretches.empty()) player.PlayGreedily();
  for (Stretch& stretch : stretches) player.PlayShortestPath(stretch);
  return std::move(player).Take();
}

}  // namespace seamline
