// dynamic-to-static: what inference can tell of computed shapes is written in as constants, even
// where some sizes stay unknown.
//
//   reshape(x, concat(shape(x)[0], 12, 64))   =>   reshape(x, [-1, 12, 64])
#include <llvm/ADT/STLExtras.h>

#include "ir/editor.h"
#include "ir/ops/op_view.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

bool ReplaceIfKnown(const OpView& op, Editor& editor) {
  const auto& results = op.op().results;
  const auto is_known = [&](ValueId value) {
    return op.Contents(value) != nullptr && op.module()[value].quantization == nullptr;
  };
  if (results.empty() || !llvm::all_of(results, is_known)) return false;
  for (const ValueId result : results) {
    editor.Replace(result, editor.AddConstant(op.module()[result].name, *op.Contents(result)));
  }
  editor.Erase(op.id());
  return true;
}

// A reshape can work out one size for itself. A 0 would mean something else to it.
bool FixReshape(Module& module, const OpView& op, Editor& editor) {
  if (op.type() != "mil.reshape" && op.type() != "onnx.Reshape") return false;
  const ValueId shape = op.Input("shape");
  const Type& result = op.ResultType();
  if (!shape.valid() || op.Contents(shape) != nullptr || !IsInteger(module[shape].type.dtype) ||
      !result.ranked || llvm::count(result.dims, kUnknownDim) > 1 ||
      llvm::any_of(result.dims, [](int64_t dim) { return dim == 0 || dim > INT32_MAX; })) {
    return false;
  }
  const Type type = Type::Tensor(module[shape].type.dtype, {result.rank()});
  const ValueId fixed = editor.AddConstant(module[shape].name, Tensor::FromInts(type, result.dims));
  for (Operand& operand : module[op.id()].operands) {
    if (operand.name == "shape") operand.value = fixed;
  }
  return true;
}

}  // namespace

Result<int> DynamicToStatic(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  const Inference inference = InferAndNote(module, function);
  Editor editor(module);
  int count = 0;
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(module, id, &inference.values);
    if (ReplaceIfKnown(op, editor) || FixReshape(module, op, editor)) ++count;
  }
  SL_TRY(editor.Commit());
  return count;
}

}  // namespace seamline
