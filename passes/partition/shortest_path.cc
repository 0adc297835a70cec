#include "passes/partition/shortest_path.h"

#include <algorithm>
#include <array>
#include <optional>

namespace seamline {
namespace {

// Sums that differ by less than this, in ms, differ only by rounding.
constexpr double kTieMs = 1e-9;
// A choice is a close call if it wins by less than this share of one change of backend.
constexpr double kCloseShare = 0.1;

double Tolerance(double total) { return kTieMs * std::max(1.0, total * 1e-3); }

}  // namespace

BackendId LaunchedOnce(const TargetInfo& info) {
  for (BackendId backend = 0; backend < info.backends.size(); ++backend) {
    const Backend& one = info.backends[backend];
    if (one.device == info.accelerator && one.estimated_entry_ms) return backend;
  }
  return kNoBackend;
}

// The paths along a chain that keep to `allowed`.
class Chain::Search {
 public:
  using Costs = std::array<double, kMaxBackends>;  // by backend

  // Every path pays the launch of the backend that is launched once at the start; those that avoid
  // it are weighed apart.
  Search(const Chain& chain, const Allowed& allowed)
      : chain_(chain),
        info_(*chain.info_),
        allowed_(allowed),
        width_(chain.width_),
        once_(LaunchedOnce(info_)) {
    for (BackendId to = 0; to < width_; ++to) entries_[to] = info_.EstimatedEntryMs(to);
    dearest_entry_ = std::ranges::max(entries_);
  }

  BackendId once() const { return once_; }

  // The search among the paths that avoid `once()`, unless none can cost under `limit`.
  std::optional<Search> WithoutLaunch(double limit) const {
    if (once_ == kNoBackend) return std::nullopt;
    Search without = *this;
    without.avoided_ = std::exchange(without.once_, kNoBackend);
    double bound = 0;
    for (size_t step = 0; step < chain_.size() && bound < limit; ++step) {
      const StepCosts costs = without.CostsOf(step);
      double least = kRefused;
      for (BackendId other = 0; other < width_; ++other) least = std::min(least, costs[other]);
      bound += least;
    }
    return bound < limit ? std::optional(without) : std::nullopt;
  }

  Path Trace() const {
    const size_t size = chain_.size();
    Path path{std::vector<BackendId>(size)};
    if (size == 0) return path;
    std::vector<BackendId> before(size * width_);  // by step and backend
    Costs reached = Start();
    for (size_t step = 1; step < size; ++step) Advance(step, reached, &before[step * width_]);
    BackendId next = path.backends.back() = Predecessor(reached, size - 1, kNoBackend);
    path.cost = reached[next] + Finish(next);
    for (size_t step = size - 1; step > 0; --step) {
      next = path.backends[step - 1] = before[(step * width_) + next];
    }
    return path;
  }

  // By step and backend, the least cost of a whole path through there.
  std::vector<double> CostsThrough() const {
    std::vector<double> through(chain_.size() * width_);
    if (through.empty()) return through;
    Costs reached = Start();
    for (size_t step = 0; step < chain_.size(); ++step) {
      if (step > 0) Advance(step, reached, nullptr);
      for (BackendId at = 0; at < width_; ++at) through[(step * width_) + at] = reached[at];
    }
    Costs rest = {};
    for (BackendId from = 0; from < width_; ++from) rest[from] = Finish(from);
    for (size_t step = chain_.size(); step-- > 0;) {
      for (BackendId at = 0; at < width_; ++at) through[(step * width_) + at] += rest[at];
      Retreat(step, rest);
    }
    return through;
  }

 private:
  struct StepCosts {
    double operator[](BackendId backend) const {
      return allowed.contains(backend) ? all[backend] : kRefused;
    }

    const double* all;
    BackendSet allowed;
  };

  StepCosts CostsOf(size_t step) const {
    StepCosts costs{&chain_.costs_[chain_.rows_[step]], allowed_[step]};
    if (avoided_ != kNoBackend) costs.allowed.erase(avoided_);
    return costs;
  }
  bool Transfers(BackendId from, BackendId to) const {
    return !chain_.transfers_.empty() && info_.backends[from].device != info_.backends[to].device;
  }

  // The costs of the first step, with the inputs on the host.
  Costs Start() const {
    Costs reached = {};
    for (BackendId to = 0; to < width_; ++to) {
      const bool prepays = once_ != kNoBackend && to != once_;
      reached[to] = CostsOf(0)[to] + (info_.backends[to].estimated_launch_ms +
                                      (prepays ? info_.backends[once_].estimated_launch_ms : 0) +
                                      (Transfers(0, to) ? chain_.transfers_[0] : 0));
    }
    return reached;
  }
  double Move(size_t step, BackendId from, BackendId to) const {
    return from == to ? 0 : entries_[to] + (Transfers(from, to) ? chain_.transfers_[step] : 0);
  }
  double Finish(BackendId from) const {
    return info_.backends[from].estimated_finish_ms +
           (Transfers(from, 0) ? chain_.transfers_.back() : 0);
  }

