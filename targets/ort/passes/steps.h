// The steps of ort-optimize that the rule language cannot say; the rest are in
// targets/ort/optimiser. Each returns the number of places that it changed.
#pragma once

#include "ir/editor.h"
#include "ir/formats/onnx/overridable.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::ort {

// Ops whose operands are constants, the Shape of a static tensor, and an If on a constant.
Result<int> FoldConstantOps(Module& module, FunctionId function);
// Identity, and the ops that amount to it.
Result<int> DropIdleOps(Module& module, FunctionId function);
// Ops that compute the same from the same operands.
Result<int> MergeEqualOps(Module& module, FunctionId function);
// Batch norms, scales and biases.
Result<int> FoldIntoConvs(Module& module, FunctionId function);
// Moves each Transpose later where that leaves less to transpose, and cancels those that meet.
Result<int> PushTransposes(Module& module, FunctionId function);
// Gives each reader of a DequantizeLinear its own.
Result<int> CopyDequantizes(Module& module, FunctionId function);

// What ONNX Runtime takes for a constant.
inline bool IsFixed(const Module& module, ValueId value) {
  return module[value].is_constant() && !onnx::IsOverridable(module, value);
}

// One walk over the function, in which `Step::Visit` says whether it changed anything.
template <typename Step>
Result<int> Sweep(Module& module, FunctionId function) {
  Editor editor(module);
  Step step(module, function, editor);
  int count = 0;
  for (const OpId op : module.Walk(module[function].body)) count += step.Visit(op) ? 1 : 0;
  SL_TRY(editor.Commit());
  return count;
}

}  // namespace seamline::ort
