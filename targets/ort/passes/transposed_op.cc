#include "targets/ort/passes/transposed_op.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "ir/support/strings.h"
#include "targets/ort/passes/steps.h"

namespace seamline::ort {
namespace {

llvm::StringSet<> OnnxTypes(std::string_view names) {
  llvm::StringSet<> types;
  for (const std::string& name : Split(names, ' ')) types.insert("onnx." + name);
  return types;
}

Perm FirstAxes(size_t count) {
  Perm axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// Counted from the front; null if one is out of range or comes twice.
std::optional<Perm> FromFront(std::optional<Perm> axes, size_t rank) {
  if (!axes) return std::nullopt;
  std::vector<bool> seen(rank);
  for (int64_t& axis : *axes) {
    if (axis < 0) axis += static_cast<int64_t>(rank);
    if (axis < 0 || std::cmp_greater_equal(axis, rank) || seen[axis]) return std::nullopt;
    seen[axis] = true;
  }
  return axes;
}

// `perm` once the axes `gone` of its input are no more.
Perm WithoutAxes(const Perm& perm, const Perm& gone) {
  Perm rest;
  for (const int64_t axis : perm) {
    if (llvm::is_contained(gone, axis)) continue;
    rest.push_back(axis - llvm::count_if(gone, [&](int64_t each) { return each < axis; }));
  }
  return rest;
}

std::optional<TransposedOp> TransposedUnsqueeze(const OpView& op, const Perm& perm) {
  const size_t rank = perm.size() + op.Ints("axes").value_or(Perm()).size();
  const std::optional<Perm> added = FromFront(op.Ints("axes"), rank);
  if (!added) return std::nullopt;
  Perm kept = FirstAxes(rank);
  std::erase_if(kept, [&](int64_t axis) { return llvm::is_contained(*added, axis); });
  TransposedOp result{.result_perm = FirstAxes(rank)};
  for (size_t i = 0; i < kept.size(); ++i) result.result_perm[kept[i]] = kept[perm[i]];
  return result;
}

// For Pad's and Tile's lists, which have one value for each axis, once or twice over.
std::optional<TransposedOp> TransposedList(const OpView& op, std::string_view name, size_t times,
                                           const Perm& perm) {
  const std::optional<Perm> old = op.Ints(name);
  if (!old || old->size() != times * perm.size()) return std::nullopt;
  Perm values = *old;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t axis = i % perm.size();
    values[i - axis + static_cast<size_t>(perm[axis])] = (*old)[i];
  }
  return TransposedOp{{{name, std::move(values)}}, perm};
}

}  // namespace

size_t CountTransposable(const OpView& op) {
  static const llvm::StringSet<> first = OnnxTypes(
      "Abs Acos Acosh ArgMax ArgMin Asin Asinh Atan Atanh Cast Ceil Celu Clip Cos Cosh "
      "DequantizeLinear Elu Erf Exp Floor Gelu HardSigmoid Hardmax Identity IsInf IsNaN LeakyRelu "
      "Log LogSoftmax Neg Not Pad QuantizeLinear Reciprocal ReduceL1 ReduceL2 ReduceLogSum "
      "ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu "
      "Reshape Round Selu Shrink Sigmoid Sign Sin Sinh Slice Softmax Softplus Softsign Split Sqrt "
      "Squeeze Tan Tanh ThresholdedRelu Tile Transpose Unsqueeze");
  static const llvm::StringSet<> all = OnnxTypes(
      "Add And BitShift Concat Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod "
      "Mul Or PRelu Pow Sub Sum Where Xor");
  if (op.op().operands.empty() || op.op().results.empty()) return 0;
  return all.contains(op.type().str()) ? op.op().operands.size() : first.count(op.type().str());
}

std::optional<TransposedOp> Transposed(const OpView& op, const Perm& perm) {
  for (const Operand& operand : llvm::drop_begin(op.op().operands, CountTransposable(op))) {
    const bool names_axes =
        operand.name == "axes" || operand.name == "pads" || operand.name == "repeats";
    if (names_axes && !IsFixed(op.module(), operand.value)) return std::nullopt;
  }
  const Symbol type = op.type();
  if (type == "onnx.Unsqueeze") return TransposedUnsqueeze(op, perm);
  if (type == "onnx.Tile") return TransposedList(op, "repeats", 1, perm);
  if (type == "onnx.Pad" && !op.Has("axes")) return TransposedList(op, "pads", 2, perm);
  if (op.kind() == OpKind::kSoftmax && op.Int("opset") < 13) return std::nullopt;
  if (op.Int("broadcast") == 1) return std::nullopt;

  const bool has_axes = op.info()->FindParam("axes") != nullptr;
  const bool has_axis =
      op.kind() == OpKind::kQuantize
          ? op.op().operands.size() > 1 && op.TypeOf(op.op().operands[1].value).elements() != 1
          : op.kind() != OpKind::kBinary && op.info()->FindParam("axis") != nullptr;
  if (!has_axes && !has_axis) return TransposedOp{.result_perm = perm};
  if (op.kind() == OpKind::kQuantize && op.Int("block_size") != 0) return std::nullopt;
  const std::string_view name = has_axes ? "axes" : "axis";
  std::optional<Perm> axes = op.Ints(name);
  if (type == "onnx.Slice" && !op.Has("axes") && op.Ints("starts")) {
    axes = FirstAxes(op.Ints("starts")->size());
  } else if (op.kind() == OpKind::kReduce && has_axes && axes.value_or(Perm()).empty()) {
    if (op.Int("noop_with_empty_axes") == 1) return TransposedOp{.result_perm = perm};
    axes = FirstAxes(perm.size());
  }
  axes = FromFront(axes, perm.size());
  if (!axes || axes->empty()) return std::nullopt;
  for (int64_t& axis : *axes) axis = perm[axis];
  const bool drops = type == "onnx.Squeeze" || op.Int("keepdims") == 0;
  return TransposedOp{{{name, *axes}}, drops ? WithoutAxes(perm, *axes) : perm};
}

std::optional<Perm> PermOf(const OpView& op) {
  if (op.type() != "onnx.Transpose" || op.op().operands.empty()) return std::nullopt;
  const std::optional<Perm> perm = op.Ints("perm");
  return perm && FromFront(perm, perm->size()) == perm ? perm : std::nullopt;
}

std::optional<Perm> PermOfReshape(const OpView& op) {
  const Type& from = op.InputType("data");
  const Type& to = op.ResultType();
  if (op.type() != "onnx.Reshape" || !from.is_static() || !to.is_static() ||
      from.rank() != to.rank() || op.Constant("shape") == nullptr) {
    return std::nullopt;
  }
  Perm perm;
  size_t next_one = 0;
  size_t next_other = 0;
  for (const int64_t size : to.dims) {
    size_t& next = size == 1 ? next_one : next_other;
    while (next < from.dims.size() && (from.dims[next] == 1) != (size == 1)) ++next;
    if (next == from.dims.size() || from.dims[next] != size) return std::nullopt;
    perm.push_back(static_cast<int64_t>(next++));
  }
  return perm;
}

Perm Inverse(const Perm& perm) {
  Perm inverse(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) inverse[perm[i]] = static_cast<int64_t>(i);
  return inverse;
}

}  // namespace seamline::ort
