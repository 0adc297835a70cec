#include "passes/analyses/explain.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>

#include "ir/delegates.h"
#include "ir/support/strings.h"
#include "passes/partition/partition.h"
#include "passes/plan/delegation.h"
#include "passes/planner.h"

namespace seamline {
namespace {

// A name that only this op has.
std::string Address(const PlanOp& op) {
  const std::string_view path = op.layer.path.str();
  const std::string subgraph = op.subgraph > 0 ? fmt::format("{}:", op.subgraph) : "";
  return fmt::format("{}{}{}{}", subgraph, path, path.empty() ? "" : "/", op.layer.index);
}

// The op of `module` that speaks for `layer`: the last that comes from it, which gives its result.
OpId FindOp(const Module& module, LayerId layer) {
  OpId found;
  for (const FunctionId function : module.functions()) {
    for (const OpId op : module.Walk(module[function].body)) {
      if (llvm::is_contained(module[op].origins, layer)) found = op;
    }
  }
  return found;
}

void AddParameters(const Module& module, OpId id, Explanation& explanation) {
  constexpr int64_t kLongestShown = 12;
  for (const Operand& operand : module[id].operands) {
    const Value& value = module[operand.value];
    if (!value.is_constant() || value.type.elements().value_or(0) > kLongestShown) continue;
    if (const std::optional<Attribute> contents = ToAttribute(*value.constant)) {
      explanation.parameters.emplace_back(operand.name.str(), FormatAttribute(*contents));
    }
  }
  for (const auto& [name, value] : module[id].attributes) {
    if (name == kDelegateAttribute || name == kSourceAttribute ||
        name == kSourceLocationAttribute || name == kSourceFunctionAttribute) {
      continue;
    }
    explanation.parameters.emplace_back(name.str(), FormatAttribute(value));
  }
}

void AddAcceptances(PlanState& state, OpId id, Explanation& explanation) {
  SupportChecker checker(state.target().rules(), PlacesOf(state.info()), state.module(),
                         state.graph().uses);
  const PlanOp& op = explanation.plan.ops[explanation.op];
  for (BackendId backend = 0; backend < state.info().backends.size(); ++backend) {
    const Device device = state.DeviceOf(backend);
    if (!op.supported.contains(device) ||
        std::ranges::count(explanation.acceptances, device, &Reason::device) > 0) {
      continue;
    }
    const Verdict verdict = checker.Check(id, backend);
    if (verdict == Verdict::kSupported || verdict == Verdict::kUndecided) {
      explanation.acceptances.push_back({device, checker.AcceptingRule(id, backend)});
    }
  }
}

// A rewrite is tried on the model before any was applied, since it erases what it matches.
Result<MatchExplanation> TryPattern(const Target& target, const std::string& name,
                                    const Module& module, LayerId layer) {
  const OpId op = FindOp(module, layer);
  if (!op.valid())
    return MatchExplanation{false, "the op is folded away before patterns are tried"};
  return ExplainMatch(target.rules(), name, module, Uses(module), op, PlacesOf(target.info()));
}

}  // namespace

Result<int32_t> FindPlanOp(const Plan& plan, std::string_view name) {
  const auto in_function = [](const PlanOp& op) {
    return fmt::format("{}:{}", op.layer.function.str(), Address(op));
  };
  const std::function<bool(const PlanOp&)> ways[] = {
      [&](const PlanOp& op) { return op.layer.output == name; },
      [&](const PlanOp& op) {
        return op.layer.name == name ||
               llvm::any_of(op.outputs, [&](int32_t t) { return plan.tensors[t].name == name; });
      },
      [&](const PlanOp& op) { return Address(op) == name || DisplayName(op) == name; },
      [&](const PlanOp& op) { return op.layer.type.base() == name; },
      [&](const PlanOp& op) { return in_function(op) == name; },
  };
  for (const auto& is_meant : ways) {
    std::vector<int32_t> found;
    for (size_t i = 0; i < plan.ops.size() && !name.empty(); ++i) {
      if (is_meant(plan.ops[i])) found.push_back(static_cast<int32_t>(i));
    }
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    constexpr size_t kShown = 5;
    std::vector<std::string> choices;
    for (const int32_t i : llvm::ArrayRef<int32_t>(found).take_front(kShown)) {
      const PlanOp& op = plan.ops[i];
      const bool is_called = !llvm::is_contained(plan.functions, op.layer.function.str());
      choices.push_back(
          fmt::format("{} ({})", is_called ? in_function(op) : Address(op), DisplayName(op)));
    }
    return Fail("'{}' means {} ops; choose one by its index: {}{}", name, found.size(),
                Join(choices, ", "), found.size() > kShown ? ", ..." : "");
  }
  std::vector<std::string> names;
  names.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) names.push_back(DisplayName(op));
  return Fail("there is no op '{}' (`plan --ops` lists them){}", name, DidYouMean(name, names));
}

Result<Explanation> Explain(const Module& module, const Target& target, const PlanOptions& options,
                            std::string_view name, const std::vector<std::string>& patterns) {
  SL_ASSIGN(const std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, functions);
  PassManager passes(state);
  SL_TRY(PrepareModel(state, passes));
  const std::vector<std::string> rewrites = target.rules().UserRewriteNames();
  const auto is_rewrite = [&](const std::string& rule) {
    return llvm::is_contained(rewrites, rule);
  };
  const Module unrewritten = llvm::any_of(patterns, is_rewrite) ? state.module() : Module();
  SL_TRY(passes.Run(TargetPipeline(target)));

  Explanation explanation;
  SL_ASSIGN(explanation.plan, FinishPlan(state, passes));
  SL_ASSIGN(explanation.op, FindPlanOp(explanation.plan, name));
  const LayerId layer = explanation.plan.ops[explanation.op].layer_id;
  if (const OpId op = FindOp(module, layer); op.valid()) AddParameters(module, op, explanation);
  // An op in a delegate's graph is judged by that graph's own target.
  std::optional<PlanState> inner;
  if (const Delegate* delegate =
          DelegateOf(explanation.plan, explanation.plan.ops[explanation.op])) {
    if (const Target* own = target.ForDelegate(state.module()[delegate->function]))
      inner.emplace(state.module(), *own, options, std::vector{delegate->function});
  }
  PlanState& judge = inner ? *inner : state;
  if (const OpId op = FindOp(state.module(), layer);
      op.valid() && (inner || !explanation.plan.delegates))
    AddAcceptances(judge, op, explanation);
  for (const std::string& rule : patterns) {
    SL_ASSIGN(
        MatchExplanation match,
        TryPattern(judge.target(), rule, is_rewrite(rule) ? unrewritten : state.module(), layer));
    explanation.patterns.emplace_back(rule, std::move(match));
  }
  return explanation;
}

}  // namespace seamline
