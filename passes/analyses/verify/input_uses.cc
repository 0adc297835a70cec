#include "passes/analyses/verify/input_uses.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"

namespace seamline {
namespace {

void AddUse(InputUse& use, const InputUse& more) {
  if (more.table > 0) use.table = use.table > 0 ? std::min(use.table, more.table) : more.table;
  use.is_slice_bound |= more.is_slice_bound;
  use.is_added_to_scores |= more.is_added_to_scores;
  use.is_attention_mask |= more.is_attention_mask;
}

int64_t TableOf(const OpView& op) {
  if (op.kind() == OpKind::kFill) {
    return op.Int(op.Has("depth") ? "depth" : "one_hot_vector_size").value_or(0);
  }
  const Type& data = op.TypeOf(op.op().operands.front().value);
  const Type& table = op.Has("x")      ? op.InputType("x")
                      : op.Has("data") ? op.InputType("data")
                                       : data;
  if (const std::optional<int64_t> axis = op.Int("axis")) return DimAt(table, *axis);
  // A tuple of indices must suit each of the axes that it covers.
  const int64_t first = op.Int("batch_dims").value_or(0);
  int64_t size = DimAt(table, first);
  for (int64_t i = 1; i < std::min<int64_t>(DimAt(op.InputType("indices"), -1), table.rank());
       ++i) {
    size = std::min(size, DimAt(table, first + i));
  }
  return size;
}

// What `op` makes of one operand, given what becomes of its result.
InputUse UseBy(const OpView& op, Symbol name, InputUse result) {
  if (name == "indices" && op.kind() != OpKind::kWeight) return {.table = TableOf(op)};
  if (name == "begin" || name == "end" || name == "starts" || name == "ends") {
    return {.is_slice_bound = true};
  }
  if (name == "attn_mask") return {.is_added_to_scores = true, .is_attention_mask = true};
  const std::string_view type = op.type().base();
  switch (op.kind()) {
    case OpKind::kSoftmax:
      return {.is_added_to_scores = true};
    case OpKind::kBinary:
      if (type == "add" || type == "Add") {
        // Room for an offset.
        if (result.table > 4) result.table /= 2;
        return result;
      }
      result.is_added_to_scores = false;
      return result;
    case OpKind::kSelect:
      return name == "cond" || name == "condition" ? InputUse() : result;
    case OpKind::kCast:
    case OpKind::kReshape:
    case OpKind::kTranspose:
    case OpKind::kSlice:
    case OpKind::kConcat:
    case OpKind::kTile:
    case OpKind::kPad:
    case OpKind::kGather:
      return result;
    default:
      return {};
  }
}

}  // namespace

IdMap<ValueId, InputUse> FindInputUses(const Module& module, FunctionId function) {
  IdMap<ValueId, InputUse> uses(module.num_values());
  const std::vector<OpId> ops = module.Walk(module[function].body);
  for (const OpId id : llvm::reverse(ops)) {
    const OpView op(module, id);
    InputUse result;
    for (const ValueId value : op.op().results) AddUse(result, uses[value]);
    for (size_t i = 0; i < op.op().operands.size(); ++i) {
      const Operand& operand = op.op().operands[i];
      AddUse(uses[operand.value], UseBy(op, operand.name, result));
      // A stage's or a loop's operands are the arguments of its blocks.
      for (const BlockId block : op.op().blocks) {
        const std::vector<ValueId>& arguments = module[block].arguments;
        if (arguments.size() == op.op().operands.size()) {
          AddUse(uses[operand.value], uses[arguments[i]]);
        }
      }
    }
  }
  return uses;
}

}  // namespace seamline
