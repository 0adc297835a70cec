// Core ML's choice of backends: the cheapest way along the units of a block, in file order.
//
//   ane   o───o╮  ·   o───o        each step costs the unit's estimate there;
//              │      │            each change of row costs the change and the launch;
//   cpu   o   o╰──o───╯   o        ending on a row costs its finish
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "passes/plan_state.h"
#include "passes/units.h"

namespace seamline {

class Chain {
 public:
  static constexpr double kRefused = std::numeric_limits<double>::infinity();

  Chain(const TargetInfo& info, size_t size)
      : info_(&info), width_(info.backends.size()), costs_(size * width_, kRefused) {}

  size_t size() const { return costs_.size() / width_; }
  // Every step needs one backend that is not kRefused.
  double& cost(size_t step, BackendId backend) { return costs_[At(step, backend)]; }
  double cost(size_t step, BackendId backend) const { return costs_[At(step, backend)]; }

  struct Path {
    std::vector<BackendId> backends;
    double cost = 0;
  };
  // Ties go as most recorded ones do: a block ends on the accelerator, and a switch comes as late
  // as it can, except that it comes before a step that costs more than the switch itself.
  Path Shortest() const;
  // For each step, how much dearer the best path through another device is than `path`.
  std::vector<Contest> Contests(const Path& path) const;

 private:
  size_t At(size_t step, BackendId backend) const { return (step * width_) + backend; }
  double Move(BackendId from, BackendId to) const;
  BackendId Predecessor(const std::vector<double>& reached, size_t step, BackendId next) const;
  // By step and backend: the least cost up to and with that step, and of the steps after it.
  std::vector<double> CostsFromStart() const;
  std::vector<double> CostsToEnd() const;

  const TargetInfo* info_;
  size_t width_;
  std::vector<double> costs_;
};

// A stretch of units that the runtime places in one go: a block, or an outer partition in it.
struct Stretch {
  const BlockUnits* units = nullptr;
  size_t first = 0;
  Chain chain;

  llvm::ArrayRef<OpId> ops(size_t step) const { return units->ops[first + step]; }
};

// With the target's estimates; one that is unknown counts as nothing on every backend.
std::vector<Stretch> FindStretches(PlanState& state, const std::vector<BlockUnits>& blocks);

// The estimate of a unit, whether or not `backend` supports it.
double UnitEstimate(PlanState& state, llvm::ArrayRef<OpId> ops, BackendId backend);

}  // namespace seamline
