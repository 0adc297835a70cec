#include "passes/partition/shortest_path.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "ir/dependencies.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

// Sums that differ by less than this, in ms, differ only by rounding.
constexpr double kTieMs = 1e-9;
// A choice is a close call if it wins by less than this share of one change of backend.
constexpr double kCloseShare = 0.1;

double Tolerance(double total) { return kTieMs * std::max(1.0, total * 1e-3); }

double TransferMs(const PlanState& state, llvm::ArrayRef<ValueId> values) {
  double ms = 0;
  for (const ValueId value : values) {
    if (!IsMoved(state.module(), value)) continue;
    ms += state.target().TransferLatency(state.module()[value].type.bytes().value_or(0));
  }
  return ms;
}

// A chain knows only its neighbours, so a switch is charged what the next op reads.
void AddTransfers(const PlanState& state, Stretch& stretch) {
  const size_t size = stretch.chain.size();
  for (size_t step = 0; step < size; ++step) {
    stretch.chain.transfer(step) = EntryTransferMs(state, stretch.ops(step).front());
  }
  stretch.chain.transfer(size) =
      TransferMs(state, state.module()[stretch.ops(size - 1).back()].results);
}

}  // namespace

BackendId LaunchedOnce(const TargetInfo& info) {
  for (BackendId backend = 0; backend < info.backends.size(); ++backend) {
    const Backend& one = info.backends[backend];
    if (one.device == info.accelerator && one.estimated_entry_ms) return backend;
  }
  return kNoBackend;
}

double Chain::Start(BackendId to) const {
  const Backend& first = info_->backends[to];
  const bool moves = !transfers_.empty() && info_->backends[0].device != first.device;
  const bool prepays = once_ != kNoBackend && to != once_;
  return first.estimated_launch_ms + (prepays ? info_->backends[once_].estimated_launch_ms : 0) +
         (moves ? transfers_[0] : 0);
}

inline double Chain::Move(size_t step, BackendId from, BackendId to) const {
  if (from == to) return 0;
  const bool moves =
      !transfers_.empty() && info_->backends[from].device != info_->backends[to].device;
  return entries_[to] + (moves ? transfers_[step] : 0);
}

double Chain::Finish(BackendId from) const {
  const Backend& last = info_->backends[from];
  const bool moves = !transfers_.empty() && last.device != info_->backends[0].device;
  return last.estimated_finish_ms + (moves ? transfers_.back() : 0);
}

std::vector<double> Chain::CostsToEnd() const {
  std::vector<double> rest(costs_.size(), kRefused);
  for (size_t step = size(); step-- > 0;) {
    for (BackendId from = 0; from < width_; ++from) {
      double& best = rest[At(step, from)];
      if (step + 1 == size()) best = Finish(from);
      for (BackendId to = 0; step + 1 < size() && to < width_; ++to) {
        best =
            std::min(best, Move(step + 1, from, to) + cost(step + 1, to) + rest[At(step + 1, to)]);
      }
    }
  }
  return rest;
}

std::vector<double> Chain::CostsFromStart() const {
  std::vector<double> reached = costs_;
  for (BackendId to = 0; !reached.empty() && to < width_; ++to) reached[to] += Start(to);
  for (size_t step = 1, steps = size(); step < steps; ++step) {
    for (BackendId to = 0; to < width_; ++to) {
      if (cost(step, to) == kRefused) continue;
      double arrival = kRefused;
      for (BackendId from = 0; from < width_; ++from) {
        arrival = std::min(arrival, reached[At(step - 1, from)] + Move(step, from, to));
      }
      reached[At(step, to)] += arrival;
    }
  }
  return reached;
}

// The backend of `step` on a shortest path whose next step is on `next`.
BackendId Chain::Predecessor(const std::vector<double>& reached, size_t step,
                             BackendId next) const {
  const auto total = [&](BackendId from) {
    return reached[At(step, from)] +
           (next == kNoBackend ? Finish(from) : Move(step + 1, from, next));
  };
  const auto liking = [&](BackendId from) {
    if (info_->ties == Ties::kSwitchLate) return from != next;
    if (next == kNoBackend) return info_->backends[from].device == info_->accelerator;
    const double launch = info_->backends[next].estimated_launch_ms;
    const bool early = launch > 0 && cost(step, next) >= launch + info_->estimated_change_ms;
    return (from == next) == early;
  };
  double least = kRefused;
  for (BackendId from = 0; from < width_; ++from) least = std::min(least, total(from));
  const double bound = least + Tolerance(least);
  BackendId chosen = kNoBackend;
  for (BackendId from = 0; from < width_; ++from) {
    if (reached[At(step, from)] > bound || total(from) > bound) continue;
    if (chosen == kNoBackend || (liking(from) && !liking(chosen))) chosen = from;
  }
  return chosen;
}

std::optional<Chain> Chain::WithoutLaunch(double limit) const {
  if (once_ == kNoBackend) return std::nullopt;
  double bound = 0;
  for (size_t step = 0; step < size(); ++step) {
    double least = kRefused;
    for (BackendId other = 0; other < width_; ++other) {
      if (other != once_) least = std::min(least, cost(step, other));
    }
    bound += least;
  }
  if (bound >= limit) return std::nullopt;
  Chain chain = *this;
  for (size_t step = 0; step < size(); ++step) chain.cost(step, once_) = kRefused;
  chain.once_ = kNoBackend;
  return chain;
}

