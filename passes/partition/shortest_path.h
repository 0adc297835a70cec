// A choice of backends as Core ML makes it: the cheapest way along the groups of a block, in file
// order or the target's own.
//
//   ane   o───o╮  ·   o───o        each step costs the group's estimate there;
//              │      │            each change of row costs the change and the launch;
//   cpu   o   o╰──o───╯   o        ending on a row costs its finish
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "passes/partition/op_groups.h"
#include "passes/plan_state.h"

namespace seamline {

// An accelerator with an entry price of its own is launched once, wherever the path first reaches
// it. kNoBackend if the target has none such.
BackendId LaunchedOnce(const TargetInfo& info);

class Chain {
 public:
  static constexpr double kRefused = std::numeric_limits<double>::infinity();
  // By step, the backends that may take it: one at least. To ask "what if", change a copy of this.
  using Allowed = std::vector<BackendSet>;

  explicit Chain(const TargetInfo& info);

  // A step's cost on each backend, allowed or not. Steps that cost the same may share the result.
  uint32_t AddCosts(llvm::ArrayRef<double> by_backend);
  void AddStep(uint32_t costs, BackendSet allowed) {
    rows_.push_back(costs);
    allowed_.push_back(allowed);
  }
  // With TargetInfo::estimates_transfers, what a change of device just before each step costs
  // besides. One more stands for bringing the results back to the host.
  void SetTransfers(std::vector<double> transfers) { transfers_ = std::move(transfers); }

  size_t size() const { return rows_.size(); }
  const Allowed& allowed() const { return allowed_; }
  double transfer(size_t step) const { return transfers_[step]; }

  struct Path {
    std::vector<BackendId> backends;
    double cost = 0;
  };
  // Ties go by TargetInfo::ties.
  Path Shortest(const Allowed& allowed) const;
  // For each step, how much dearer the best path through another device is than `path`.
  std::vector<Contest> Contests(const Path& path) const;

 private:
  class Search;

  const TargetInfo* info_;
  size_t width_;
  std::vector<double> costs_;   // by row, then backend
  std::vector<uint32_t> rows_;  // by step, where its costs begin
  Allowed allowed_;
  std::vector<double> transfers_;
};

// A stretch of groups that the runtime places in one go: a block, or an outer partition in it.
struct Stretch {
  llvm::ArrayRef<OpId> ops(size_t step) const {
    return groups->ops[reordered.empty() ? first + step : reordered[step]];
  }
  // The shortest path if the backends were allowed thus.
  Chain::Path PathIf(const Chain::Allowed& allowed) const {
    return allowed == chain.allowed() ? shortest : chain.Shortest(allowed);
  }

  const BlockGroups* groups = nullptr;
  // The groups from this one on; or else these, if the runtime weighs them in an order of its own.
  size_t first = 0;
  std::vector<uint32_t> reordered;
  Chain chain;
  Chain::Path shortest;
};

// The target's ordering, unless an outer runtime or a composite has tied ops to their neighbours.
Ordering PathOrdering(PlanState& state);

// With the target's estimates; one that is unknown counts as nothing on every backend. They are
// kept in the state's memo.
const std::vector<Stretch>& FindStretches(PlanState& state);

// The time to move what `op` reads to another device.
double EntryTransferMs(const PlanState& state, OpId op);

}  // namespace seamline
