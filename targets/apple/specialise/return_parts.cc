// return-parts: a vocabulary head that was cut to fit leaves the Neural Engine only to be joined.
//
//   return cast?(concat(a, b, c))   =>   return cast?(a), cast?(b), cast?(c)
#include <llvm/ADT/STLExtras.h>

#include <utility>
#include <vector>

#include "ir/editor.h"
#include "ir/formats/coreml/images.h"
#include "ir/formats/coreml/value_names.h"
#include "ir/ops/op_view.h"
#include "passes/analyses/fixing/calling.h"
#include "passes/transforms/canonicalise.h"
#include "targets/apple/specialise/passes.h"
#include "targets/apple/specialise/specialise.h"

namespace seamline::apple {
namespace {

struct JoinedOutput {
  FunctionId function;
  ValueId output;
  OpId concat;
  OpId cast;  // between the two, if any
};

std::vector<JoinedOutput> FindJoinedOutputs(PlanState& state) {
  const Module& module = state.module();
  const Uses& uses = state.graph().uses;
  const auto is_refused = [&](OpId op) {
    return state.BackendOn(state.info().accelerator, state.support[op].backends) == kNoBackend;
  };
  const auto is_accepted_part = [&](ValueId part) {
    const OpId op = module[part].producer;
    return op.valid() && !is_refused(op) && !uses.is_returned(part) && uses.users(part).size() == 1;
  };
  std::vector<JoinedOutput> found;
  for (const FunctionId function : state.functions()) {
    for (const ValueId output : module[module[function].body].results) {
      JoinedOutput joined{function, output, module[output].producer};
      if (!joined.concat.valid() || !uses.users(output).empty() ||
          !module[output].type.is_static() ||
          coreml::IsImage(module[function], module[output].name)) {
        continue;
      }
      if (const OpView cast(module, joined.concat); cast.type() == "mil.cast") {
        joined.cast = std::exchange(joined.concat, module[cast.Input("x")].producer);
      }
      if (!joined.concat.valid()) continue;
      const OpView concat(module, joined.concat);
      if (concat.type() == "mil.concat" && concat.Bool("interleave") == false &&
          concat.Int("axis") && is_refused(joined.concat) &&
          llvm::all_of(concat.Inputs("values"), is_accepted_part)) {
        found.push_back(joined);
      }
    }
  }
  return found;
}

}  // namespace

Result<int> ReturnParts(PlanState& state, std::string_view /*argument*/) {
  if (!IsMlProgram(state.module())) return 0;
  const std::vector<JoinedOutput> found = FindJoinedOutputs(state);
  if (found.empty()) return 0;
  Module& module = state.MutableModule();
  Editor editor(module);
  for (const JoinedOutput& joined : found) {
    Block& body = module[module[joined.function].body];
    coreml::NameSupply names;
    for (const ValueId port : llvm::concat<ValueId>(body.arguments, body.results)) {
      names.Take(module[port].name);
    }
    const OpView concat(module, joined.concat);
    const Value& whole = module[joined.output];
    const int rank = whole.type.rank();
    Calling::Parts parts{whole.name, (*concat.Int("axis") + rank) % rank};
    auto values = concat.Inputs("values");
    for (ValueId& part : values) {
      if (joined.cast.valid()) {
        Op cast = module[joined.cast];
        cast.results.clear();
        for (Operand& operand : cast.operands) {
          if (operand.name == "x") operand.value = part;
        }
        const Type type = Type::Tensor(whole.type.dtype, module[part].type.dims);
        part = module[editor.InsertBefore(joined.cast, std::move(cast), {type})].results[0];
      }
      module[part].name = names.Fresh(fmt::format("{}_{}", whole.name, parts.names.size()));
      parts.names.push_back(module[part].name);
    }
    body.results.insert(body.results.erase(llvm::find(body.results, joined.output)), values.begin(),
                        values.end());
    Calling calling = Calling::Of(module[joined.function]);
    calling.parts.push_back(std::move(parts));
    calling.StoreIn(module[joined.function]);
  }
  SL_TRY(editor.Commit());
  for (const FunctionId function : state.functions()) {
    SL_TRY(RemoveDeadCode(module, function, state.options()));
  }
  return static_cast<int>(found.size());
}

}  // namespace seamline::apple
