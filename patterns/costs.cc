// Times that rules state, in place of a target's own formula.
#include <algorithm>
#include <cmath>

#include "patterns/rules.h"
#include "patterns/runner.h"

namespace seamline {

Result<std::vector<StatedCost>> FindStatedCosts(const RuleSet& rules,
                                                const std::vector<Place>& places,
                                                const Module& module, const Uses& uses,
                                                const std::vector<OpId>& ops) {
  std::vector<StatedCost> costs;
  auto stating = rules::RulesOfKind(rules.impl(), RuleKind::kCost, RuleKind::kCost);
  if (stating.empty()) return costs;
  std::ranges::stable_sort(stating, {}, [](const rules::Rule* rule) { return -rule->unit->layer; });
  rules::RuleIndex index(std::move(stating));
  rules::Runner runner(module, uses);
  for (const OpId op : ops) {
    std::vector<bool> stated(places.size());
    for (const uint32_t position : index.For(module[op].type)) {
      const rules::Rule& rule = *index.rules()[position];
      if (runner.Run(rule, op) != rules::Outcome::kHolds) continue;
      const std::optional<double> ms = runner.Time(rule, *rule.body.ms);
      for (size_t place = 0; place < places.size(); ++place) {
        if (stated[place] || !rule.AppliesTo(places[place])) continue;
        stated[place] = true;
        costs.push_back({op, place, ms});
      }
    }
  }
  SL_TRY(runner.status());
  return costs;
}

}  // namespace seamline
