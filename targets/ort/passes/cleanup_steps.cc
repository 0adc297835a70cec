// The steps of ort-optimize that drop, merge or copy ops.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "ir/uses.h"
#include "targets/ort/passes/steps.h"

namespace seamline::ort {
namespace {

bool IsDequantize(Symbol type) { return type.str().ends_with(".DequantizeLinear"); }

class IdleOpDropper {
 public:
  IdleOpDropper(Module& module, FunctionId /*function*/, Editor& editor)
      : module_(module), editor_(editor), uses_(module) {}

  bool Visit(OpId id) {
    const OpView op(module_, id);
    if (op.op().operands.empty() || op.op().results.empty()) return false;
    const ValueId input = PassedThrough(op);
    if (!input.valid()) return false;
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
  // The operand that the op gives back as it is, if there is one.
  ValueId PassedThrough(const OpView& op) const {
    const bool adds = op.type() == "onnx.Add" || op.type() == "onnx.Sub";
    if (!adds && op.type() != "onnx.Mul" && op.type() != "onnx.Div") {
      return DoesNothing(op) ? op.op().operands.front().value : ValueId();
    }
    const auto is_neutral = [&](std::string_view name, std::string_view other) {
      return op.Input(name).valid() && op.Input(other).valid() &&
             IsFixed(module_, op.Input(name)) && op.InputType(name).elements() == 1 &&
             op.Double(name) == (adds ? 0 : 1) &&
             op.InputType(name).rank() <= op.InputType(other).rank() &&
             module_[op.Input(other)].producer.valid();
    };
    if (is_neutral("B", "A")) return op.Input("A");
    return op.info()->commutative && is_neutral("A", "B") ? op.Input("B") : ValueId();
  }

  bool DoesNothing(const OpView& op) const {
    const Type& input = op.TypeOf(op.op().operands.front().value);
    if (op.type() == "onnx.Cast") {
      return input.dtype != DType::kUnknown && input.dtype == op.ResultType().dtype;
    }
    if (op.type() == "onnx.Expand") return input.is_static() && input == op.ResultType();
    if (op.type() == "onnx.Slice") {
      const auto all_are = [&](std::string_view name, int64_t value) {
        const std::optional<std::vector<int64_t>> values = op.Ints(name);
        return values && llvm::all_of(*values, [&](int64_t each) { return each == value; });
      };
      return all_are("starts", 0) && all_are("ends", INT64_MAX) &&
             (!op.Has("steps") || all_are("steps", 1));
    }
    if (op.type() == "onnx.Dropout") {
      const auto is_used = [&](ValueId mask) { return uses_.is_used(mask); };
      return llvm::none_of(llvm::drop_begin(op.op().results), is_used) &&
             (!op.Has("training_mode") || op.Bool("training_mode") == false);
    }
    return op.type() == "onnx.Identity";
  }

  Module& module_;
  Editor& editor_;
  Uses uses_;
};

class EqualOpMerger {
 public:
  EqualOpMerger(Module& module, FunctionId /*function*/, Editor& editor)
      : module_(module), editor_(editor), uses_(module) {}

  bool Visit(OpId id) {
    const OpView op(module_, id);
    if (op.info() == nullptr || op.effect() != Effect::kNone || !op.op().blocks.empty() ||
        op.type().dialect() != "onnx" || op.type() == "onnx.Dropout" || IsDequantize(op.type())) {
      return false;
    }
    const auto [first, is_new] = seen_.try_emplace(KeyOf(op.op()), id);
    const auto& results = op.op().results;
    if (is_new || llvm::any_of(results, [&](ValueId each) { return uses_.is_returned(each); })) {
      return false;
    }
    for (const auto& [from, to] : llvm::zip(results, module_[first->second].results)) {
      editor_.Replace(from, to);
    }
    editor_.Erase(id);
    return true;
  }

 private:
  std::string KeyOf(const Op& op) const {
    // Small constants with the same values are one.
    constexpr int64_t kLargestShared = 8;
    std::string key = fmt::format("{} {} {}", op.block.index, op.type.id(), op.results.size());
    for (const Operand& operand : op.operands) {
      const ValueId id = editor_.Resolve(operand.value);
      const Value& value = module_[id];
      key += fmt::format(" {}=", operand.name.id());
      if (IsFixed(module_, id) && value.constant->in_memory() &&
          value.type.elements() <= kLargestShared && value.constant->Bytes().ok()) {
        key += value.type.ToString() + Quote(*value.constant->Bytes());
      } else {
        key += std::to_string(id.index);
      }
    }
    std::vector<std::string> attributes;
    for (const auto& [name, value] : op.attributes) {
      attributes.push_back(fmt::format(" @{}={}", name.id(), FormatAttribute(value)));
    }
    std::ranges::sort(attributes);
    return key + Join(attributes, "");
  }

  Module& module_;
  Editor& editor_;
  Uses uses_;
  llvm::StringMap<OpId> seen_;
};

class DequantizeCopier {
 public:
  DequantizeCopier(Module& module, FunctionId /*function*/, Editor& editor)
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

Result<int> DropIdleOps(Module& module, FunctionId function) {
  return Sweep<IdleOpDropper>(module, function);
}

Result<int> MergeEqualOps(Module& module, FunctionId function) {
  return Sweep<EqualOpMerger>(module, function);
}

Result<int> CopyDequantizes(Module& module, FunctionId function) {
  return Sweep<DequantizeCopier>(module, function);
}

}  // namespace seamline::ort
