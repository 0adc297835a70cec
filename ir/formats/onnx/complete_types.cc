#include "ir/formats/onnx/complete_types.h"

#include "ir/infer.h"
#include "ir/ops/op_info.h"

namespace seamline::onnx {

Status CompleteTypes(Module& module) {
  const Status as_declared = InferTypes(module, module.default_function);
  if (as_declared.ok()) return {};
  for (const OpId op : module.Walk(module[module.default_function].body)) {
    const OpInfo* info = FindOpInfo(module[op].type);
    if (info == nullptr || info->infer == nullptr) continue;
    for (const ValueId result : module[op].results) {
      Type& type = module[result].type;
      type = {type.kind, type.dtype};
    }
  }
  SL_TRY(InferTypes(module, module.default_function));
  module.notes.push_back(
      fmt::format("The shapes that the file declares are wrong and were inferred afresh ({}).",
                  as_declared.error().message));
  return {};
}

}  // namespace seamline::onnx
