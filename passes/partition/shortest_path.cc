#include "passes/partition/shortest_path.h"
#include "ir/dependencies.h"

#include <algorithm>
#include <utility>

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

double Chain::Move(size_t step, BackendId from, BackendId to) const {
  if (from == to) return 0;
  const Backend& next = info_->backends[to];
  const bool starts = from == kNoBackend;
  const bool moves =
      !transfers_.empty() && info_->backends[starts ? 0 : from].device != next.device;
  return (starts ? next.estimated_launch_ms : info_->EstimatedEntryMs(to)) +
         (moves ? transfers_[step] : 0);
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
  std::vector<double> reached(costs_.size());
  for (size_t step = 0; step < size(); ++step) {
    for (BackendId to = 0; to < width_; ++to) {
      double arrival = step == 0 ? Move(0, kNoBackend, to) : kRefused;
      for (BackendId from = 0; step > 0 && from < width_; ++from) {
        arrival = std::min(arrival, reached[At(step - 1, from)] + Move(step, from, to));
      }
      reached[At(step, to)] = arrival + cost(step, to);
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
    const bool early = launch > 0 && cost(step, next) >= info_->EstimatedEntryMs(next);
    return (from == next) == early;
  };
  double least = kRefused;
  for (BackendId from = 0; from < width_; ++from) least = std::min(least, total(from));
  BackendId chosen = kNoBackend;
  for (BackendId from = 0; from < width_; ++from) {
    if (total(from) > least + Tolerance(least)) continue;
    if (chosen == kNoBackend || (liking(from) && !liking(chosen))) chosen = from;
  }
  return chosen;
}

Chain::Path Chain::Shortest() const {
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
  const std::vector<double> reached = CostsFromStart();
  const std::vector<double> rest = CostsToEnd();
  std::vector<Contest> contests(size());
  for (size_t step = 0; step < size(); ++step) {
    const Device chosen = info_->backends[path.backends[step]].device;
    double margin = kRefused;
    BackendId rival = kNoBackend;
    for (BackendId other = 0; other < width_; ++other) {
      const double extra = reached[At(step, other)] + rest[At(step, other)] - path.cost;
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

std::vector<Stretch> FindStretches(PlanState& state, const std::vector<BlockGroups>& blocks) {
  std::vector<Stretch> stretches;
  for (const BlockGroups& groups : blocks) {
    const auto backends = [&](size_t group) {
      return state.support[groups.ops[group][0]].backends;
    };
    const auto partition = [&](size_t group) { return state.PartitionOf(groups.ops[group][0]); };
    for (size_t first = 0, end = 1; first < groups.ops.size(); first = end++) {
      if (backends(first).empty()) continue;  // a pipeline stage
      while (end < groups.ops.size() && !backends(end).empty() &&
             partition(end) == partition(first)) {
        ++end;
      }
      Stretch stretch{&groups, first, Chain(state.info(), end - first)};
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