  // Takes `reached`, the least costs up to and with the step before, on through `step`. `before`,
  // if given, gets the backend from which each one is reached.
  void Advance(size_t step, Costs& reached, BackendId* before) const {
    if (!chain_.transfers_.empty()) return AdvanceWithTransfers(step, reached, before);
    // Entering a backend costs the same from any other, so only the cheapest other one matters.
    BackendId best = 0;
    double least = reached[0];
    double second = kRefused;
    for (BackendId from = 1; from < width_; ++from) {
      second = std::min(second, std::max(least, reached[from]));
      if (reached[from] < least) best = from;
      least = std::min(least, reached[from]);
    }
    const double clear = 2 * Tolerance(least + dearest_entry_);
    const StepCosts costs = CostsOf(step);
    const Costs old = reached;
    for (BackendId to = 0; to < width_; ++to) {
      const double entering = (to == best ? second : least) + entries_[to];
      reached[to] = costs[to] + std::min(old[to], entering);
      if (before == nullptr || !costs.allowed.contains(to)) continue;
      if (entering > old[to] + clear) {
        before[to] = to;
      } else if (old[to] > entering + clear && second > least + clear) {
        before[to] = best;
      } else {
        before[to] = Predecessor(old, step - 1, to);
      }
    }
  }

  void AdvanceWithTransfers(size_t step, Costs& reached, BackendId* before) const {
    const StepCosts costs = CostsOf(step);
    const Costs old = reached;
    for (BackendId to = 0; to < width_; ++to) {
      double arrival = kRefused;
      for (BackendId from = 0; from < width_; ++from) {
        arrival = std::min(arrival, old[from] + Move(step, from, to));
      }
      reached[to] = costs[to] + arrival;
      if (before != nullptr) before[to] = Predecessor(old, step - 1, to);
    }
  }

  // Takes `rest`, the least costs of the steps after `step`, back to include it.
  void Retreat(size_t step, Costs& rest) const {
    const StepCosts costs = CostsOf(step);
    const Costs old = rest;
    const auto entering = [&](BackendId from) {
      double least = kRefused;
      for (BackendId to = 0; to < width_; ++to) {
        least = std::min(least, Move(step, from, to) + costs[to] + old[to]);
      }
      return least;
    };
    const bool is_uniform = chain_.transfers_.empty();
    const double from_any = is_uniform ? entering(kNoBackend) : 0;
    for (BackendId from = 0; from < width_; ++from) {
      rest[from] = is_uniform ? std::min(from_any, costs[from] + old[from]) : entering(from);
    }
  }

  // The backend of `step` on a shortest path whose next step is on `next`.
  BackendId Predecessor(const Costs& reached, size_t step, BackendId next) const {
    Costs totals = {};
    double least = kRefused;
    for (BackendId from = 0; from < width_; ++from) {
      totals[from] =
          reached[from] + (next == kNoBackend ? Finish(from) : Move(step + 1, from, next));
      least = std::min(least, totals[from]);
    }
    const auto liking = [&](BackendId from) {
      if (info_.ties == Ties::kSwitchLate) return from != next;
      if (next == kNoBackend) return info_.backends[from].device == info_.accelerator;
      const double launch = info_.backends[next].estimated_launch_ms;
      const bool early = launch > 0 && CostsOf(step)[next] >= launch + info_.estimated_change_ms;
      return (from == next) == early;
    };
    const double bound = least + Tolerance(least);
    BackendId chosen = kNoBackend;
    for (BackendId from = 0; from < width_; ++from) {
      if (totals[from] > bound) continue;
      if (chosen == kNoBackend || (liking(from) && !liking(chosen))) chosen = from;
    }
    return chosen;
  }

  const Chain& chain_;
  const TargetInfo& info_;
  const Allowed& allowed_;
  size_t width_;
  BackendId once_;
  BackendId avoided_ = kNoBackend;
  Costs entries_ = {};
  double dearest_entry_ = 0;
};

Chain::Chain(const TargetInfo& info) : info_(&info), width_(info.backends.size()) {}

uint32_t Chain::AddCosts(llvm::ArrayRef<double> by_backend) {
  const auto row = static_cast<uint32_t>(costs_.size());
  costs_.insert(costs_.end(), by_backend.begin(), by_backend.end());
  return row;
}

Chain::Path Chain::Shortest(const Allowed& allowed) const {
  const Search search(*this, allowed);
  Path path = search.Trace();
  if (search.once() != kNoBackend && std::ranges::count(path.backends, search.once()) == 0) {
    if (size() > 0) path.cost -= info_->backends[search.once()].estimated_launch_ms;
    return path;
  }
  if (const std::optional<Search> without = search.WithoutLaunch(path.cost)) {
    Path other = without->Trace();
    if (other.cost < path.cost - Tolerance(path.cost)) return other;
  }
  return path;
}

std::vector<Contest> Chain::Contests(const Path& path) const {
  const Search search(*this, allowed_);
  std::vector<double> through = search.CostsThrough();
  if (const auto without = search.WithoutLaunch(path.cost + info_->estimated_change_ms)) {
    std::ranges::transform(through, without->CostsThrough(), through.begin(),
                           [](double a, double b) { return std::min(a, b); });
  }
  std::array<BackendSet, kMaxBackends> elsewhere;  // by backend, those of other devices
  for (BackendId one = 0; one < width_; ++one) {
    for (BackendId other = 0; other < width_; ++other) {
      if (info_->backends[other].device != info_->backends[one].device)
        elsewhere[one].insert(other);
    }
  }
  const double tolerance = Tolerance(path.cost);
  std::vector<Contest> contests(size());
  for (size_t step = 0; step < size(); ++step) {
    const BackendSet rivals = elsewhere[path.backends[step]];
    double margin = kRefused;
    BackendId rival = kNoBackend;
    for (BackendId other = 0; other < width_; ++other) {
      const double extra = through[(step * width_) + other] - path.cost;
      if (rivals.contains(other) && extra < margin) {
        margin = extra;
        rival = other;
      }
    }
    if (margin <= tolerance) {
      contests[step] = {Margin::kTie, rival};
    } else if (margin < kCloseShare * info_->estimated_change_ms) {
      contests[step] = {Margin::kClose, rival};
    }
  }
  return contests;
}

}  // namespace seamline
