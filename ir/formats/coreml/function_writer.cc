#include "ir/formats/coreml/function_writer.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "ir/formats/coreml/defaults.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil.pb.h"
#include "ir/formats/coreml/mil_encoding.h"
#include "ir/formats/coreml/program_builder.h"
#include "ir/formats/coreml/value_names.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/op_view.h"

namespace seamline::coreml {
namespace {

void AddAttribute(pb::Operation& operation, std::string_view key, std::string value) {
  pb::Operation::Attribute& attribute = *operation.add_attributes();
  attribute.set_key(std::string(key));
  attribute.set_value(std::move(value));
}

// The operands of a variadic parameter stand together.
pb::Argument::Binding& AddBinding(pb::Operation& operation, std::string_view parameter) {
  if (operation.inputs().empty() || operation.inputs().rbegin()->key() != parameter) {
    operation.add_inputs()->set_key(std::string(parameter));
  }
  return *operation.mutable_inputs()->rbegin()->mutable_value()->add_arguments();
}

Result<pb::Operation> NewOperation(std::string_view type, const std::string& name) {
  pb::Operation operation;
  operation.set_type(std::string(type));
  if (name.empty()) return operation;
  SL_ASSIGN(std::string value, EncodeImmediate(ToTensor(name)));
  AddAttribute(operation, "name", std::move(value));
  return operation;
}

Status AddOutput(pb::Operation& operation, const std::string& name, const Type& type) {
  pb::NamedValueType& output = *operation.add_outputs();
  output.set_name(name);
  SL_ASSIGN(*output.mutable_type(), EncodeType(type));
  return {};
}

// A classifier's probabilities are a dictionary from its label to a double, which the IR keeps as
// an opaque type.
Status AddProbabilities(pb::Operation& operation, const std::string& name, const Type& label) {
  constexpr uint32_t kDictionaryType = 4;
  constexpr uint32_t kKeyType = 1;
  constexpr uint32_t kValueType = 2;
  SL_ASSIGN(const std::string key, EncodeType(label));
  SL_ASSIGN(const std::string value, EncodeType(Type::Scalar(DType::kFp64)));
  pb::NamedValueType& output = *operation.add_outputs();
  output.set_name(name);
  output.set_type(Wrap(kDictionaryType, Wrap(kKeyType, key) + Wrap(kValueType, value)));
  return {};
}

// The ops that iOS 16 brought keep their operands as attributes. Those of iOS 18 have no `shape`.
bool HasAttributeOperands(const OpView& op) {
  const std::string_view type = op.type().base();
  return type == "constexpr_affine_dequantize" || type == "constexpr_cast" ||
         (IsConstexpr(type) && op.Has("shape"));
}

// Those of reshape_like, which coremltools writes in place.
bool IsTupleOfLiterals(Symbol parameter) {
  return parameter == "begins" || parameter == "ends" || parameter == "end_masks";
}

class FunctionWriter {
 public:
  FunctionWriter(const Module& module, BlockId body, std::string_view opset,
                 const Baseline& baseline, WeightWriter& weights)
      : module_(module),
        body_(body),
        opset_(opset),
        baseline_(baseline),
        weights_(weights),
        names_(module, baseline, body) {}

  Result<WrittenFunction> Write(std::string_view before) {
    using namespace fields::function;
    const std::optional<Opset> known = CoreMlOpset(opset_);
    const std::string opset = known ? known->name : std::string(opset_);
    SL_ASSIGN(const Message old, Message::Parse(before));
    SL_ASSIGN(const std::string block, WriteBlock(body_));

    WrittenFunction function;
    SL_TRY(AppendArguments(function.bytes, kInputs, body_, old));
    AppendBytes(function.bytes, kOpset, opset);
    AppendBytes(function.bytes, kBlockSpecializations,
                Wrap(fields::entry::kKey, opset) + Wrap(fields::entry::kValue, block));
    // A body for another opset would go on computing the old function.
    AppendOthers(function.bytes, old, {kInputs, kOpset, kBlockSpecializations});

    const Block& body = module_[body_];
    for (const ValueId input : body.arguments)
      function.arguments.push_back({names_.Of(input), input});
    for (size_t i = 0; i < body.results.size(); ++i) {
      function.results.push_back({names_.outputs()[i], body.results[i]});
    }
    return function;
  }

 private:
  // A block that is being written.
  struct Scope {
    BlockId block;
    std::string operations;
    std::vector<ValueId> constants;  // defined in it so far
    size_t next_statement = 0;       // in the file
  };

  // Whether the file's text for this value is still right.
  bool IsUnchanged(ValueId value) {
    if (!baseline_.IsSame(value)) return false;
    const Value& before = baseline_.original()[value];
    if (before.is_constant() && weights_.Moves(*before.constant)) return false;
    return before.name.empty() || before.name == names_.Of(value);
  }