std::vector<double> Chain::CostsThrough() const {
  std::vector<double> through = CostsFromStart();
  std::ranges::transform(through, CostsToEnd(), through.begin(), std::plus());
  return through;
}

Chain::Path Chain::Shortest() const {
  Path path = Trace();
  if (once_ != kNoBackend && std::ranges::count(path.backends, once_) == 0) {
    if (size() > 0) path.cost -= info_->backends[once_].estimated_launch_ms;
    return path;
  }
  if (const std::optional<Chain> without = WithoutLaunch(path.cost)) {
    Path other = without->Trace();
    if (other.cost < path.cost - Tolerance(path.cost)) return other;
  }
  return path;
}

Chain::Path Chain::Trace() const {
  const std::vector<double> reached = CostsFromStart();
  Path path{std::vector<BackendId>(size())};
  BackendId next = kNoBackend;
  for (size_t step = size(); step-- > 0;) {
    next = path.backends[step] = Predecessor(reached, step, next);
    if (step + 1 == size()) path.cost = reached[At(step, next)] + Finish(next);
  }
  return path;
}

std::vector<Contest> Chain::Contests(const Path& path) const {
  std::vector<double> through = CostsThrough();
  if (const auto without = WithoutLaunch(path.cost + info_->estimated_change_ms)) {
    std::ranges::transform(through, without->CostsThrough(), through.begin(),
                           [](double a, double b) { return std::min(a, b); });
  }
  std::vector<Contest> contests(size());
  for (size_t step = 0; step < size(); ++step) {
    const Device chosen = info_->backends[path.backends[step]].device;
    double margin = kRefused;
    BackendId rival = kNoBackend;
    for (BackendId other = 0; other < width_; ++other) {
      const double extra = through[At(step, other)] - path.cost;
      if (info_->backends[other].device != chosen && extra < margin) {
        margin = extra;
        rival = other;
      }
    }
    if (margin <= Tolerance(path.cost)) {
      contests[step] = {Margin::kTie, rival};
    } else if (margin < kCloseShare * info_->estimated_change_ms) {
      contests[step] = {Margin::kClose, rival};
    }
  }
  return contests;
}

double EntryTransferMs(const PlanState& state, OpId op) {
  return TransferMs(state, ValuesRead(state.module(), op));
}

double GroupEstimate(PlanState& state, llvm::ArrayRef<OpId> ops, BackendId backend) {
  double ms = 0;
  for (const OpId op : ops) ms += state.Estimate(op, backend).value_or(0);
  return ms;
}

Ordering PathOrdering(const PlanState& state, const std::vector<BlockGroups>& blocks) {
  if (state.info().ordering != Ordering::kOwn) return state.info().ordering;
  for (const BlockGroups& groups : blocks) {
    for (size_t group = 0; group < groups.ops.size(); ++group) {
      if (groups.ops[group].size() > 1) return Ordering::kFile;
    }
  }
  return state.outer.empty() ? Ordering::kOwn : Ordering::kFile;
}

std::vector<Stretch> FindStretches(PlanState& state, const std::vector<BlockGroups>& blocks) {
  std::optional<Placement> greedy;
  if (PathOrdering(state, blocks) == Ordering::kOwn) {
    greedy = ChooseGreedily(state, blocks, state.info().accelerator).placement;
  }
  IdMap<OpId, uint32_t> positions(greedy ? state.module().num_ops() : 0);
  std::vector<Stretch> stretches;
  for (const BlockGroups& groups : blocks) {
    std::vector<uint32_t> order(groups.ops.size());
    std::iota(order.begin(), order.end(), 0);
    if (greedy) {
      uint32_t next = 0;
      for (const OpId op : state.target().Order(state.graph(), groups.block, *greedy)) {
        positions[op] = next++;
      }
      std::ranges::sort(order, {}, [&](uint32_t group) { return positions[groups.ops[group][0]]; });
    }
    const auto backends = [&](size_t i) { return state.support[groups.ops[order[i]][0]].backends; };
    const auto partition = [&](size_t i) { return state.PartitionOf(groups.ops[order[i]][0]); };
    for (size_t first = 0, end = 1; first < order.size(); first = end++) {
      if (backends(first).empty()) continue;  // a pipeline stage
      while (end < order.size() && !backends(end).empty() && partition(end) == partition(first)) {
        ++end;
      }
      Stretch stretch{
          &groups, {order.data() + first, order.data() + end}, Chain(state.info(), end - first)};
      for (size_t step = 0; step < stretch.chain.size(); ++step) {
        for (BackendId backend = 0; backend < state.info().backends.size(); ++backend) {
          if (!backends(first + step).contains(backend)) continue;
          stretch.chain.cost(step, backend) = GroupEstimate(state, stretch.ops(step), backend);
        }
      }
      if (state.info().estimates_transfers) AddTransfers(state, stretch);
      stretches.push_back(std::move(stretch));
    }
  }
  return stretches;
}

}  // namespace seamline
