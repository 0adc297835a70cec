#include "targets/ort/passes/lower_to_mil.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ir/editor.h"
#include "ir/eval/fold.h"
#include "ir/ops/op_view.h"
#include "passes/transforms/canonicalise.h"
#include "patterns/rules.h"
#include "targets/ort/passes/lazy_tensor.h"

namespace seamline {
namespace {

constexpr std::string_view kRewrite = "lower_to_mil";

Result<Tensor> Converted(const Tensor& tensor, const Type& type) {
  Result<std::vector<int64_t>> values = tensor.Ints();
  if (!values.ok()) return CastTensor(tensor, type.dtype);
  // A bound that means "to the end" keeps that meaning.
  using Limits = std::numeric_limits<int32_t>;
  for (int64_t& value : *values) value = std::clamp<int64_t>(value, Limits::min(), Limits::max());
  return Tensor::FromInts(type, *values);
}

// Small constants are parameters, whose values rules read. The rest wait until they are written.
Tensor Narrowed(const TensorPtr& tensor, const Type& type) {
  if (!tensor->in_memory() || type.elements() > OpView::kMaxParamElements)
    return LazyTensor(type, {tensor}, [tensor, type] { return Converted(*tensor, type); });
  const Result<Tensor> cast = Converted(*tensor, type);
  return cast.ok() ? *cast : Tensor::Absent(type);
}

void NarrowTypes(Module& module, FunctionId function, DType from, DType to) {
  const auto narrow = [&](ValueId id) {
    Value& value = module[id];
    if (value.type.dtype != from) return;
    value.type = value.type.With(to);
    if (value.is_constant()) {
      value.constant = std::make_shared<const Tensor>(Narrowed(value.constant, value.type));
    }
  };
  for (const BlockId block : module.BlocksUnder(module[function].body)) {
    std::ranges::for_each(module[block].arguments, narrow);
    std::ranges::for_each(module[block].results, narrow);
    for (const OpId op : module[block].ops) {
      std::ranges::for_each(module[op].results, narrow);
      for (const Operand& operand : module[op].operands) narrow(operand.value);
    }
  }
}

// The rules reshape and transpose weights with ops, where the provider lays them out as it builds.
Status FoldWeightLayouts(Module& module, FunctionId function) {
  Editor editor(module);
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(module, id);
    const bool reshapes = op.type() == "mil.reshape" || op.type() == "mil.squeeze";
    const auto perm = op.type() == "mil.transpose" ? op.Ints("perm") : std::nullopt;
    if ((!reshapes && !perm) || !op.Has("x") || !op.ResultType().is_static()) continue;
    const Value& x = module[editor.Resolve(op.Input("x"))];
    if (!x.is_constant()) continue;
    Tensor folded = reshapes
                        ? x.constant->Retyped(op.ResultType())
                        : LazyTensor(op.ResultType(), {x.constant}, [source = x.constant, perm] {
                            return TransposeTensor(*source, *perm);
                          });
    editor.Replace(op.op().results.front(), editor.AddConstant(x.name, std::move(folded)));
    editor.Erase(id);
  }
  return editor.Commit();
}

}  // namespace

Result<int> LowerOpsToMil(Module& module, FunctionId function,
                          const std::function<bool(OpId)>& wanted, bool fp16) {
  RuleSet rules;
  SL_TRY(rules.AddEmbedded("targets/ort/lowering/"));
  NarrowTypes(module, function, DType::kInt64, DType::kInt32);
  if (fp16) NarrowTypes(module, function, DType::kFp32, DType::kFp16);
  SL_ASSIGN(auto counts, ApplyRewrites(rules, {.names = {std::string(kRewrite)}, .only = wanted},
                                       module, function));
  SL_TRY(FoldWeightLayouts(module, function));
  return counts[std::string(kRewrite)];
}

Result<int> LowerToMil(Module& module, FunctionId function, const PlanOptions& options) {
  if (!HasDialect(module, function, "onnx")) return 0;
  SL_ASSIGN(const int folded, DynamicToStatic(module, function, options));
  SL_ASSIGN(const int lowered, LowerOpsToMil(module, function, {}, false));
  return folded + lowered;
}

}  // namespace seamline