  Status AppendArguments(std::string& out, uint32_t field, BlockId block, const Message& old) {
    const std::vector<std::string_view> before = old.All(field);
    const std::vector<ValueId>& arguments = module_[block].arguments;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (i < before.size() && baseline_.original()[block].arguments[i] == arguments[i] &&
          IsUnchanged(arguments[i])) {
        AppendBytes(out, field, before[i]);
        continue;
      }
      SL_ASSIGN(const std::string argument,
                EncodeNamedType(names_.Of(arguments[i]), module_[arguments[i]].type));
      AppendBytes(out, field, argument);
    }
    return {};
  }

  Result<std::string> WriteBlock(BlockId id) {
    using namespace fields::block;
    const ProgramLayout::Block* before = baseline_.Find(id);
    SL_ASSIGN(const Message old, Message::Parse(before != nullptr ? before->bytes : ""));
    Scope scope{.block = id};
    for (const OpId op : module_[id].ops) {
      const Status status = WriteOp(op, scope);
      if (!status.ok()) return status.error().In(module_.Describe(op));
    }
    if (before != nullptr) SL_TRY(WriteConstantsBefore(before->statements.size(), scope));

    std::string bytes;
    if (id != body_) SL_TRY(AppendArguments(bytes, kInputs, id, old));
    for (size_t i = 0; i < module_[id].results.size(); ++i) {
      const ValueId result = module_[id].results[i];
      SL_TRY(Define(result, scope));
      const std::string& name = id == body_ ? names_.outputs()[i] : names_.Of(result);
      if (name != names_.Of(result)) SL_TRY(WriteIdentity(result, name, scope));
      AppendBytes(bytes, kOutputs, name);
    }
    bytes += scope.operations;
    AppendOthers(bytes, old, {kInputs, kOutputs, kOperations});
    for (const ValueId constant : scope.constants) defined_.erase(constant.index);
    return bytes;
  }

  static void Emit(std::string_view operation, Scope& scope) {
    AppendBytes(scope.operations, fields::block::kOperations, operation);
  }

  Status WriteIdentity(ValueId value, const std::string& name, Scope& scope) {
    SL_ASSIGN(pb::Operation operation, NewOperation("identity", name));
    AddBinding(operation, "x").set_name(names_.Of(value));
    SL_TRY(AddOutput(operation, name, module_[value].type));
    Emit(operation.SerializeAsString(), scope);
    return {};
  }

  // The file's `const` statements keep their places among its ops.
  Status WriteConstantsBefore(size_t position, Scope& scope) {
    const auto& statements = baseline_.Find(scope.block)->statements;
    for (; scope.next_statement < position; ++scope.next_statement) {
      const ValueId constant = statements[scope.next_statement].constant;
      if (constant.valid() && baseline_.IsKept(constant)) SL_TRY(Define(constant, scope));
    }
    return {};
  }

  // Writes a `const` statement, if the value is a constant that is not in scope yet.
  Status Define(ValueId value, Scope& scope) {
    if (!module_[value].is_constant() || !defined_.insert(value.index).second) return {};
    scope.constants.push_back(value);
    if (const Baseline::Place place = baseline_.PlaceOf(value);
        place.block.valid() && IsUnchanged(value)) {
      Emit(baseline_.BytesAt(place), scope);
      return {};
    }
    return WriteConstant(names_.Of(value), module_[value].constant, scope);
  }

  Status WriteConstant(const std::string& name, const TensorPtr& tensor, Scope& scope) {
    SL_ASSIGN(pb::Operation operation, NewOperation("const", name));
    SL_TRY(AddOutput(operation, name, tensor->type()));
    SL_ASSIGN(std::string value, Encode(tensor));
    AddAttribute(operation, "val", std::move(value));
    Emit(operation.SerializeAsString(), scope);
    return {};
  }

  Result<std::string> Encode(const TensorPtr& tensor) {
    SL_ASSIGN(const std::optional<BlobReference> blob, weights_.Place(tensor));
    return blob ? EncodeBlob(tensor->type(), *blob) : EncodeImmediate(*tensor);
  }

  Status WriteOp(OpId id, Scope& scope) {
    const Op& op = module_[id];
    if (op.type.dialect() != "mil") return Fail("an ML Program has no op {}", op.type.str());
    const Baseline::Place place = baseline_.PlaceOf(id);
    if (place.block == scope.block) SL_TRY(WriteConstantsBefore(place.position, scope));
    const Op* before = place.block.valid() ? &baseline_.original()[id] : nullptr;
    const bool same_inputs = before != nullptr && HasSameInputs(op, *before);
    const bool same_outputs =
        before != nullptr && before->results == op.results &&
        llvm::all_of(op.results, [&](ValueId result) { return IsUnchanged(result); });
    for (const Operand& operand : op.operands) {
      if (same_inputs && baseline_.PlaceOf(operand.value).block.valid()) {
        SL_TRY(Define(operand.value, scope));
      }
    }
    if (same_inputs && same_outputs && op.blocks.empty()) {
      Emit(baseline_.BytesAt(place), scope);
      return {};
    }

    SL_ASSIGN(pb::Operation operation, StartOperation(id, place));
    if (!same_inputs) SL_TRY(SetInputs(OpView(module_, id), before == nullptr, operation, scope));
    if (!same_outputs) {
      operation.clear_outputs();
      for (const ValueId result : op.results) {
        const std::string& name = names_.Of(result);
        SL_TRY(op.type == "mil.classify" && result != op.results.front()
                   ? AddProbabilities(operation, name, module_[op.results.front()].type)
                   : AddOutput(operation, name, module_[result].type));
      }
    }
    SL_TRY(SetBlocks(id, operation, scope));
    Emit(operation.SerializeAsString(), scope);
    return {};
  }

