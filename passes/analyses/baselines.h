// The saved plans of one model, and which of them a new plan is held against.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

// Whether both are of the same function, with inputs of the same shapes, on the same hardware.
bool IsSameCase(const Plan& a, const Plan& b);

// It refers to the plans, which must outlive it.
class Baselines {
 public:
  explicit Baselines(std::vector<const Plan*> plans);

  const std::vector<const Plan*>& plans() const { return plans_; }
  // The first of `plan`'s target and units, and if possible of its function and its input shapes.
  // Null if none is of that target and those units.
  const Plan* Find(const Plan& plan) const;

 private:
  std::vector<const Plan*> plans_;
  std::map<std::vector<std::string>, const Plan*> by_key_;
};

}  // namespace seamline
