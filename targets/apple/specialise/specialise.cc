#include "targets/apple/specialise/specialise.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/infer.h"
#include "ir/support/strings.h"
#include "passes/transforms/canonicalise.h"

namespace seamline::apple {
namespace {

class FunctionCloner {
 public:
  explicit FunctionCloner(Module& module) : module_(module) {}

  ValueId Of(ValueId value) const {
    return module_[value].is_constant() ? value : copies_.lookup(value.index);
  }

  void Copy(BlockId from, BlockId to) {
    for (const ValueId id : module_[from].arguments) {
      copies_[id.index] = module_.AddArgument(to, module_[id].name, module_[id].type);
    }
    for (const OpId id : module_[from].ops) {
      const Op& op = module_[id];
      Op copy = {.type = op.type,
                 .operands = op.operands,
                 .attributes = op.attributes,
                 .origins = op.origins};
      for (Operand& operand : copy.operands) operand.value = Of(operand.value);
      const OpId added = module_.AppendOp(to, std::move(copy));
      for (const BlockId inner : op.blocks) Copy(inner, module_.AddBlock(added));
      for (const ValueId result : op.results) {
        copies_[result.index] =
            module_.AddResult(added, module_[result].name, module_[result].type);
      }
    }
    for (const ValueId result : module_[from].results) module_[to].results.push_back(Of(result));
  }

 private:
  Module& module_;
  llvm::DenseMap<uint32_t, ValueId> copies_;
};

void SetInputShapes(Module& module, FunctionId function, const InputShapes& shapes) {
  for (const auto& [input, shape] : llvm::zip(module[function].flexible_inputs, shapes)) {
    module[input.value].type = Type::Tensor(module[input.value].type.dtype, shape);
  }
}

}  // namespace

std::optional<std::vector<int64_t>> ShapeSample::IntsOf(ValueId id) const {
  const Value& value = module[id];
  const Tensor* contents = value.is_constant() ? value.constant.get() : values[id].contents.get();
  if (contents == nullptr || !contents->in_memory() || IsFloat(value.type.dtype) ||
      value.type.elements() > OpView::kMaxParamElements) {
    return std::nullopt;
  }
  Result<std::vector<int64_t>> ints = contents->Ints();
  if (!ints.ok()) return std::nullopt;
  return *std::move(ints);
}

Result<ShapeSample> SampleAt(const Module& module, FunctionId function, const InputShapes& shapes) {
  ShapeSample sample{module};
  SetInputShapes(sample.module, function, shapes);
  Inference inference = Infer(sample.module, function);
  if (!inference.errors.empty()) return inference.errors.front();
  sample.values = std::move(inference.values);
  return sample;
}

std::vector<InputShapes> EnumeratedShapes(const Function& function) {
  if (function.flexible_inputs.empty()) return {};
  const size_t count = function.flexible_inputs.front().enumerated.size();
  const auto differs = [&](const FlexibleInput& input) { return input.enumerated.size() != count; };
  if (llvm::any_of(function.flexible_inputs, differs)) return {};
  std::vector<InputShapes> rows;
  for (size_t i = 0; i < count; ++i) {
    InputShapes row;
    row.reserve(function.flexible_inputs.size());
    for (const FlexibleInput& input : function.flexible_inputs) row.push_back(input.enumerated[i]);
    if (!llvm::is_contained(rows, row)) rows.push_back(std::move(row));
  }
  return rows;
}

bool MayHaveSiblings(const Module& module, FunctionId function) {
  return IsMlProgram(module) &&
         module[function].attributes.String("opset").value_or("ios18") >= "ios18";
}

std::string FreeFunctionName(const Module& module, std::string_view name) {
  std::string free(name);
  for (int i = 2; module.FindFunction(free).valid(); ++i) free = fmt::format("{}_{}", name, i);
  return free;
}

FunctionId CloneFunction(Module& module, FunctionId function, std::string_view name) {
  const FunctionId copy = module.AddFunction(FreeFunctionName(module, name));
  FunctionCloner cloner(module);
  cloner.Copy(module[function].body, module[copy].body);
  module[copy].attributes = module[function].attributes;
  module[copy].flexible_inputs = module[function].flexible_inputs;
  for (FlexibleInput& input : module[copy].flexible_inputs) input.value = cloner.Of(input.value);
  return copy;
}

Status Specialise(Module& module, FunctionId function, const InputShapes& shapes) {
  SetInputShapes(module, function, shapes);
  module[function].flexible_inputs.clear();
  SL_TRY(InferTypes(module, function));
  SL_TRY(DynamicToStatic(module, function, {}));
  SL_TRY(RemoveDeadCode(module, function, {}));
  SL_TRY(FoldConstants(module, function, {}));
  SL_TRY(RemoveDeadCode(module, function, {}));
  return {};
}

std::string RewriteParameter(const PlanState& state, const std::string& name) {
  const auto given = state.options().rewrite_params.find(name);
  if (given != state.options().rewrite_params.end()) return given->second;
  for (const RuleInfo& rule : state.target().rules().List()) {
    for (const RuleInfo::Parameter& parameter : rule.parameters) {
      if (parameter.name == name) return parameter.default_value;
    }
  }
  return "none";
}

ValueId IntegerBuilder::Constant(const Attribute& value) {
  return editor_.AddConstant("const", ToTensor(value));
}

ValueId IntegerBuilder::Constant(const Dims& dims, llvm::ArrayRef<int64_t> values) {
  return editor_.AddConstant("const", Tensor::FromInts(Type::Tensor(DType::kInt32, dims), values));
}

ValueId IntegerBuilder::Add(std::string_view type,
                            std::initializer_list<std::pair<std::string_view, ValueId>> operands,
                            const Type& result) {
  Op op = {.type = Symbol(fmt::format("mil.{}", type))};
  for (const auto& [name, value] : operands) op.operands.push_back({Symbol(name), value});
  return module_[editor_.InsertBefore(anchor_, std::move(op), {result})].results[0];
}

ValueId IntegerBuilder::Pack(llvm::ArrayRef<ValueId> entries, bool scalar) {
  if (scalar) {
    return Add("squeeze", {{"x", entries[0]}, {"axes", Constant({1}, {0})}},
               Type::Scalar(DType::kInt32));
  }
  if (entries.size() == 1) return entries[0];
  Op op = {.type = Symbol("mil.concat")};
  for (const ValueId entry : entries) op.operands.push_back({Symbol("values"), entry});
  op.operands.push_back({Symbol("axis"), Constant(int64_t{0})});
  const Type type = Type::Tensor(DType::kInt32, {std::ssize(entries)});
  return module_[editor_.InsertBefore(anchor_, std::move(op), {type})].results[0];
}

}  // namespace seamline::apple
