// alter-layout: keeps tensors in the layout that convs and pools use. MIL has only channels-first
// layers, so a channels-last model is full of transposes that undo each other across other ops:
//
//   conv -> transpose -> add -> relu -> transpose -> conv   =>   conv -> add -> relu -> conv
//
// Connected ops that work in any layout form an island. An island moves ahead of the transposes
// that feed it if that leaves fewer of them.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/editor.h"
#include "ir/eval/fold.h"
#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"
#include "ir/uses.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

// Empty unless `op` is a transpose by a constant permutation.
Dims PermOf(const OpView& op) {
  if (op.type() != "mil.transpose" || op.op().results.size() != 1) return {};
  const auto perm = op.Ints("perm");
  if (!perm || !op.InputType("x").ranked || !TransposeType(op.InputType("x"), *perm).ok())
    return {};
  Dims axes;
  for (const int64_t axis : *perm) axes.push_back(axis < 0 ? axis + std::ssize(*perm) : axis);
  return axes;
}

Dims Inverse(const Dims& perm) {
  Dims inverse(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) inverse[perm[i]] = static_cast<int64_t>(i);
  return inverse;
}

bool HasAxis(const OpView& op) { return op.type() == "mil.concat" || op.type() == "mil.softmax"; }

bool WorksInAnyLayout(const OpView& op) {
  if (op.type().dialect() != "mil" || op.op().results.size() != 1) return false;
  if (HasAxis(op)) {
    const std::optional<int64_t> axis = op.Int("axis");
    return axis && NormalizeAxis(*axis, op.ResultType().dims.size()).ok();
  }
  if (op.type() == "mil.prelu" || op.type() == "mil.softplus_parametric") return false;
  const OpKind kind = op.kind();
  return kind == OpKind::kActivation || kind == OpKind::kUnary || kind == OpKind::kBinary ||
         kind == OpKind::kCompare || kind == OpKind::kCast || op.type() == "mil.select";
}

Op Transpose(Editor& editor, ValueId x, const Dims& perm) {
  const Type type = Type::Tensor(DType::kInt32, {std::ssize(perm)});
  const ValueId axes = editor.AddConstant("perm", Tensor::FromInts(type, perm));
  return {.type = Symbol("mil.transpose"), .operands = {{Symbol("x"), x}, {Symbol("perm"), axes}}};
}

// A vector along one axis only changes its shape, so its values are not needed.
bool IsVector(const Type& type) {
  return llvm::count_if(type.dims, [](int64_t dim) { return dim != 1; }) <= 1;
}

Result<Tensor> Untransposed(const Tensor& constant, const Dims& perm) {
  Type type = constant.type();
  type.dims.insert(type.dims.begin(), perm.size() - type.dims.size(), 1);
  if (!IsVector(type)) return TransposeTensor(constant.Retyped(type), Inverse(perm));
  SL_ASSIGN(type, TransposeType(type, Inverse(perm)));
  return constant.Retyped(type);
}

class IslandMover {
 public:
  IslandMover(Module& module, FunctionId function)
      : module_(module),
        ops_(module.Walk(module[function].body)),
        uses_(module),
        editor_(module),
        perms_(module.num_ops()),
        is_member_(module.num_ops()),
        islands_(static_cast<unsigned>(module.num_ops())) {}

  // Each moved op is followed by a transpose back, for MergeTransposes to cancel or remove.
  Result<int> Run() {
    for (const OpId op : ops_) Label(OpView(module_, op));
    islands_.compress();
    std::vector<int> gains(islands_.getNumClasses());
    for (const OpId op : ops_) {
      if (!perms_[op].empty()) gains[islands_[op.index]] += Gain(op);
    }
    int count = 0;
    for (const OpId op : ops_) {
      if (!is_member_[op] || gains[islands_[op.index]] <= 0) continue;
      SL_TRY(Move(OpView(module_, op)));
      ++count;
    }
    missing_.Note(module_, "alter-layout");
    SL_TRY(editor_.Commit());
    return count;
  }

 private:
  void Label(const OpView& op) {
    perms_[op.id()] = PermOf(op);
    if (!WorksInAnyLayout(op)) return;
    llvm::SmallVector<OpId, 2> sources;
    llvm::SmallVector<const Tensor*, 2> tables;
    for (const Operand& operand : op.op().operands) {
      const Value& value = module_[operand.value];
      if (value.type.rank() == 0) continue;
      if (value.is_constant() && value.type.rank() <= op.ResultType().rank()) {
        if (!IsVector(value.type)) tables.push_back(value.constant.get());
        continue;
      }
      if (!value.producer.valid() || module_[value.producer].block != op.op().block) return;
      sources.push_back(value.producer);
      const Dims& perm = perms_[value.producer];
      if (std::ssize(perm) != op.ResultType().rank() || perm != perms_[sources[0]]) return;
    }
    const auto is_there = [&](const Tensor* table) { return missing_.Check(*table, op.id()); };
    if (sources.empty() || perms_[sources[0]].empty() || !llvm::all_of(tables, is_there)) return;
    perms_[op.id()] = perms_[sources[0]];
    is_member_[op.id()] = true;
    for (const OpId source : sources) islands_.join(op.id().index, source.index);
  }

