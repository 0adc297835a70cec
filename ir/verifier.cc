#include "ir/verifier.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <string_view>

#include "ir/ops/op_view.h"
#include "ir/support/limits.h"

namespace seamline {
namespace {

Status CheckDims(std::string_view name, const Dims& dims) {
  if (dims.size() > kMaxTensorRank) {
    return Fail("'{}' has more than {} dimensions", name, kMaxTensorRank);
  }
  if (llvm::any_of(dims, [](int64_t dim) { return dim < kUnknownDim; })) {
    return Fail("'{}' has a negative dimension", name);
  }
  return {};
}

class Verifier {
 public:
  explicit Verifier(const Module& module)
      : module_(module), states_(module.num_values()), seen_ops_(module.num_ops()) {}

  Status Run() {
    if (module_.default_function.index >= module_.num_functions()) {
      return Fail("the model has no function to run");
    }
    for (const FunctionId id : module_.functions()) {
      if (!functions_.try_emplace(module_[id].name.id(), id).second) {
        return Fail("two functions are named '{}'", module_[id].name.str());
      }
    }
    for (const FunctionId id : module_.functions()) {
      if (const Status status = CheckFunction(module_[id]); !status.ok()) {
        return status.error().In(fmt::format("function '{}'", module_[id].name.str()));
      }
    }
    return {};
  }

 private:
  enum class State : uint8_t { kUndefined, kVisible, kOutOfScope };

  Status CheckFunction(const Function& function) {
    SL_TRY(CheckBlock(function.body, OpId(), 0));
    for (const FlexibleInput& input : function.flexible_inputs) {
      if (!llvm::is_contained(module_[function.body].arguments, input.value)) {
        return Fail("flexible shapes are declared for a value that is not an input");
      }
      const std::string_view name = module_[input.value].name;
      if (input.default_shape) SL_TRY(CheckDims(name, *input.default_shape));
      for (const Dims& shape : input.enumerated) SL_TRY(CheckDims(name, shape));
    }
    return {};
  }

  Status CheckBlock(BlockId id, OpId parent, int depth) {
    if (depth > kMaxBlockDepth) return Fail("blocks nest deeper than {}", kMaxBlockDepth);
    const Block& block = module_[id];
    if (block.parent != parent) return Fail("a block does not know the op that holds it");
    for (const ValueId argument : block.arguments) SL_TRY(Define(argument, OpId()));
    for (const OpId op : block.ops) {
      if (const Status status = CheckOp(op, id, depth); !status.ok()) {
        return status.error().In(module_.Describe(op));
      }
    }
    for (const ValueId result : block.results) {
      if (const Status status = Use(result); !status.ok()) return status.error().In("results");
    }
    for (const ValueId argument : block.arguments) states_[argument] = State::kOutOfScope;
    for (const OpId op : block.ops) {
      for (const ValueId result : module_[op].results) states_[result] = State::kOutOfScope;
    }
    return {};
  }

  Status CheckOp(OpId id, BlockId block, int depth) {
    const Op& op = module_[id];
    if (op.block != block || seen_ops_[id]) return Fail("is not in exactly one block");
    seen_ops_[id] = true;
    if (op.type.dialect().empty()) return Fail("its type has no dialect");
    for (const LayerId layer : op.origins) {
      if (layer.index >= module_.num_layers())
        return Fail("comes from a layer that does not exist");
    }
    for (const Operand& operand : op.operands) SL_TRY(Use(operand.value));
    if (const OpView view(module_, id); view.kind() == OpKind::kCall) SL_TRY(CheckCall(view));
    for (const BlockId nested : op.blocks) SL_TRY(CheckBlock(nested, id, depth + 1));
    for (const ValueId result : op.results) SL_TRY(Define(result, id));
    return {};
  }

  Status CheckCall(const OpView& call) const {
    const auto attribute = call.op().attributes.String("callee");
    if (!attribute) return Fail("a call needs the attribute @callee, with a function's name");
    if (!call.op().blocks.empty()) return Fail("a call cannot have blocks");
    const std::string& name = *attribute;
    const auto callee = functions_.find(Symbol(name).id());
    if (callee == functions_.end()) return Fail("calls '{}', which does not exist", name);
    const Block& body = module_[module_[callee->second].body];
    if (body.arguments.size() != call.op().operands.size() ||
        body.results.size() != call.op().results.size()) {
      return Fail("'{}' takes {} values and returns {}", name, body.arguments.size(),
                  body.results.size());
    }
    return {};
  }

  Status Define(ValueId id, OpId producer) {
    if (!states_.covers(id)) return Fail("defines a value that does not exist");
    const Value& value = module_[id];
    if (states_[id] != State::kUndefined || value.is_constant() || value.producer != producer) {
      return Fail("'{}' is defined more than once", value.name);
    }
    states_[id] = State::kVisible;
    return CheckDims(value.name, value.type.dims);
  }

  Status Use(ValueId id) const {
    if (!states_.covers(id)) return Fail("uses a value that does not exist");
    const Value& value = module_[id];
    if (value.is_constant()) return CheckDims(value.name, value.type.dims);
    if (states_[id] == State::kVisible) return {};
    return Fail("uses '{}' {}", value.name,
                states_[id] == State::kUndefined ? "before it is defined" : "outside its block");
  }

  const Module& module_;
  IdMap<ValueId, State> states_;
  IdMap<OpId, bool> seen_ops_;
  llvm::DenseMap<uint32_t, FunctionId> functions_;
};

}  // namespace

Status Verify(const Module& module) { return Verifier(module).Run(); }

}  // namespace seamline
