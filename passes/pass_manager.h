// Running passes by name: the core's own, and those that families of targets bring.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/result.h"
#include "passes/plan_state.h"
#include "passes/transforms/transforms.h"

namespace seamline {

struct PassInfo {
  std::string_view name;
  // Empty for a step that only a lowering runs, and that users neither name nor see.
  std::string_view summary;
  // Returns the number of things it found or changed. "rewrite=NAME" has the argument NAME.
  Result<int> (*run)(PlanState& state, std::string_view argument) = nullptr;
  bool is_transform = true;  // so the module is verified after a change
  Stage needs = Stage::kModel;
  Stage reaches = Stage::kModel;
  std::string_view listed_after;  // for a family's pass: its place among the others
  std::string_view data;          // the prefix of the built-in files that it loads
};

// PassInfo::run for a Transform.
template <Transform kTransform>
Result<int> OnEachFunction(PlanState& state, std::string_view /*argument*/) {
  int matches = 0;
  for (const FunctionId function : state.functions()) {
    SL_ASSIGN(const int changed, kTransform(state.MutableModule(), function, state.options()));
    matches += changed;
  }
  return matches;
}

// The passes that every target can use, and the ways between dialects.
struct PassCatalogue {
  // With the core's passes, and no lowering.
  static const PassCatalogue& Core();

  void Add(const PassInfo& pass);
  // Fails with a suggestion.
  Result<const PassInfo*> Find(std::string_view name) const;

  std::vector<PassInfo> passes;  // in the order to list them
  std::vector<Lowering> lowerings;
};

const PassCatalogue& CatalogueOf(const Target& target);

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
      : state_(state), catalogue_(CatalogueOf(state.target())), observer_(std::move(observer)) {}

  // A pass first runs those that it needs, if they have not run. "rewrite" runs the rewrites in the
  // user's rule files, and "rewrite=NAME" that one alone. The module is verified after each change.
  Status Run(const std::string& name);
  Status Run(const std::vector<std::string>& names);
  Status Lower(const Lowering& lowering);
  // Runs whatever is still needed to reach `stage`.
  Status Reach(Stage stage);

 private:
  Result<int> Apply(const PassInfo& pass, std::string_view argument);
  Result<int> ApplyInTurn(const std::vector<std::string>& names);

  PlanState& state_;
  const PassCatalogue& catalogue_;
  Observer observer_;
};

}  // namespace seamline