  // The transposes that go from around the result of `op`, a member or a transpose, less any added.
  int Gain(OpId op) const {
    const ValueId result = module_[op].results[0];
    bool is_needed = uses_.is_returned(result);
    int cancelled = 0;
    for (const OpId user : uses_.users(result)) {
      if (is_member_[user]) continue;
      is_needed |= perms_[user].empty();
      cancelled += perms_[user] == Inverse(perms_[op]) ? 1 : 0;
    }
    if (!is_member_[op]) return is_needed ? 0 : 1;
    return cancelled - (is_needed ? 1 : 0);
  }

  Result<ValueId> Before(ValueId id, const Dims& perm) {
    const Value& value = module_[id];
    if (value.type.rank() == 0) return id;
    if (value.is_constant()) {
      SL_ASSIGN(Tensor tensor, Untransposed(*value.constant, perm));
      return editor_.AddConstant(value.name, std::move(tensor));
    }
    if (is_member_[value.producer]) return moved_.lookup(id.index);
    return OpView(module_, value.producer).Input("x");
  }

  Status Move(const OpView& op) {
    const Dims& perm = perms_[op.id()];
    Op copy = op.op();
    copy.results.clear();
    for (Operand& operand : copy.operands) {
      SL_ASSIGN(operand.value, Before(operand.value, perm));
    }
    if (HasAxis(op)) {
      SL_ASSIGN(const size_t axis, NormalizeAxis(op.Int("axis").value_or(0), perm.size()));
      llvm::erase_if(copy.operands, [](const Operand& operand) { return operand.name == "axis"; });
      copy.operands.push_back({Symbol("axis"), editor_.AddConstant("axis", ToTensor(perm[axis]))});
    }
    SL_ASSIGN(const Type type, TransposeType(op.ResultType(), Inverse(perm)));
    const ValueId moved =
        module_[editor_.InsertBefore(op.id(), std::move(copy), {type})].results[0];
    const OpId back =
        editor_.InsertBefore(op.id(), Transpose(editor_, moved, perm), {op.ResultType()});
    moved_[op.op().results[0].index] = moved;
    editor_.Replace(op.op().results[0], module_[back].results[0]);
    editor_.Erase(op.id());
    return {};
  }

  Module& module_;
  const std::vector<OpId> ops_;
  const Uses uses_;
  Editor editor_;
  MissingWeights missing_;
  IdMap<OpId, Dims> perms_;  // of a transpose, or of those that feed a member
  IdMap<OpId, bool> is_member_;
  llvm::IntEqClasses islands_;
  llvm::DenseMap<uint32_t, ValueId> moved_;
};

// A transpose of a transpose reads the first one's input, and one that changes nothing goes.
Result<int> MergeTransposes(Module& module, FunctionId function) {
  const Uses uses(module);
  Editor editor(module);
  int count = 0;
  for (const OpId id : module.Walk(module[function].body)) {
    const OpView op(module, id);
    Dims perm = PermOf(op);
    if (perm.empty()) continue;
    ValueId x = editor.Resolve(op.Input("x"));
    const OpId producer = module[x].producer;
    const Dims first = producer.valid() ? PermOf(OpView(module, producer)) : Dims();
    if (first.size() == perm.size()) {
      for (int64_t& axis : perm) axis = first[axis];
      x = editor.Resolve(OpView(module, producer).Input("x"));
    } else if (!std::ranges::is_sorted(perm)) {
      continue;
    }
    const ValueId result = op.op().results[0];
    // An output must keep its name, and so an op to carry it.
    if (!std::ranges::is_sorted(perm) || uses.is_returned(result)) {
      Op merged = std::ranges::is_sorted(perm)
                      ? Op{.type = Symbol("mil.identity"), .operands = {{Symbol("x"), x}}}
                      : Transpose(editor, x, perm);
      x = module[editor.InsertBefore(id, std::move(merged), {op.ResultType()})].results[0];
    }
    editor.Replace(result, x);
    editor.Erase(id);
    ++count;
  }
  SL_TRY(editor.Commit());
  return count;
}

Status RemoveUnusedTransposes(Module& module, FunctionId function) {
  const Uses uses(module);
  Editor editor(module);
  for (const OpId id : module.Walk(module[function].body)) {
    if (!PermOf(OpView(module, id)).empty() && !uses.is_used(module[id].results[0]))
      editor.Erase(id);
  }
  return editor.Commit();
}

}  // namespace

Result<int> AlterLayout(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  SL_ASSIGN(const int moved, IslandMover(module, function).Run());
  SL_ASSIGN(const int merged, MergeTransposes(module, function));
  if (moved + merged > 0) SL_TRY(RemoveUnusedTransposes(module, function));
  return moved + merged;
}

}  // namespace seamline
