#include "passes/plan/blame.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "passes/partition/partition.h"

namespace seamline {

Blame::Blame(PlanState& state)
    : state_(state),
      accelerator_(state.BackendOn(state.info().accelerator, state.all_backends())),
      culprits_(state.module().num_ops()) {
  const auto has_refused = [&](const Run& run) {
    return llvm::any_of(run.ops, [&](OpId op) { return IsRefused(op); });
  };
  if (accelerator_ == kNoBackend || llvm::none_of(state.segments, has_refused)) return;

  IdMap<OpId, bool> would_move(state.module().num_ops());
  if (state.info().placing == Placing::kShortestPath &&
      state.options().strategy == Strategy::kRuntime) {
    stretches_ = FindStretches(state);
    for (const Stretch& stretch : stretches_) {
      const Chain::Path& now = stretch.shortest;
      freed_.push_back(AllowedWith(stretch, [](OpId) { return true; }));
      const Chain::Path& free = free_paths_.emplace_back(stretch.PathIf(freed_.back()));
      if (free.backends == now.backends) continue;
      std::vector<OpId> ops;
      for (size_t step = 0; step < free.backends.size(); ++step) {
        for (const OpId op : stretch.ops(step)) {
          ops.push_back(op);
          would_move[op] =
              free.backends[step] == accelerator_ && now.backends[step] != accelerator_;
        }
      }
      BlameNearest(ops, would_move);
    }
    return;
  }
  std::vector<OpId> order;
  for (const Run& run : state.segments) llvm::append_range(order, run.ops);
  for (const OpId op : order) {
    if (!IsOff(op) || IsRefused(op)) continue;
    would_move[op] = state.Latency(op, accelerator_) < state.Latency(op, state.placement[op]);
  }
  BlameNearest(order, would_move);
}

bool Blame::IsRefused(OpId op) const { return !state_.support[op].backends.contains(accelerator_); }

bool Blame::IsOff(OpId op) const { return !state_.IsAccelerator(state_.placement[op]); }

template <typename Lifted>
Chain::Allowed Blame::AllowedWith(const Stretch& stretch, Lifted lifted) const {
  Chain::Allowed allowed = stretch.chain.allowed();
  for (size_t step = 0; step < allowed.size(); ++step) {
    if (!allowed[step].contains(accelerator_) && llvm::all_of(stretch.ops(step), lifted)) {
      allowed[step].insert(accelerator_);
    }
  }
  return allowed;
}

Chain::Path Blame::PathWith(size_t stretch, const IdMap<OpId, bool>& fixed) const {
  const Chain::Allowed allowed =
      AllowedWith(stretches_[stretch], [&](OpId op) { return fixed[op]; });
  return allowed == freed_[stretch] ? free_paths_[stretch] : stretches_[stretch].PathIf(allowed);
}

// Each op that would move blames the nearest refused op, preferring one that it can reach without
// passing the accelerator.
void Blame::BlameNearest(llvm::ArrayRef<OpId> order, const IdMap<OpId, bool>& would_move) {
  const size_t size = order.size();
  std::vector<size_t> distances(size, 2 * size + 1);
  for (const bool forwards : {true, false}) {
    OpId refused;
    size_t distance = 0;
    bool passed_accelerator = false;
    for (size_t n = 0; n < size; ++n) {
      const size_t i = forwards ? n : size - 1 - n;
      const OpId op = order[i];
      ++distance;
      passed_accelerator |= !IsOff(op);
      if (IsRefused(op)) {
        refused = op;
        distance = 0;
        passed_accelerator = false;
      } else if (const size_t far = distance + (passed_accelerator ? size : 0);
                 refused.valid() && would_move[op] && IsOff(op) && far < distances[i]) {
        distances[i] = far;
        culprits_[op] = refused;
      }
    }
  }
}

// The fixed ops move, with those that they strand; a segment that empties saves its switches.
std::optional<double> Blame::DirectGain(const IdMap<OpId, bool>& fixed) {
  const TargetInfo& info = state_.info();
  double gain = 0;
  for (const Run& run : state_.segments) {
    size_t moved = 0;
    for (const OpId op : run.ops) {
      if (!fixed[op] && !(culprits_[op].valid() && fixed[culprits_[op]])) continue;
      const std::optional<double> now = state_.Estimate(op, run.backend);
      const std::optional<double> then = state_.Estimate(op, accelerator_);
      if (!now || !then) return std::nullopt;
      gain += *now - *then;
      ++moved;
    }
    if (moved < run.ops.size()) continue;
    const auto is_accelerated = [&](const Run* other) { return other->backend == accelerator_; };
    const int neighbours = (&run != &state_.segments.front() && is_accelerated(&run - 1) ? 1 : 0) +
                           (&run != &state_.segments.back() && is_accelerated(&run + 1) ? 1 : 0);
    if (info.estimates_transfers) {
      gain += neighbours * EntryTransferMs(state_, run.ops.front());
    }
    gain += (neighbours * info.estimated_change_ms) +
            ((neighbours - 1) * info.backends[accelerator_].estimated_launch_ms);
  }
  return std::max(gain, 0.0);
}

Placement Blame::PlacementWith(const IdMap<OpId, bool>& fixed) {
  Placement placement = state_.placement;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    const Chain::Path path = PathWith(i, fixed);
    for (size_t step = 0; step < path.backends.size(); ++step) {
      for (const OpId op : stretches_[i].ops(step)) placement[op] = path.backends[step];
    }
  }
  if (!stretches_.empty()) return placement;
  for (const Run& run : state_.segments) {
    for (const OpId op : run.ops) {
      if (fixed[op] || (culprits_[op].valid() && fixed[culprits_[op]]))
        placement[op] = accelerator_;
    }
  }
  return placement;
}

// The runtime chooses by its own estimate, and the choice is then timed.
std::optional<double> Blame::TimedGain(const IdMap<OpId, bool>& fixed) {
  const auto time = [&](const Placement& placement) {
    return RoughLatency(state_, ScheduleRuns(state_, placement, state_.ordering));
  };
  if (unfixed_.empty()) unfixed_ = PlacementWith(IdMap<OpId, bool>(state_.module().num_ops()));
  const Placement placement = PlacementWith(fixed);
  if (llvm::all_of(state_.graph().ops, [&](OpId op) { return placement[op] == unfixed_[op]; })) {
    return 0;
  }
  if (!unfixed_ms_) unfixed_ms_ = time(unfixed_);
  const std::optional<double> ms = time(placement);
  return ms && unfixed_ms_ ? std::optional(std::max(0.0, *unfixed_ms_ - *ms)) : std::nullopt;
}

std::optional<double> Blame::Gain(llvm::ArrayRef<OpId> ops) {
  if (accelerator_ == kNoBackend) return std::nullopt;
  IdMap<OpId, bool> fixed(state_.module().num_ops());
  for (const OpId op : ops) fixed[op] = true;
  const bool is_latency = !state_.info().ChoosesByOwnFigures();
  if (is_latency && stretches_.empty()) return DirectGain(fixed);
  if (llvm::none_of(ops, [&](OpId op) { return state_.Estimate(op, accelerator_).has_value(); })) {
    return std::nullopt;
  }
  if (!is_latency) return TimedGain(fixed);
  double gain = 0;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    gain += stretches_[i].shortest.cost - PathWith(i, fixed).cost;
  }
  return std::max(gain, 0.0);
}

}  // namespace seamline
