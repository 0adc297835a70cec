// Running passes by name.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/result.h"
#include "passes/plan_state.h"
#include "passes/transform.h"

namespace seamline {

struct PassInfo {
  std::string_view name;
  std::string_view summary;
  // One of these two is set.
  Transform transform = nullptr;
  Result<int> (*analysis)(PlanState&) = nullptr;
  Stage needs = Stage::kModel;
  Stage reaches = Stage::kModel;
};

std::span<const PassInfo> AllPasses();

struct PassReport {
  std::string name;
  int matches = 0;
  double ms = 0;
};

class PassManager {
 public:
  using Observer = std::function<Status(const PassReport&)>;

  // `observer` is called after each pass.
  explicit PassManager(PlanState& state, Observer observer = {})
      : state_(state), observer_(std::move(observer)) {}

  // A pass first runs those that it needs, if they have not run. "rewrite" runs the rewrites in the
  // user's rule files, and "rewrite=NAME" that one alone. The module is verified after each change.
  Status Run(const std::string& name);
  Status Run(const std::vector<std::string>& names);
  // Runs whatever is still needed to reach `stage`.
  Status Reach(Stage stage);

 private:
  Result<int> Apply(const PassInfo& pass, std::string_view argument);
  Result<int> ApplyInTurn(const std::vector<std::string>& names);

  PlanState& state_;
  Observer observer_;
};

// Fails, with a suggestion, if Run would not know `name`.
Status CheckPassName(std::string_view name);

}  // namespace seamline