  bool HasSameInputs(const Op& op, const Op& before) {
    const auto same = [&](const Operand& a, const Operand& b) {
      if (a.name != b.name || a.value != b.value) return false;
      // A value that has a name is read by that name, whatever else has become of it.
      const std::string& name = baseline_.original()[a.value].name;
      return name.empty() ? IsUnchanged(a.value) : name == names_.Of(a.value);
    };
    return op.type == before.type && std::ranges::equal(op.operands, before.operands, same);
  }

  // The op as it is in the file, for the sake of its attributes; else one with just a name.
  Result<pb::Operation> StartOperation(OpId id, const Baseline::Place& place) {
    const Op& op = module_[id];
    if (place.block.valid()) {
      pb::Operation operation;
      SL_TRY(ParseInto(baseline_.BytesAt(place), operation));
      operation.set_type(std::string(op.type.base()));
      return operation;
    }
    std::string name =
        op.results.empty() ? names_.Fresh(op.type.base()) : names_.Of(op.results.front());
    if (!op.origins.empty()) {
      const Layer& layer = module_[op.origins.front()];
      if (layer.type == op.type && layer.output == name && !layer.name.empty()) name = layer.name;
    }
    return NewOperation(op.type.base(), name);
  }

  Status SetInputs(const OpView& op, bool is_new, pb::Operation& operation, Scope& scope) {
    const bool is_constexpr = IsConstexpr(op.type().base());
    operation.clear_inputs();
    if (is_constexpr) {
      auto& attributes = *operation.mutable_attributes();
      attributes.erase(std::remove_if(attributes.begin(), attributes.end(),
                                      [](const auto& entry) { return entry.key() != "name"; }),
                       attributes.end());
    }
    auto operands = op.op().operands;
    std::ranges::stable_sort(operands, {}, [](const Operand& item) { return item.name.str(); });
    for (const auto& [parameter, value] : operands) {
      const TensorPtr& constant = module_[value].constant;
      if (constant != nullptr && HasAttributeOperands(op)) {
        SL_ASSIGN(std::string encoded, Encode(constant));
        AddAttribute(operation, parameter.str(), std::move(encoded));
      } else if (constant != nullptr && (is_constexpr || parameter == "classes")) {
        SL_ASSIGN(*AddBinding(operation, parameter.str()).mutable_value(),
                  is_constexpr ? Encode(constant) : EncodeList(*constant));
      } else if (constant != nullptr && IsTupleOfLiterals(parameter)) {
        SL_ASSIGN(*AddBinding(operation, parameter.str()).mutable_value(),
                  EncodeImmediate(*constant));
      } else {
        SL_TRY(Define(value, scope));
        AddBinding(operation, parameter.str()).set_name(names_.Of(value));
      }
    }
    return is_new && !is_constexpr ? AddDefaults(op, operation, scope) : Status();
  }

  Status AddDefaults(const OpView& op, pb::Operation& operation, Scope& scope) {
    const auto& results = op.op().results;
    const std::string stem = results.empty() ? operation.type() : names_.Of(results.front());
    for (auto& [parameter, tensor] : OmittedParameters(op, opset_)) {
      const std::string name = names_.Fresh(fmt::format("{}_{}", stem, parameter));
      SL_TRY(WriteConstant(name, std::make_shared<const Tensor>(std::move(tensor)), scope));
      AddBinding(operation, parameter).set_name(name);
    }
    return {};
  }

  // A constant that no inner block had in the file is defined before the op, where later ops see
  // it.
  Status SetBlocks(OpId id, pb::Operation& operation, Scope& scope) {
    operation.clear_blocks();
    for (const BlockId block : module_[id].blocks) {
      for (const OpId inner : module_.Walk(block)) {
        if (IsConstexpr(module_[inner].type.base())) continue;
        for (const Operand& operand : module_[inner].operands) {
          if (!baseline_.IsSame(operand.value)) SL_TRY(Define(operand.value, scope));
        }
      }
    }
    for (const BlockId block : module_[id].blocks) {
      SL_ASSIGN(*operation.add_blocks(), WriteBlock(block));
    }
    return {};
  }

  const Module& module_;
  BlockId body_;
  std::string_view opset_;
  const Baseline& baseline_;
  WeightWriter& weights_;
  ValueNames names_;
  llvm::DenseSet<uint32_t> defined_;  // the constants that are in scope
};

}  // namespace

Result<WrittenFunction> WriteFunction(const Module& module, BlockId body, std::string_view opset,
                                      std::string_view before, const Baseline& baseline,
                                      WeightWriter& weights) {
  return FunctionWriter(module, body, opset, baseline, weights).Write(before);
}

}  // namespace seamline::coreml
