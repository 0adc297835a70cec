#include <llvm/ADT/STLExtras.h>

#include <string>
#include <variant>
#include <vector>

#include "ir/editor.h"
#include "ir/formats/coreml/images.h"
#include "ir/ops/op_view.h"
#include "ir/uses.h"
#include "targets/apple/passes/half_interface.h"

namespace seamline {
namespace {

bool IsCast(const Module& module, OpId id, DType from, DType to) {
  if (!id.valid()) return false;
  const OpView op(module, id);
  return op.type() == "mil.cast" && op.InputType("x").dtype == from && op.ResultType().dtype == to;
}

}  // namespace

Result<int> HalveInterface(Module& module, FunctionId id, const PlanOptions& /*options*/) {
  const Function& function = module[id];
  if (module.format != "mlprogram" || function.attributes.String("opset") == "ios15") return 0;
  const Block& body = module[function.body];
  const Uses uses(module);
  Editor editor(module);
  int changed = 0;
  for (const ValueId input : body.arguments) {
    const auto narrows = [&](OpId user) {
      return IsCast(module, user, DType::kFp32, DType::kFp16) &&
             !uses.is_returned(module[user].results[0]);
    };
    if (uses.is_returned(input) || uses.users(input).empty() ||
        !llvm::all_of(uses.users(input), narrows) ||
        coreml::IsImage(function, module[input].name)) {
      continue;
    }
    module[input].type = module[input].type.With(DType::kFp16);
    for (const OpId cast : uses.users(input)) {
      editor.Replace(module[cast].results[0], input);
      editor.Erase(cast);
    }
    ++changed;
  }
  for (const ValueId output : body.results) {
    const OpId cast = module[output].producer;
    if (!IsCast(module, cast, DType::kFp16, DType::kFp32) || !uses.users(output).empty() ||
        editor.IsErased(cast) || coreml::IsImage(function, module[output].name)) {
      continue;
    }
    // The tensor takes the output's name, so it must be no input or other output.
    const ValueId half = editor.Resolve(OpView(module, cast).Input("x"));
    const auto becomes_half = [&](ValueId result) { return editor.Resolve(result) == half; };
    if (!module[half].producer.valid() || llvm::any_of(body.results, becomes_half)) continue;
    module[half].name = module[output].name;
    editor.Replace(output, half);
    editor.Erase(cast);
    ++changed;
  }
  SL_TRY(editor.Commit());
  return changed;
}

}  // namespace seamline
