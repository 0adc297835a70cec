#include "targets/ort/passes/ort_optimize.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/editor.h"
#include "ir/infer.h"
#include "ir/ops/op_view.h"
#include "ir/uses.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

bool IsDequantize(Symbol type) { return type.str().ends_with(".DequantizeLinear"); }

// One walk over the function, in which `Visit` says whether it changed anything.
template <typename Step>
Result<int> Sweep(Module& module, FunctionId function) {
  Editor editor(module);
  Step step(module, function, editor);
  int count = 0;
  for (const OpId op : module.Walk(module[function].body)) count += step.Visit(op) ? 1 : 0;
  SL_TRY(editor.Commit());
  return count;
}

class FoldUnread {
 public:
  FoldUnread(Module& module, FunctionId function, Editor& editor)
      : module_(module), editor_(editor), known_(Infer(module, function).values) {}

  bool Visit(OpId id) {
    const OpView op(module_, id, &known_);
    if (!IsFoldable(op)) return false;
    for (const ValueId result : op.op().results) {
      const Value& value = module_[result];
      const Tensor* contents = op.Contents(result);
      editor_.Replace(
          result, editor_.AddConstant(
                      value.name, contents != nullptr ? *contents : Tensor::Absent(value.type)));
    }
    editor_.Erase(id);
    return true;
  }

 private:
  bool IsFoldable(const OpView& op) const {
    // Dequantising a weight is left for the quantised unit that reads it.
    if (op.info() == nullptr || op.effect() != Effect::kNone || !op.op().blocks.empty() ||
        IsDequantize(op.type())) {
      return false;
    }
    const auto is_fixed = [&](const Operand& operand) {
      const Value& value = module_[editor_.Resolve(operand.value)];
      return value.is_constant() || (op.type() == "onnx.Shape" && value.type.is_static());
    };
    const auto is_sized = [&](ValueId result) { return module_[result].type.bytes().has_value(); };
    return llvm::all_of(op.op().operands, is_fixed) && llvm::all_of(op.op().results, is_sized);
  }

  Module& module_;
  Editor& editor_;
  KnownValues known_;
};

class DropNoOps {
 public:
  DropNoOps(Module& module, FunctionId /*function*/, Editor& editor)
      : module_(module), editor_(editor), uses_(module) {}

  bool Visit(OpId id) {
    const OpView op(module_, id);
    if (op.op().operands.empty() || op.op().results.empty() || !DoesNothing(op)) return false;
    const ValueId input = op.op().operands.front().value;
    const ValueId result = op.op().results.front();
    if (uses_.is_returned(result)) {
      // An output keeps its name, so the op before has to be able to take that name.
      const OpId producer = module_[input].producer;
      if (op.type() != "onnx.Identity" || !producer.valid() || uses_.is_returned(input) ||
          module_[producer].block != op.op().block || uses_.users(input).size() != 1 ||
          editor_.IsErased(producer)) {
        return false;
      }
      module_[input].name = module_[result].name;
    }
    editor_.Replace(result, input);
    editor_.Erase(id);
    return true;
  }

 private:
  bool DoesNothing(const OpView& op) const {
    const Type& input = op.TypeOf(op.op().operands.front().value);
    if (op.type() == "onnx.Cast") {
      return input.dtype != DType::kUnknown && input.dtype == op.ResultType().dtype;
    }
    if (op.type() == "onnx.Expand") return input.is_static() && input == op.ResultType();
    if (op.type() == "onnx.Dropout") {
      const auto is_used = [&](ValueId mask) { return uses_.is_used(mask); };
      return llvm::none_of(llvm::drop_begin(op.op().results), is_used);
    }
    return op.type() == "onnx.Identity";
  }

  Module& module_;
  Editor& editor_;
  Uses uses_;
};

class FuseIntoConvs {
 public:
  FuseIntoConvs(Module& module, FunctionId /*function*/, Editor& editor)
      : module_(module), editor_(editor), uses_(module) {}

