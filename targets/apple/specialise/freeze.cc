// freeze-unless-generating: a decoder that reads its position off a size must keep that size free.
#include <llvm/ADT/STLExtras.h>

#include <optional>
#include <string>

#include "ir/infer.h"
#include "ir/ops/op_view.h"
#include "passes/transforms/canonicalise.h"
#include "targets/apple/specialise/passes.h"

namespace seamline::apple {
namespace {

// A write to state at a place that the shapes decide, or a cache that comes in and goes out longer.
std::optional<std::string> WhatFreezingStops(const Module& module, FunctionId function,
                                             const PlanOptions& options) {
  Module bound = module;
  const Inference free = Infer(bound, function);
  if (!BindShapes(bound, function, options).ok()) return std::nullopt;
  const Inference frozen = Infer(bound, function);

  const Block& body = module[module[function].body];
  const bool has_state = llvm::any_of(
      body.arguments, [&](ValueId input) { return module[input].type.kind == TypeKind::kState; });
  IdMap<ValueId, bool> from_input(module.num_values());  // a flexible input, or a cast of one
  IdMap<ValueId, bool> grown(module.num_values());
  for (const FlexibleInput& input : module[function].flexible_inputs)
    from_input[input.value] = true;
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(bound, id, &free.values);
    if (has_state && op.kind() == OpKind::kScatter) {
      const ValueId place = op.Input(op.Has("begin") ? "begin" : "indices");
      if (place.valid() && op.Contents(place) == nullptr &&
          frozen.values[place].contents != nullptr) {
        return fmt::format("{} would write to the same place at every call", module.Describe(id));
      }
    }
    if (op.op().results.empty()) continue;
    const ValueId result = op.op().results[0];
    if (op.kind() == OpKind::kCast && op.Input("x").valid()) {
      from_input[result] = static_cast<bool>(from_input[op.Input("x")]);
      grown[result] = static_cast<bool>(grown[op.Input("x")]);
    }
    if (op.type() != "mil.concat" || !op.Input("values").valid()) continue;
    const Type& first = module[op.Input("values")].type;
    const int64_t axis = op.Int("axis").value_or(0);
    grown[result] = from_input[op.Input("values")] && axis >= -first.rank() &&
                    axis < first.rank() &&
                    first.dims[(axis + first.rank()) % first.rank()] == kUnknownDim;
  }
  for (const ValueId output : body.results) {
    if (!grown[output]) continue;
    return fmt::format("the output '{}' extends an input, and could not be passed back in",
                       module[output].name);
  }
  return std::nullopt;
}

}  // namespace

Result<int> FreezeUnlessGenerating(PlanState& state, std::string_view /*argument*/) {
  int count = 0;
  for (const FunctionId function : state.functions()) {
    if (state.module()[function].flexible_inputs.empty()) continue;
    if (const auto why = WhatFreezingStops(state.module(), function, state.options())) {
      state.notes.push_back("at one shape the model could not generate: " + *why);
      continue;
    }
    SL_ASSIGN(const int frozen, FreezeShapes(state.MutableModule(), function, state.options()));
    count += frozen;
  }
  return count;
}

}  // namespace seamline::apple
