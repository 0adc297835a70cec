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
#include <optional>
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

  Chain(const TargetInfo& info, size_t size)
      : info_(&info),
        width_(info.backends.size()),
        once_(LaunchedOnce(info)),
        costs_(size * width_, kRefused),
        transfers_(info.estimates_transfers ? size + 1 : 0) {
    entries_.reserve(width_);
    for (BackendId to = 0; to < width_; ++to) entries_.push_back(info.EstimatedEntryMs(to));
  }

  size_t size() const { return costs_.size() / width_; }
  // Every step needs one backend that is not kRefused.
  double& cost(size_t step, BackendId backend) { return costs_[At(step, backend)]; }
  double cost(size_t step, BackendId backend) const { return costs_[At(step, backend)]; }
  // With TargetInfo::estimates_transfers, what a change of device just before this step costs
  // besides. Step size() stands for bringing the results back to the host.
  double& transfer(size_t step) { return transfers_[step]; }

  struct Path {
    std::vector<BackendId> backends;
    double cost = 0;
  };
  // Ties go by TargetInfo::ties.
  Path Shortest() const;
  // For each step, how much dearer the best path through another device is than `path`.
  std::vector<Contest> Contests(const Path& path) const;

 private:
  size_t At(size_t step, BackendId backend) const { return (step * width_) + backend; }
  // Into the first step, with the inputs on the host; and into a later one.
  double Start(BackendId to) const;
  double Move(size_t step, BackendId from, BackendId to) const;
  double Finish(BackendId from) const;
  // The chain of the paths that avoid `once_`, unless none can cost under `limit`.
  std::optional<Chain> WithoutLaunch(double limit) const;
  Path Trace() const;
  // By step and backend, the least cost of a whole path through there.
  std::vector<double> CostsThrough() const;
  BackendId Predecessor(const std::vector<double>& reached, size_t step, BackendId next) const;
  // By step and backend: the least cost up to and with that step, and of the steps after it.
  std::vector<double> CostsFromStart() const;
  std::vector<double> CostsToEnd() const;

  const TargetInfo* info_;
  size_t width_;
  // Every path pays this backend's launch at the start; those that avoid it are weighed apart.
  BackendId once_;
  std::vector<double> entries_;  // by backend
  std::vector<double> costs_;
  std::vector<double> transfers_;
};

// A stretch of groups that the runtime places in one go: a block, or an outer partition in it.
struct Stretch {
  const BlockGroups* groups = nullptr;
  std::vector<uint32_t> steps;  // the groups, in the order in which the runtime weighs them
  Chain chain;

  llvm::ArrayRef<OpId> ops(size_t step) const { return groups->ops[steps[step]]; }
};

// The target's ordering, unless an outer runtime or a composite has tied ops to their neighbours.
Ordering PathOrdering(const PlanState& state, const std::vector<BlockGroups>& blocks);

// With the target's estimates; one that is unknown counts as nothing on every backend.
std::vector<Stretch> FindStretches(PlanState& state, const std::vector<BlockGroups>& blocks);

// The time to move what `op` reads to another device.
double EntryTransferMs(const PlanState& state, OpId op);

// The estimate of a group, whether or not `backend` supports it.
double GroupEstimate(PlanState& state, llvm::ArrayRef<OpId> ops, BackendId backend);

}  // namespace seamline