  bool Visit(OpId id) {
    const OpView op(module_, id);
    if (op.op().operands.size() < 2 || op.op().results.size() != 1) return false;
    const ValueId input = op.op().operands.front().value;
    const ValueId result = op.op().results.front();
    const OpId producer = module_[editor_.Resolve(input)].producer;
    if (!producer.valid() || uses_.users(input).size() != 1 || uses_.is_returned(input)) {
      return false;
    }
    const OpView conv(module_, producer);
    if (conv.type() != "onnx.Conv" || conv.op().block != op.op().block ||
        !HasConstantParameters(conv) || !HasConstantParameters(op) ||
        !IsPerChannel(op, conv.InputType("W"))) {
      return false;
    }
    ForgetWeights(producer, op.type());
    module_[editor_.Resolve(input)].name = module_[result].name;
    editor_.Inherit(producer, id);
    editor_.Replace(result, input);
    editor_.Erase(id);
    return true;
  }

 private:
  bool HasConstantParameters(const OpView& op) const {
    return llvm::all_of(llvm::drop_begin(op.op().operands), [&](const Operand& operand) {
      return module_[operand.value].is_constant();
    });
  }

  static bool IsPerChannel(const OpView& op, const Type& weight) {
    if (weight.rank() < 3) return false;
    if (op.type() == "onnx.BatchNormalization") return true;
    if (op.type() != "onnx.Add" && op.type() != "onnx.Mul") return false;
    const Dims& given = op.InputType("B").dims;
    Dims wanted(weight.dims.size() - 1, 1);
    wanted.front() = weight.dims.front();
    if (given.size() > wanted.size()) wanted.insert(wanted.begin(), 1);
    return weight.rank() >= 4 && (given == wanted || (given.empty() && op.type() == "onnx.Mul"));
  }

  // The fused op changes the values of the weight or the bias, and may add a bias.
  void ForgetWeights(OpId id, Symbol fused) {
    const OpView conv(module_, id);
    const Value& weight = module_[conv.Input("W")];
    if (fused != "onnx.Mul" && !conv.Has("B")) {
      const Type bias = Type::Tensor(weight.type.dtype, {weight.type.dims.front()});
      module_[id].operands.push_back(
          {Symbol("B"), editor_.AddConstant(weight.name, Tensor::Absent(bias))});
    }
    for (Operand& operand : llvm::drop_begin(module_[id].operands)) {
      if (fused == "onnx.Add" && operand.name == "W") continue;
      const Value& old = module_[operand.value];
      operand.value = editor_.AddConstant(old.name, Tensor::Absent(old.type));
    }
  }

  Module& module_;
  Editor& editor_;
  Uses uses_;
};

// So that each belongs to one quantised unit.
class CopyDequantizes {
 public:
  CopyDequantizes(Module& module, FunctionId /*function*/, Editor& editor)
      : module_(module), editor_(editor), uses_(module) {}

  bool Visit(OpId id) {
    const Op& original = module_[id];
    if (!IsDequantize(original.type) || original.results.size() != 1) return false;
    const ValueId result = original.results.front();
    bool is_taken = uses_.is_returned(result);
    bool copied = false;
    for (const OpId user : uses_.users(result)) {
      if (module_[user].block != original.block || !std::exchange(is_taken, true)) continue;
      Op copy = original;
      copy.results.clear();
      const OpId added = editor_.InsertBefore(user, std::move(copy), {module_[result].type});
      for (Operand& operand : module_[user].operands) {
        if (operand.value == result) operand.value = module_[added].results.front();
      }
      copied = true;
    }
    return copied;
  }

 private:
  Module& module_;
  Editor& editor_;
  Uses uses_;
};

}  // namespace

Result<int> OrtOptimize(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  if (!HasDialect(module, function, "onnx")) return 0;
  int total = 0;
  for (const auto sweep :
       {Sweep<FoldUnread>, Sweep<DropNoOps>, Sweep<FuseIntoConvs>, Sweep<CopyDequantizes>}) {
    SL_ASSIGN(const int count, sweep(module, function));
    total += count;
  }
  return total;
}

}  // namespace seamline
