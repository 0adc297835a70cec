// folded(t): a new op on constants becomes a constant. Large ones are worked out only when they are
// read, so trying a rewrite touches no weights.
#include <memory>
#include <optional>
#include <utility>

#include "ir/ops/op_view.h"
#include "ir/weight_cache.h"
#include "patterns/drafts.h"

namespace seamline::rules {
namespace {

// The result of one op, in a module of its own.
class FoldedWeight : public ComputedWeightSource {
 public:
  FoldedWeight(const Module& source, ValueId result) {
    Op op = source[source[result].producer];
    op.results.clear();
    for (Operand& operand : op.operands) {
      operand.value = module_.AddConstant("", source[operand.value].constant);
    }
    module_.AddResult(module_.CreateOp(std::move(op)), "", source[result].type);
  }

  Result<Tensor> Evaluate() const {
    const OpView op(module_, OpId(0));
    SL_ASSIGN(std::vector<Tensor> results, op.info()->evaluate(op));
    if (results.size() != 1) return Fail("{} does not give one constant", op.type().str());
    return std::move(results[0]);
  }

  Result<std::string_view> Read(uint64_t /*offset*/, uint64_t /*size*/) const override {
    if (!result_) {
      SL_ASSIGN(result_, Evaluate());
    }
    return result_->Bytes();
  }

  void Release() const override {
    result_.reset();
    for (const Operand& operand : module_[OpId(0)].operands) {
      ReleaseWeight(*module_[operand.value].constant);
    }
  }

 private:
  Module module_;
  mutable std::optional<Tensor> result_;
};

bool IsReadable(const Tensor& tensor) { return tensor.in_memory() || CheckReadable(tensor).ok(); }

}  // namespace

Datum FoldDraft(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments) {
  if (!arguments[0].is_tensor()) return arguments[0];
  Module& module = *evaluator.drafts();
  const Value& value = module[arguments[0].tensor()];
  if (!evaluator.IsDraft(arguments[0].tensor()) || value.is_constant()) return arguments[0];
  const OpView op(module, value.producer);
  if (op.info() == nullptr || op.info()->evaluate == nullptr || op.op().results.size() != 1 ||
      !value.type.is_static()) {
    return arguments[0];
  }
  bool readable = true;
  bool small = value.type.elements().value_or(0) <= OpView::kMaxParamElements;
  for (const Operand& operand : op.op().operands) {
    const Tensor* tensor = module[operand.value].constant.get();
    if (tensor == nullptr) return arguments[0];
    readable = readable && IsReadable(*tensor);
    small = small && tensor->type().elements().value_or(0) <= OpView::kMaxParamElements;
  }
  if (!readable) return Datum::Of(module.AddConstant("", Tensor::Absent(value.type)));
  auto weight = std::make_shared<FoldedWeight>(module, arguments[0].tensor());
  if (!small)
    return Datum::Of(module.AddConstant("", Tensor::FromExternal(value.type, {std::move(weight)})));
  Result<Tensor> tensor = weight->Evaluate();
  return tensor.ok() ? Datum::Of(module.AddConstant("", *std::move(tensor))) : arguments[0];
}

}  // namespace seamline::rules
