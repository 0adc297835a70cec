#include "passes/analyses/sweep.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/strings.h"
#include "passes/plan/interface.h"
#include "passes/planner.h"

namespace seamline {
namespace {

using Shapes = std::map<std::string, Dims>;

// An unbounded dimension has no upper end, so it stays at its default, or else at its lower end.
Dims RangeEnd(const FlexibleInput& input, bool upper) {
  Dims dims;
  for (const FlexibleInput::Range& range : input.ranges) {
    const bool has_default = input.default_shape && dims.size() < input.default_shape->size();
    const int64_t lowest = std::max<int64_t>(range.lower, range.upper == 0 ? 0 : 1);
    const int64_t usual = has_default ? (*input.default_shape)[dims.size()] : lowest;
    const int64_t highest = range.upper < 0 ? usual : range.upper;
    dims.push_back(upper ? highest : lowest);
  }
  return dims;
}

std::vector<Shapes> ListShapes(const Module& module, const Function& function,
                               const Shapes& bound) {
  std::vector<Shapes> all;
  const auto add = [&](const std::function<std::optional<Dims>(const FlexibleInput&)>& pick) {
    Shapes shapes = bound;
    for (const FlexibleInput& input : function.flexible_inputs) {
      std::optional<Dims> dims = pick(input);
      if (!dims) dims = input.default_shape;
      if (dims) shapes.try_emplace(module[input.value].name, *dims);
    }
    if (std::ranges::find(all, shapes) == all.end()) all.push_back(std::move(shapes));
  };
  add([](const FlexibleInput&) { return std::nullopt; });
  size_t enumerated = 0;
  for (const FlexibleInput& input : function.flexible_inputs) {
    enumerated = std::max(enumerated, input.enumerated.size());
  }
  for (size_t n = 0; n < enumerated; ++n) {
    add([&](const FlexibleInput& input) {
      return n < input.enumerated.size() ? std::optional(input.enumerated[n]) : std::nullopt;
    });
  }
  for (const bool upper : {false, true}) {
    add([&](const FlexibleInput& input) {
      return input.ranges.empty() ? std::nullopt : std::optional(RangeEnd(input, upper));
    });
  }
  return all;
}

// Names only the inputs that vary.
std::string LabelOf(const Shapes& shapes, const std::vector<Shapes>& all) {
  std::vector<std::string> parts;
  for (const auto& shape : shapes) {
    const auto differs = [&](const Shapes& other) {
      const auto found = other.find(shape.first);
      return found == other.end() || found->second != shape.second;
    };
    if (std::ranges::any_of(all, differs))
      parts.push_back(shape.first + "=" + FormatDims(shape.second));
  }
  return Join(parts, " ");
}

std::vector<FunctionId> SweptFunctions(const Module& module, const PlanOptions& base, bool all) {
  if (!base.function.empty()) return {module.FindFunction(base.function)};
  return all ? EntryPointsOf(module) : std::vector{module.default_function};
}

}  // namespace

std::vector<SweepCase> ListCases(const Module& module, const PlanOptions& base, SweepScope scope) {
  const std::vector<FunctionId> functions = SweptFunctions(module, base, scope.functions);
  if (!functions.front().valid()) return {{"", base}};  // the planner has the words for this
  std::vector<SweepCase> cases;
  for (const FunctionId id : functions) {
    const std::vector<Shapes> all =
        scope.shapes ? ListShapes(module, module[id], base.shapes) : std::vector{base.shapes};
    for (const Shapes& shapes : all) {
      SweepCase one{LabelOf(shapes, all), base};
      // The first case is the default one, which needs no binding.
      if (&shapes != &all.front()) one.options.shapes = shapes;
      if (functions.size() > 1) {
        one.options.function = module[id].name.str();
        one.label = one.options.function + (one.label.empty() ? "" : " ") + one.label;
      }
      cases.push_back(std::move(one));
    }
  }
  return cases;
}

CasePlanner::CasePlanner(const Module& module)
    : module_(module), interface_(DescribeInterface(module)) {
  const auto needs_others = [&](FunctionId id) {
    return module[id].attributes.Int("subgraph") || HasDelegates(module[id]);
  };
  if (module.num_functions() > 1 && std::ranges::none_of(module.functions(), needs_others)) {
    excerpter_.emplace(module);
  }
}

Result<Plan> CasePlanner::Make(const Target& target, PlanOptions options) const {
  options.interface = interface_;
  FunctionId function;
  if (excerpter_) {
    function = options.function.empty() ? module_.default_function
                                        : module_.FindFunction(options.function);
  }
  if (!function.valid()) return MakePlan(module_, target, options);
  return MakePlan(excerpter_->Of(function), target, std::move(options));
}

std::vector<Disagreement> FindDisagreements(const std::vector<Plan>& plans) {
  IdMap<LayerId, std::optional<std::optional<Device>>> first_seen;
  std::set<LayerId> moving;
  for (const Plan& plan : plans) {
    for (const PlanOp& op : plan.ops) {
      if (!first_seen.covers(op.layer_id)) first_seen.resize(op.layer_id.index + 1);
      auto& seen = first_seen[op.layer_id];
      if (!seen) seen.emplace(op.device);
      if (*seen != op.device) moving.insert(op.layer_id);
    }
  }
  std::vector<Disagreement> disagreements;
  for (const LayerId layer : moving) {
    Disagreement& one = disagreements.emplace_back();
    for (const Plan& plan : plans) {
      const auto op = std::ranges::lower_bound(plan.ops, layer, {}, &PlanOp::layer_id);
      const bool has = op != plan.ops.end() && op->layer_id == layer;
      one.positions.push_back(has ? static_cast<int32_t>(op - plan.ops.begin()) : kNoIndex);
    }
  }
  return disagreements;
}

}  // namespace seamline
