// All the ways in which a model may be called, and which ops move between such cases.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/excerpt.h"
#include "ir/module.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"

namespace seamline {

struct SweepCase {
  std::string label;  // "x=1x128", "decode x=1x1"; empty for a model with one case
  PlanOptions options;
};

struct SweepScope {
  bool functions = false;  // every function, unless the options name one
  bool shapes = false;     // every enumerated shape and both ends of the ranges, but for inputs
                           // that the options bind
};

// Each function's default shapes come first. No case comes twice.
std::vector<SweepCase> ListCases(const Module& module, const PlanOptions& base, SweepScope scope);

// Plans many cases of one module, each as MakePlan would, but in time that goes by the size of its
// own function. Safe across threads. `module` must outlive it.
class CasePlanner {
 public:
  explicit CasePlanner(const Module& module);

  Result<Plan> Make(const Target& target, PlanOptions options) const;

 private:
  const Module& module_;
  std::shared_ptr<const ModelInterface> interface_;
  std::optional<Excerpter> excerpter_;  // if its functions are planned one at a time
};

// An op whose device is not the same in all plans that have it.
struct Disagreement {
  // Its position in each plan's ops; kNoIndex where a plan is of another function.
  std::vector<int32_t> positions;
};

// `plans` are all of one module. In source order.
std::vector<Disagreement> FindDisagreements(const std::vector<Plan>& plans);

}  // namespace seamline
