// fold-constants: an op whose operands are all constant becomes its results.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "ir/editor.h"
#include "ir/ops/op_view.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

// A fill or a broadcast can make far more than it reads; past this, it is better left as an op.
constexpr int64_t kMostNewElements = int64_t{1} << 22;

bool IsFoldable(const OpView& op) {
  if (op.info() == nullptr || op.info()->evaluate == nullptr || op.effect() != Effect::kNone ||
      op.kind() == OpKind::kWeight || !op.op().blocks.empty() || op.op().results.empty()) {
    return false;
  }
  int64_t read = 0;
  for (const Operand& operand : op.op().operands) {
    const Value& value = op.module()[operand.value];
    if (op.kind() == OpKind::kShape) {
      if (!value.type.is_static()) return false;
    } else if (op.Contents(operand.value) == nullptr || value.quantization != nullptr) {
      return false;
    } else {
      read = AddDims(read, value.type.elements().value_or(0));
    }
  }
  return llvm::all_of(op.op().results, [&](ValueId result) {
    const int64_t count = op.TypeOf(result).elements().value_or(kUnknownDim);
    return count >= 0 && count <= std::max(read, kMostNewElements);
  });
}

// Evaluation trusts the operands to fit together, and to give the declared types.
bool IsWellTyped(const OpView& op) {
  if (op.info()->infer == nullptr) return false;
  const Result<Types> types = op.info()->infer(op);
  if (!types.ok() || types->size() < op.op().results.size()) return false;
  for (size_t i = 0; i < op.op().results.size(); ++i) {
    if (!Refine((*types)[i], op.ResultType(i))) return false;
  }
  return true;
}

bool FitsResults(const OpView& op, const std::vector<Tensor>& tensors) {
  if (tensors.size() != op.op().results.size()) return false;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].type() != op.ResultType(i)) return false;
  }
  return true;
}

}  // namespace

Result<int> FoldConstants(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  InferAndNote(module, function);
  KnownValues folded(module.num_values());
  Editor editor(module);
  MissingWeights missing;
  int count = 0;
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(module, id, &folded);
    if (!IsFoldable(op) || !IsWellTyped(op)) continue;
    Result<std::vector<Tensor>> tensors = op.info()->evaluate(op);
    if (!tensors.ok() || !FitsResults(op, *tensors)) {
      for (const Operand& operand : op.op().operands) {
        if (const Tensor* contents = op.Contents(operand.value)) missing.Check(*contents, id);
      }
      continue;
    }
    for (size_t i = 0; i < tensors->size(); ++i) {
      const ValueId result = op.op().results[i];
      const ValueId constant = editor.AddConstant(module[result].name, std::move((*tensors)[i]));
      folded[result].contents = module[constant].constant;
      editor.Replace(result, constant);
    }
    editor.Erase(id);
    ++count;
  }
  missing.Note(module, "fold-constants");
  SL_TRY(editor.Commit());
  return count;
}

}  // namespace seamline
