#include "targets/ethos/what_if_input.h"

#include "ir/support/strings.h"

namespace seamline::ethos {
namespace {

Result<WeightChange> ReadPruning(const std::string& text) {
  if (text == "2:4") return WeightChange{.two_of_four = true};
  const bool percent = text.ends_with('%');
  const double sparsity =
      ParseDouble(text.substr(0, text.size() - percent)).value_or(0) / (percent ? 100 : 1);
  if (!(sparsity > 0 && sparsity < 1)) {
    return Fail("--prune {}: expected a share such as 0.5 or 50%, or 2:4", Printable(text));
  }
  return WeightChange{.sparsity = sparsity};
}

}  // namespace

Result<std::vector<WeightChange>> ReadWeightChanges(const std::vector<std::string>& prune,
                                                    const std::vector<std::string>& cluster) {
  const bool defaults = prune.empty() && cluster.empty();
  std::vector<WeightChange> prunings;
  for (const std::string& text : defaults ? std::vector<std::string>{"0.5"} : prune) {
    SL_ASSIGN(prunings.emplace_back(), ReadPruning(text));
  }
  std::vector<int> counts;
  for (const std::string& text : defaults ? std::vector<std::string>{"32"} : cluster) {
    const int64_t count = ParseInt(text).value_or(0);
    if (count < 2 || count > 256) {
      return Fail("--cluster {}: expected a number of values from 2 to 256", Printable(text));
    }
    counts.push_back(static_cast<int>(count));
  }
  std::vector<WeightChange> changes = prunings;
  for (const int count : counts) changes.push_back({.clusters = count});
  for (const WeightChange& pruning : prunings) {
    for (const int count : counts) {
      changes.push_back({pruning.sparsity, pruning.two_of_four, count});
    }
  }
  return changes;
}

Flow FlowOfPlan(const Module& module, const Plan& plan) {
  IdMap<LayerId, bool> layers(module.num_layers());
  for (const PlanOp& op : plan.ops) layers[op.layer_id] = op.device == Device::kNpu;
  IdMap<OpId, bool> ops(module.num_ops());
  for (size_t i = 0; i < ops.size(); ++i) {
    const Op& op = module[OpId(i)];
    ops[OpId(i)] = !op.origins.empty() && layers[op.origins[0]];
  }
  return {module, FindFates(module, ops)};
}

}  // namespace seamline::ethos
