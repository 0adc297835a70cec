// The steps of ort-optimize that make new constants.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "ir/infer.h"
#include "ir/ops/op_view.h"
#include "ir/uses.h"
#include "targets/ort/passes/lazy_tensor.h"
#include "targets/ort/passes/steps.h"

namespace seamline::ort {
namespace {

// One result of an op on constants.
Tensor LazyResult(const Module& module, const Editor& editor, const OpView& op, size_t position) {
  // A fill can make far more than it reads.
  constexpr int64_t kMostElements = int64_t{1} << 28;
  const Type& type = op.ResultType(position);
  if (op.info()->evaluate == nullptr || type.elements() > kMostElements) {
    return Tensor::Absent(type);
  }
  std::vector<TensorPtr> needs;
  needs.reserve(op.op().operands.size());
  for (const Operand& operand : op.op().operands) {
    needs.push_back(module[editor.Resolve(operand.value)].constant);
    if (needs.back() == nullptr) return Tensor::Absent(type);
  }
  Types types;
  for (const ValueId result : op.op().results) types.push_back(module[result].type);
  return LazyTensor(type, needs, [needs, types, position, like = op.op()]() -> Result<Tensor> {
    Module alone;
    Op copy{.type = like.type, .operands = like.operands, .attributes = like.attributes};
    for (size_t i = 0; i < needs.size(); ++i)
      copy.operands[i].value = alone.AddConstant("", needs[i]);
    const OpId id = alone.CreateOp(std::move(copy));
    for (const Type& each : types) alone.AddResult(id, "", each);
    const OpView view(alone, id);
    SL_ASSIGN(std::vector<Tensor> results, view.info()->evaluate(view));
    if (position >= results.size()) return Fail("{} cannot be computed", like.type.str());
    return std::move(results[position]);
  });
}

class ConstantFolder {
 public:
  ConstantFolder(Module& module, FunctionId function, Editor& editor)
      : module_(module), editor_(editor), known_(Infer(module, function).values) {}

  bool Visit(OpId id) {
    const OpView op(module_, id, &known_);
    if (!IsFoldable(op)) return false;
    for (size_t i = 0; i < op.op().results.size(); ++i) {
      const ValueId result = op.op().results[i];
      const Tensor* contents = op.Contents(result);
      Tensor tensor = contents != nullptr ? *contents : LazyResult(module_, editor_, op, i);
      editor_.Replace(result, editor_.AddConstant(module_[result].name, std::move(tensor)));
    }
    editor_.Erase(id);
    return true;
  }

 private:
  bool IsFoldable(const OpView& op) const {
    // Dequantising a weight is left for a provider that can run the op after it in integers.
    if (op.info() == nullptr || op.effect() != Effect::kNone || !op.op().blocks.empty() ||
        op.type().dialect() != "onnx" || op.type().str().ends_with(".DequantizeLinear")) {
      return false;
    }
    const auto is_fixed = [&](const Operand& operand) {
      const ValueId value = editor_.Resolve(operand.value);
      return IsFixed(module_, value) ||
             (op.type() == "onnx.Shape" && module_[value].type.is_static());
    };
    const auto is_sized = [&](ValueId result) { return module_[result].type.bytes().has_value(); };
    return llvm::all_of(op.op().operands, is_fixed) && llvm::all_of(op.op().results, is_sized);
  }

  Module& module_;
  Editor& editor_;
  KnownValues known_;
};

// The branch that an If on a constant takes.
BlockId TakenBranch(const OpView& op) {
  if (op.type() != "onnx.If" || op.op().blocks.size() != 2 || !op.Input("cond").valid() ||
      !IsFixed(op.module(), op.Input("cond")) || !op.Bool("cond")) {
    return {};
  }
  const BlockId branch = op.op().blocks[*op.Bool("cond") ? 0 : 1];
  return op.module()[branch].results.size() == op.op().results.size() ? branch : BlockId();
}

Result<int> InlineTakenBranches(Module& module, FunctionId function) {
  Editor editor(module);
  int count = 0;
  const std::vector<BlockId> blocks = module.BlocksUnder(module[function].body);
  for (const BlockId block : llvm::reverse(blocks)) {
    std::vector<OpId> ops;
    for (const OpId id : module[block].ops) {
      if (const BlockId branch = TakenBranch(OpView(module, id)); branch.valid()) {
        for (const OpId inner : module[branch].ops) module[inner].block = block;
        llvm::append_range(ops, std::exchange(module[branch].ops, {}));
        for (const auto& [result, value] : llvm::zip(module[id].results, module[branch].results)) {
          editor.Replace(result, value);
        }
        editor.Erase(id);
        ++count;
      }
      ops.push_back(id);
    }
    module[block].ops = std::move(ops);
  }
  SL_TRY(editor.Commit());
  return count;
}

// y = gain * x + shift, with a value for each channel or one for all.
struct Affine {
  std::vector<double> gain = {1};
  std::vector<double> shift = {0};
};

Result<Affine> AffineOf(Symbol type, const std::vector<TensorPtr>& parameters, double epsilon) {
  std::vector<std::vector<double>> values;
  for (const TensorPtr& tensor : parameters) {
    SL_ASSIGN(values.emplace_back(), tensor->Doubles());
  }
  if (type == "onnx.Mul") return Affine{.gain = values[0]};
  if (type == "onnx.Add") return Affine{.shift = values[0]};
  Affine affine{values[0], values[1]};
  for (size_t i = 0; i < affine.gain.size(); ++i) {
    affine.gain[i] /= std::sqrt(values[3][i] + epsilon);
    affine.shift[i] -= values[2][i] * affine.gain[i];
  }
  return affine;
}

class ConvFuser {
 public:
  ConvFuser(Module& module, FunctionId /*function*/, Editor& editor)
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
    if (conv.op().block != op.op().block || !Fits(op, conv) || !HasConstantParameters(conv) ||
        !HasConstantParameters(op)) {
      return false;
    }
    ChangeWeights(conv, op);
    module_[editor_.Resolve(input)].name = module_[result].name;
    editor_.Inherit(producer, id);
    editor_.Replace(result, input);
    editor_.Erase(id);
    return true;
  }

