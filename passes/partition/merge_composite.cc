#include <algorithm>
#include <iterator>
#include <utility>

#include "passes/partition/partition.h"

namespace seamline {

Result<int> MergeComposite(PlanState& state) {
  state.stage = Stage::kModel;
  state.composites.clear();
  state.memo.reset();
  const RuleSet& rules = state.target().rules();
  if (!rules.HasComposites()) return 0;
  for (const FunctionId function : state.functions()) {
    SL_ASSIGN(std::vector<CompositeMatch> found,
              FindComposites(rules, state.module(), state.graph().uses, function,
                             PlacesOf(state.info())));
    std::ranges::move(found, std::back_inserter(state.composites));
  }
  return static_cast<int>(state.composites.size());
}

}  // namespace seamline
