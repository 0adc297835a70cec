#include "ir/formats/onnx/complete_types.h"

#include "ir/infer.h"
#include "ir/ops/op_info.h"

namespace seamline::onnx {
namespace {

// These have no shape rule, and a type that nobody states would pass for a tensor's.
void MarkSequences(Module& module) {
  for (const OpId id : module.Walk(module[module.default_function].body)) {
    const Op& op = module[id];
    if (op.type != "onnx.SequenceEmpty" && op.type != "onnx.SequenceInsert" &&
        op.type != "onnx.SequenceMap") {
      continue;
    }
    for (const ValueId result : op.results) {
      if (module[result].type == Type()) module[result].type = Type{TypeKind::kList};
    }
  }
}

}  // namespace

Status CompleteTypes(Module& module) {
  MarkSequences(module);
  const Status as_declared = InferTypes(module, module.default_function);
  if (as_declared.ok()) return {};
  for (const OpId op : module.Walk(module[module.default_function].body)) {
    const OpInfo* info = FindOpInfo(module[op].type);
    if (info == nullptr || info->infer == nullptr) continue;
    for (const ValueId result : module[op].results) {
      SharedType& type = module[result].type;
      type = Type{type.kind, type.dtype};
    }
  }
  SL_TRY(InferTypes(module, module.default_function));
  module.notes.push_back(
      fmt::format("The shapes that the file declares are wrong and were inferred afresh ({}).",
                  as_declared.error().message));
  return {};
}

}  // namespace seamline::onnx
