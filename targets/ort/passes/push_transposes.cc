// ONNX Runtime's transpose optimiser. It weighs a tensor by its number of axes that are not 1, and
// moves a Transpose past an op if that lowers the weight of what is transposed. A result on the way
// to another Transpose weighs nothing, since the two may yet meet.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/uses.h"
#include "targets/ort/passes/lazy_tensor.h"
#include "targets/ort/passes/steps.h"
#include "targets/ort/passes/transposed_op.h"

namespace seamline::ort {
namespace {

class TransposePusher {
 public:
  TransposePusher(Module& module, FunctionId function, Editor& editor)
      : module_(module), editor_(editor) {
    const std::vector<OpId> ops = module.Walk(module[function].body);
    for (const OpId id : llvm::reverse(ops)) {
      const OpView op(module, id);
      Count(id, 1);
      const auto leads = [&](ValueId result) { return leading_.contains(result.index); };
      if (op.type() != "onnx.Transpose" &&
          (op.type() == "onnx.Reshape" || llvm::none_of(op.op().results, leads))) {
        continue;
      }
      for (size_t i = 0; i < CountTransposable(op); ++i) {
        leading_.insert(op.op().operands[i].value.index);
      }
    }
    for (const BlockId block : module.BlocksUnder(module[function].body)) {
      for (const ValueId result : module[block].results) {
        ++readers_[result.index].all;
        ++readers_[result.index].opaque;
      }
    }
  }

  bool Visit(OpId id) {
    const OpView op(module_, id);
    const size_t count = CountTransposable(op);
    if (count == 0) return false;
    for (Operand& operand : module_[id].operands) operand.value = editor_.Resolve(operand.value);
    for (size_t i = 0; i < count; ++i) {
      const ValueId input = op.op().operands[i].value;
      const std::optional<Perm> perm = PermBehind(input, id);
      if (!perm || (op.type() != "onnx.Transpose" && Cost(op, *perm) >= 0)) continue;
      const bool merges = op.type() == "onnx.Transpose" || op.type() == "onnx.Reshape";
      if (merges ? Merge(op, *perm) : Push(op, *perm, module_[input].producer)) return true;
    }
    return false;
  }

 private:
  struct Readers {
    int all = 0;
    int opaque = 0;  // that no Transpose moves through
  };

  void Count(OpId id, int change) {
    const bool is_opaque = CountTransposable(OpView(module_, id)) == 0;
    for (const Operand& operand : module_[id].operands) {
      Readers& readers = readers_[operand.value.index];
      readers.all += change;
      readers.opaque += is_opaque ? change : 0;
    }
  }

  std::optional<Perm> PermBehind(ValueId value, OpId reader) const {
    const OpId producer = module_[value].producer;
    if (!producer.valid() || module_[producer].block != module_[reader].block) return std::nullopt;
    return PermOf(OpView(module_, producer));
  }
  ValueId SourceOf(ValueId transposed) const {
    return module_[module_[transposed].producer].operands.front().value;
  }

  int WeightOf(ValueId value) const {
    constexpr int kUnranked = 5;
    const Type& type = module_[value].type;
    return type.ranked ? type.rank() - static_cast<int>(llvm::count(type.dims, 1)) : kUnranked;
  }

  int Cost(const OpView& op, const Perm& perm) const {
    int cost = 0;
    for (size_t i = 0; i < CountTransposable(op); ++i) {
      const ValueId input = op.op().operands[i].value;
      const std::optional<Perm> own = PermBehind(input, op.id());
      if (IsFixed(module_, input)) continue;
      if (!own) cost += WeightOf(input);
      if (own == perm && readers_.lookup(input.index).opaque == 0) cost -= WeightOf(input);
    }
    int heaviest = 0;
    for (const ValueId result : op.op().results) {
      if (op.type() == "onnx.Reshape" || leading_.contains(result.index)) return cost;
      heaviest = std::max(heaviest, WeightOf(result));
    }
    return cost + heaviest;
  }

  OpId Insert(OpId anchor, Op op, llvm::ArrayRef<Type> types) {
    const OpId id = editor_.InsertBefore(anchor, std::move(op), types);
    Count(id, 1);
    return id;
  }

  // Charged to the layers of `like`.
  ValueId AddTranspose(ValueId value, const Perm& perm, OpId anchor, OpId like) {
    if (std::ranges::is_sorted(perm)) return value;
    Op op{.type = Symbol("onnx.Transpose"), .operands = {{Symbol("data"), value}}};
    op.attributes.Set("perm", perm);
    op.origins = module_[like].origins;
    Type type = module_[value].type;
    if (type.dims.size() == perm.size()) type.dims = Permuted(type.dims, perm);
    return module_[Insert(anchor, std::move(op), {type})].results.front();
  }

  ValueId AddInts(const std::vector<int64_t>& values) {
    const Type type = Type::Tensor(DType::kInt64, {static_cast<int64_t>(values.size())});
    return editor_.AddConstant("axes", Tensor::FromInts(type, values));
  }

