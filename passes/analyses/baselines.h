// The saved plans of one model, and which of them a new plan is held against.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "passes/analyses/baseline/baseline.h"
#include "passes/plan/plan.h"

namespace seamline {

// Whether both are of the same function, with inputs of the same shapes, on the same hardware.
bool IsSameCase(const Plan& a, const Plan& b);

// It refers to the cases, which must outlive it.
class Baselines {
 public:
  explicit Baselines(const std::vector<const SavedCase*>& cases);

  const std::vector<const Plan*>& headings() const { return headings_; }
  // The first of `plan`'s target and units, and if possible of its function and its input shapes.
  // Null if none is of that target and those units.
  const SavedCase* Find(const Plan& plan) const;

 private:
  std::vector<const Plan*> headings_;
  std::map<std::vector<std::string>, const SavedCase*> by_key_;
};

}  // namespace seamline
