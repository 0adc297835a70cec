#include "targets/apple/learn/tune_rates.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "passes/partition/shortest_path.h"
#include "targets/apple/apple.h"
#include "targets/apple/learn/rates.h"

namespace seamline {
namespace {

using apple::Case;
using apple::CostKind;
using apple::CostTable;
using apple::Rate;
using RateKey = std::pair<Device, CostKind>;

// A rate moves in notches of about 2%, by a factor of 32 at most.
constexpr int kNotchesPerDoubling = 32;
constexpr int kFarthestNotch = 5 * kNotchesPerDoubling;
// It stops in the middle of the range that fits, or this far into a wide one.
constexpr int kMarginNotches = 10;
constexpr int kMaxRounds = 8;
constexpr double kTieMs = 1e-6;

// How many ops the shortest path puts elsewhere than recorded; none if the recorded path ties.
int64_t Misplaced(const Case& one, const TargetInfo& info, const CostTable& costs) {
  Chain chain(info);
  Chain::Allowed recorded(one.ops.size());
  std::vector<double> ms(info.backends.size());
  for (size_t step = 0; step < one.ops.size(); ++step) {
    const apple::Observation& op = one.ops[step];
    BackendSet supported;
    for (BackendId i = 0; i < info.backends.size(); ++i) {
      const Backend& backend = info.backends[i];
      const bool chosen = backend.device == op.recorded.device;
      if (!chosen && !op.recorded.supported->contains(backend.device)) continue;
      ms[i] = op.features ? apple::EstimateOn(backend, costs, *op.features) : 0;
      supported.insert(i);
      if (chosen) recorded[step].insert(i);
    }
    chain.AddStep(chain.AddCosts(ms), supported);
  }
  const Chain::Path best = chain.Shortest(chain.allowed());
  if (chain.Shortest(recorded).cost <= best.cost + kTieMs) return 0;
  int64_t wrong = 0;
  for (size_t step = 0; step < one.ops.size(); ++step) {
    if (info.backends[best.backends[step]].device != one.ops[step].recorded.device) ++wrong;
  }
  return wrong;
}

std::set<RateKey> RatesUsedBy(const Case& one) {
  std::set<RateKey> keys;
  for (const apple::Observation& op : one.ops) {
    for (Device device : apple::kAppleDevices) {
      if (op.features && op.recorded.supported->contains(device)) {
        keys.emplace(device, op.features->kind);
      }
    }
  }
  return keys;
}

Rate Scaled(Rate rate, int notches) {
  const double factor = std::exp2(static_cast<double>(notches) / kNotchesPerDoubling);
  for (Rate::Step& step : rate.steps) {
    step.giga_per_second = apple::Rounded(step.giga_per_second * factor);
  }
  rate.basis = Rate::Basis::kPlacements;
  rate.samples = 0;
  rate.spread.reset();
  return rate;
}

struct Move {
  bool Beats(const Move& other) const {
    return gain != other.gain ? gain > other.gain : std::abs(notches) < std::abs(other.notches);
  }

  RateKey key;
  int notches = 0;
  int64_t gain = 0;  // in ops
};

class Tuner {
 public:
  Tuner(const std::vector<Case>& cases, const std::map<apple::Units, TargetInfo>& infos,
        CostTable costs)
      : infos_(infos), costs_(std::move(costs)) {
    for (const Case& one : cases) {
      if (!one.is_chain) continue;
      for (const RateKey& key : RatesUsedBy(one)) users_[key].push_back(&one);
    }
  }

  // Returns whether some rate moved.
  bool Improve(CostTable& learnt) {
    Move best;
    for (const auto& [key, cases] : users_) {
      const std::optional<Rate>& own = learnt.rate(key.first, key.second);
      const std::optional<Rate>& rate = costs_.rate(key.first, key.second);
      if (key.second == CostKind::kBytes || (own && own->samples > 0)) continue;
      if (!rate || rate->steps.empty() || Errors(key, 0) == 0) continue;
      for (int direction : {-1, 1}) {
        if (const Move move = Search(key, direction); move.Beats(best)) best = move;
      }
    }
    if (best.gain == 0) return false;
    const auto [device, kind] = best.key;
    const Rate rate = Scaled(*costs_.rate(device, kind), best.notches);
    costs_.Set(device, kind, rate);
    learnt.Set(device, kind, rate);
    return true;
  }

 private:
  int64_t Errors(RateKey key, int notches) const {
    CostTable trial = costs_;
    trial.Set(key.first, key.second, Scaled(*costs_.rate(key.first, key.second), notches));
    int64_t errors = 0;
    for (const Case* one : users_.at(key)) errors += Misplaced(*one, infos_.at(one->units), trial);
    return errors;
  }

  // Walks outwards for as long as the errors do not rise above the best so far.
  Move Search(RateKey key, int direction) const {
    const int64_t start = Errors(key, 0);
    int64_t least = start;
    int first = 0;
    int last = 0;
    for (int notch = 1; notch <= kFarthestNotch; ++notch) {
      const int64_t errors = Errors(key, notch * direction);
      if (errors > least || (least == 0 && notch > first + (2 * kMarginNotches))) break;
      if (errors < least) first = notch;
      least = errors;
      last = notch;
    }
    return {key, direction * std::min((first + last) / 2, first + kMarginNotches), start - least};
  }

  const std::map<apple::Units, TargetInfo>& infos_;
  CostTable costs_;
  std::map<RateKey, std::vector<const Case*>> users_;
};

}  // namespace

void TuneRates(const std::vector<Case>& cases, const std::map<apple::Units, TargetInfo>& infos,
               CostTable known, CostTable& learnt) {
  known.Overlay(learnt);
  Tuner tuner(cases, infos, std::move(known));
  for (int round = 0; round < kMaxRounds; ++round) {
    if (!tuner.Improve(learnt)) return;
  }
}

}  // namespace seamline