  ValueId TransposeInput(ValueId value, const Perm& perm, OpId reader, OpId like) {
    Type type = module_[value].type;
    if (IsFixed(module_, value)) {
      if (type.elements() == 1) return value;
      return editor_.AddConstant(module_[value].name,
                                 LazyTransposed(module_[value].constant, perm));
    }
    if (type.ranked && type.dims.size() < perm.size()) {
      if (type.dims.empty()) return value;
      Perm axes(perm.size() - type.dims.size());
      std::iota(axes.begin(), axes.end(), 0);
      type.dims.insert(type.dims.begin(), axes.size(), 1);
      Op op{.type = Symbol("onnx.Unsqueeze"),
            .operands = {{Symbol("data"), value}, {Symbol("axes"), AddInts(axes)}}};
      op.origins = module_[like].origins;
      value = module_[Insert(reader, std::move(op), {type})].results.front();
    }
    const std::optional<Perm> own = PermBehind(value, reader);
    if (!own || own->size() != perm.size()) return AddTranspose(value, perm, reader, like);
    return AddTranspose(SourceOf(value), Permuted(*own, perm), reader, module_[value].producer);
  }

  void SetParameter(Op& op, std::string_view name, const std::vector<int64_t>& values) {
    if (name == "axis") return op.attributes.Set(name, values.front());
    if (op.attributes.Find(name) != nullptr) return op.attributes.Set(name, values);
    llvm::erase_if(op.operands, [&](const Operand& operand) { return operand.name == name; });
    op.operands.push_back({Symbol(name), AddInts(values)});
  }

  void Replace(ValueId from, ValueId to) {
    const Readers moved = readers_.lookup(from.index);
    readers_[to.index].all += moved.all;
    readers_[to.index].opaque += moved.opaque;
    editor_.Replace(from, to);
  }

  // With the Transposes that only it read.
  void Erase(OpId id) {
    Count(id, -1);
    editor_.Erase(id);
    for (const Operand& operand : module_[id].operands) {
      const OpId producer = module_[operand.value].producer;
      if (PermBehind(operand.value, id) && readers_.lookup(operand.value.index).all == 0 &&
          !editor_.IsErased(producer)) {
        Count(producer, -1);
        editor_.Erase(producer);
      }
    }
  }

  bool Merge(const OpView& op, const Perm& perm) {
    const std::optional<Perm> own = op.type() == "onnx.Reshape" ? PermOfReshape(op) : PermOf(op);
    if (!own || own->size() != perm.size()) return false;
    const ValueId source = SourceOf(op.op().operands.front().value);
    const ValueId result = op.op().results.front();
    ValueId merged = AddTranspose(source, Permuted(perm, *own), op.id(), op.id());
    if (merged == source && IsReturned(result, op.op().block)) {
      Op copy{.type = Symbol("onnx.Identity"), .operands = {{Symbol("input"), source}}};
      merged = module_[Insert(op.id(), std::move(copy), {op.ResultType()})].results.front();
    }
    Replace(result, merged);
    Erase(op.id());
    return true;
  }

  bool IsReturned(ValueId value, BlockId block) const {
    return readers_.lookup(value.index).opaque > 0 &&
           llvm::is_contained(module_[block].results, value);
  }

  bool Push(const OpView& op, const Perm& perm, OpId like) {
    const size_t count = CountTransposable(op);
    for (size_t i = 0; i < count; ++i) {
      const Type& type = op.TypeOf(op.op().operands[i].value);
      if (!type.ranked || type.dims.size() > perm.size()) return false;
    }
    const std::optional<TransposedOp> change = Transposed(op, perm);
    if (!change) return false;
    Types types;
    for (const ValueId result : op.op().results) {
      Type& type = types.emplace_back(op.TypeOf(result));
      if (!type.ranked || type.dims.size() != change->result_perm.size()) return false;
      type.dims = Permuted(type.dims, Inverse(change->result_perm));
    }
    Op moved = op.op();
    moved.results.clear();
    for (size_t i = 0; i < count; ++i) {
      ValueId& input = moved.operands[i].value;
      input = TransposeInput(input, Inverse(perm), op.id(), like);
    }
    for (const auto& [name, values] : change->parameters) SetParameter(moved, name, values);
    const OpId added = Insert(op.id(), std::move(moved), types);
    for (const auto& [old, result] : llvm::zip(op.op().results, module_[added].results)) {
      Replace(old, AddTranspose(result, change->result_perm, op.id(), like));
    }
    Erase(op.id());
    return true;
  }

  Module& module_;
  Editor& editor_;
  llvm::DenseMap<uint32_t, Readers> readers_;  // by value
  llvm::DenseSet<uint32_t> leading_;           // the values on the way to a Transpose
};

}  // namespace

Result<int> PushTransposes(Module& module, FunctionId function) {
  const auto is_transpose = [&](OpId op) { return module[op].type == "onnx.Transpose"; };
  if (llvm::none_of(module.Walk(module[function].body), is_transpose)) return 0;
  return Sweep<TransposePusher>(module, function);
}

}  // namespace seamline::ort