 private:
  bool HasConstantParameters(const OpView& op) const {
    return llvm::all_of(llvm::drop_begin(op.op().operands),
                        [&](const Operand& operand) { return IsFixed(module_, operand.value); });
  }

  static int64_t ChannelsOf(const OpView& conv) {
    const Dims& weight = conv.InputType("W").dims;
    return conv.type() == "onnx.Conv" ? weight[0]
                                      : MultiplyDims(weight[1], conv.Int("group").value_or(1));
  }

  static bool Fits(const OpView& op, const OpView& conv) {
    const bool is_transposed = conv.type() == "onnx.ConvTranspose";
    const Type& weight = conv.InputType("W");
    if ((conv.type() != "onnx.Conv" && !is_transposed) || weight.rank() < 3 ||
        weight.elements().value_or(0) == 0 || ChannelsOf(conv) < 1 ||
        weight.dims[0] % std::max<int64_t>(conv.Int("group").value_or(1), 1) != 0) {
      return false;
    }
    Dims wanted = {ChannelsOf(conv)};
    if (op.type() == "onnx.BatchNormalization") {
      const auto has_channels = [&](const Operand& operand) {
        return op.TypeOf(operand.value).dims == wanted;
      };
      return op.op().operands.size() == 5 &&
             llvm::all_of(llvm::drop_begin(op.op().operands), has_channels);
    }
    if (is_transposed || (op.type() != "onnx.Add" && op.type() != "onnx.Mul")) return false;
    const Dims& given = op.InputType("B").dims;
    wanted.resize(weight.dims.size() - 1, 1);
    if (given.size() > wanted.size()) wanted.insert(wanted.begin(), 1);
    return weight.rank() >= 4 && (given == wanted || (given.empty() && op.type() == "onnx.Mul"));
  }

  void ChangeWeights(const OpView& conv, const OpView& fused) {
    std::vector<TensorPtr> parameters;
    for (const Operand& operand : llvm::drop_begin(fused.op().operands)) {
      parameters.push_back(module_[operand.value].constant);
    }
    const auto affine = [parameters, type = fused.type(),
                         epsilon = fused.Double("epsilon").value_or(0)] {
      return AffineOf(type, parameters, epsilon);
    };
    const Value& weight = module_[conv.Input("W")];
    const auto channels = static_cast<size_t>(ChannelsOf(conv));
    if (fused.type() != "onnx.Mul" && !conv.Has("B")) {
      const Type type = Type::Tensor(weight.type.dtype, {ChannelsOf(conv)});
      const Tensor zeros = LazyTensor(type, {}, [type, channels]() -> Result<Tensor> {
        return Tensor::FromDoubles(type, std::vector<double>(channels));
      });
      module_[conv.id()].operands.push_back({Symbol("B"), editor_.AddConstant(weight.name, zeros)});
    }
    for (Operand& operand : llvm::drop_begin(module_[conv.id()].operands)) {
      const bool is_bias = operand.name == "B";
      if (fused.type() == "onnx.Add" && !is_bias) continue;
      const Value& old = module_[operand.value];
      // A transposed convolution's weight is [input channel, channel within its group, ...].
      const bool by_input = !is_bias && conv.type() == "onnx.ConvTranspose";
      const auto per_group = by_input ? static_cast<size_t>(old.type.dims[1]) : channels;
      const auto run = static_cast<size_t>(
          is_bias ? 1
                  : Product(llvm::ArrayRef<int64_t>(old.type.dims).drop_front(by_input ? 2 : 1)));
      const auto compute = [affine, tensor = old.constant, is_bias, channels, per_group,
                            run]() -> Result<Tensor> {
        SL_ASSIGN(const Affine change, affine());
        SL_ASSIGN(std::vector<double> values, tensor->Doubles());
        const size_t group_size = std::max<size_t>(values.size() / (channels / per_group), 1);
        for (size_t i = 0; i < values.size(); ++i) {
          const size_t channel = (i / group_size * per_group) + (i / run % per_group);
          values[i] *= change.gain[channel % change.gain.size()];
          if (is_bias) values[i] += change.shift[channel % change.shift.size()];
        }
        return Tensor::FromDoubles(tensor->type(), values);
      };
      std::vector<TensorPtr> needs = parameters;
      needs.push_back(old.constant);
      operand.value = editor_.AddConstant(old.name, LazyTensor(old.type, needs, compute));
    }
  }

  Module& module_;
  Editor& editor_;
  Uses uses_;
};

}  // namespace

Result<int> FoldConstantOps(Module& module, FunctionId function) {
  SL_ASSIGN(const int folded, Sweep<ConstantFolder>(module, function));
  SL_ASSIGN(const int inlined, InlineTakenBranches(module, function));
  return folded + inlined;
}

Result<int> FoldIntoConvs(Module& module, FunctionId function) {
  return Sweep<ConvFuser>(module, function);
}

}  // namespace seamline::ort
