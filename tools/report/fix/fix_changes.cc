#include "tools/report/fix/fix_changes.h"

#include <llvm/ADT/MapVector.h>

#include <map>
#include <tuple>

#include "ir/support/strings.h"

namespace seamline {
namespace {

// Rewrites keep each source op's layer, even in the functions that they copy.
std::vector<int32_t> TwinsIn(const Plan& other, const Plan& plan) {
  const auto key = [](const PlanOp& op) {
    return std::tuple(op.subgraph, op.layer.path.str(), op.layer.index, op.layer.type.str());
  };
  std::map<decltype(key(plan.ops[0])), int32_t> positions;
  for (int32_t i = 0; i < std::ssize(other.ops); ++i) positions.emplace(key(other.ops[i]), i);
  std::vector<int32_t> twins;
  twins.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) {
    const auto found = positions.find(key(op));
    twins.push_back(found != positions.end() ? found->second : kNoIndex);
  }
  return twins;
}

// What stands for one source op in a module.
struct OpMakeup {
  std::vector<Symbol> types;
  std::vector<Type> tensors;
};

std::vector<OpMakeup> MakeupsOf(const Module& module, const Plan& plan) {
  IdMap<LayerId, OpMakeup> by_layer(module.num_layers());
  for (const std::string& name : plan.functions) {
    const FunctionId function = module.FindFunction(name);
    if (!function.valid()) continue;
    for (const OpId id : module.Walk(module[function].body)) {
      const Op& op = module[id];
      for (const LayerId layer : op.origins) {
        by_layer[layer].types.push_back(op.type);
        for (const ValueId result : op.results)
          by_layer[layer].tensors.push_back(module[result].type);
      }
    }
  }
  std::vector<OpMakeup> makeups(plan.ops.size());
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    if (by_layer.covers(plan.ops[i].layer_id)) makeups[i] = by_layer[plan.ops[i].layer_id];
  }
  return makeups;
}

// "rewritten as matmul"; empty if the op is as it was.
std::string RewrittenText(const OpMakeup& before, const OpMakeup& after) {
  if (before.types == after.types) {
    return before.tensors == after.tensors ? "" : "rewritten with other types or shapes";
  }
  if (after.types.empty()) return "removed by a rewrite";
  llvm::MapVector<llvm::StringRef, int> counts;
  for (const Symbol type : after.types) ++counts[type.base()];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [type, count] : counts) {
    parts.push_back(count > 1 ? fmt::format("{} {}", count, type.str()) : type.str());
  }
  return "rewritten as " + Join(parts, ", ");
}

}  // namespace

FixChanges FindFixChanges(const Fix& fix, const Module& original) {
  if (fix.chosen.steps.empty()) return {};
  FixChanges changes = {
      {std::vector<std::string>(fix.before.ops.size()), TwinsIn(fix.after, fix.before)},
      {std::vector<std::string>(fix.after.ops.size()), TwinsIn(fix.before, fix.after)}};
  const std::vector<OpMakeup> before = MakeupsOf(original, fix.before);
  const std::vector<OpMakeup> after = MakeupsOf(fix.module, fix.after);
  for (size_t op = 0; op < fix.after.ops.size(); ++op) {
    const int32_t twin = changes.after.twins[op];
    const std::string text =
        twin == kNoIndex ? "added by a rewrite" : RewrittenText(before[twin], after[op]);
    if (text.empty()) continue;
    changes.after.texts[op] = text;
    if (twin != kNoIndex) changes.before.texts[twin] = "to be " + text;
  }
  return changes;
}

}  // namespace seamline
