#include "passes/partition/scenarios.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

using ByBackend = std::array<Scenarios, kMaxBackends>;

constexpr Scenarios kAllScenarios = ~Scenarios{0};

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
        departures_{.way_of = IdMap<OpId, uint32_t>(state.module().num_ops())} {
    // Core ML breaks exact ties either way, so no two backends' rates are quite the same.
    constexpr double kTieSpread = 1e-3;
    for (BackendId backend = 0; backend < width_; ++backend) {
      launches_[backend].fill(1);
      effects_[backend].factors.fill(1);
      ScaleLanes(effects_[backend].factors, info_.backends[backend].name, kTieSpread);
    }
    for (const Doubt& doubt : doubts) AddWholesale(doubt);
    effect_of_.resize(state.module().num_ops() * width_);
    for (size_t first = 0; first < effect_of_.size(); first += width_) {
      std::iota(&effect_of_[first], &effect_of_[first] + width_, 0);
    }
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
  void PlayShortestPath(const Stretch& stretch) {
    const size_t size = stretch.chain.size();
    std::vector<Scenarios> stays(size * width_);
    std::vector<Scenarios> cheapest(size * width_);
    std::vector<Lanes> reached(width_);
    Lanes least{};
    // Only each backend's cheapest path remembers the one launch, which is near enough here.
    const BackendId once = LaunchedOnce(info_);
    ByBackend launched{};
    std::array<double, kMaxBackends> entries{};
    for (BackendId to = 0; to < width_; ++to) entries[to] = info_.EstimatedEntryMs(to);
    Scenarios least_launched = kAllScenarios;  // at the start, the entry is the launch
    for (size_t step = 0; step < size; ++step) {
      const llvm::ArrayRef<OpId> ops = stretch.ops(step);
      const ByBackend allowed = AllowedTogether(ops);
      for (BackendId to = 0; to < width_; ++to) {
        if (allowed[to] == 0) {
          reached[to].fill(Chain::kRefused);
          continue;
        }
        double entry = step == 0 ? info_.backends[to].estimated_launch_ms : entries[to];
        if (info_.estimates_transfers && (step > 0 || to > 0))
          entry += stretch.chain.transfer(step);
        if (step == 0) reached[to].fill(Chain::kRefused);
        const Scenarios launches = to == once ? ~least_launched : 0;
        const Lanes& from = launches != 0 ? WithLaunch(least, launches, to) : least;
        const Scenarios stay = stays[(step * width_) + to] =
            lanes_.advance(reached[to], from, {entry, launches_[to]}, TimeOf(ops[0], to));
        const Scenarios inherited = step == 0 ? 0 : ~stay & least_launched;
        launched[to] = to == once ? kAllScenarios : (stay & launched[to]) | inherited;
        Charge(reached[to], ops.drop_front(), to, allowed[to]);
      }
      if (step + 1 == size) Finish(stretch, reached);
      lanes_.find_cheapest(reached, least, &cheapest[step * width_]);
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

  Departures Take() && { return std::move(departures_); }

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
    std::vector<uint32_t> successors;  // by effect; 0 until there is one
    for (const OpId op : doubt.ops) {
      uint32_t& effect = effect_of_[(size_t{op.index} * width_) + doubt.backend];
      if (effect >= successors.size()) successors.resize(effects_.size());
      uint32_t& next = successors[effect];
      if (next == 0) {
        next = static_cast<uint32_t>(effects_.size());
        Effect both = effects_[effect];
        both.Add(doubt);
        effects_.push_back(both);
      }
      effect = next;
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

  // `costs`, with the launch of `backend` added in some scenarios. Good until the next call.
  const Lanes& WithLaunch(const Lanes& costs, Scenarios some, BackendId backend) {
    const double launch = info_.backends[backend].estimated_launch_ms;
    const Lanes factors = launches_[backend];
    launching_ = costs;
    if (some == kAllScenarios) {
      for (int i = 0; i < kScenarios; ++i) launching_[i] += launch * factors[i];
      return launching_;
    }
    for (; some != 0; some &= some - 1) {
      const int i = std::countr_zero(some);
      launching_[i] += launch * factors[i];
    }
    return launching_;
  }

  ScaledTime TimeOf(OpId op, BackendId backend) {
    constexpr double kLeastMs = 1e-6;  // so that an op without a cost is a tie too
    return {state_.Estimate(op, backend).value_or(0) + kLeastMs, EffectOn(op, backend).factors};
  }

  void Charge(Lanes& reached, llvm::ArrayRef<OpId> ops, BackendId backend, Scenarios allowed) {
    for (const OpId op : ops) {
      const auto [ms, factors] = TimeOf(op, backend);
      for (int i = 0; i < kScenarios; ++i) reached[i] += ms * factors[i];
    }
    for (Scenarios refused = ~allowed; refused != 0; refused &= refused - 1) {
      reached[std::countr_zero(refused)] = Chain::kRefused;
    }
  }

  void Finish(const Stretch& stretch, std::vector<Lanes>& reached) const {
    for (BackendId at = 0; at < width_; ++at) {
      double ms = info_.backends[at].estimated_finish_ms;
      if (info_.estimates_transfers && at > 0) ms += stretch.chain.transfer(stretch.chain.size());
      for (int i = 0; i < kScenarios; ++i) reached[at][i] += ms * launches_[at][i];
    }
  }

  void Record(OpId op, const ByBackend& on) {
    const BackendId placed = state_.placement[op];
    if (placed == kNoBackend) return;
    if (placed != last_placed_ || on != last_on_) {
      const Departure way = DepartureOf(state_.DeviceOf(placed), on);
      const auto [known, added] =
          ways_.try_emplace({way.anywhere, way.to_rival, way.rival}, departures_.ways.size());
      if (added) departures_.ways.push_back(way);
      last_on_ = on;
      last_placed_ = placed;
      last_way_ = known->second;
    }
    departures_.way_of[op] = last_way_;
  }

  Departure DepartureOf(Device predicted, const ByBackend& on) const {
    Departure departure;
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
    return departure;
  }

  PlanState& state_;
  const TargetInfo& info_;
  BackendId width_;
  std::vector<Effect> effects_;      // the first are those of each backend's ops in general
  std::vector<uint32_t> effect_of_;  // by op, then backend
  std::vector<Lanes> launches_;      // factors, by backend
  ByBackend failed_{};
  LaneRoutines lanes_ = BestLaneRoutines();
  Lanes launching_{};  // what WithLaunch gives
  Departures departures_;
  std::map<std::tuple<Scenarios, Scenarios, Device>, uint32_t> ways_;  // positions in departures_
  // What Record was last given, and what came of it.
  ByBackend last_on_{};
  BackendId last_placed_ = kNoBackend;
  uint32_t last_way_ = 0;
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

Departures PlayScenarios(PlanState& state, const std::vector<Doubt>& doubts,
                         llvm::ArrayRef<Stretch> stretches) {
  ScenarioPlayer player(state, doubts);
  if (stretches.empty()) player.PlayGreedily();
  for (const Stretch& stretch : stretches) player.PlayShortestPath(stretch);
  return std::move(player).Take();
}

}  // namespace seamline
