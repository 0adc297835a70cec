#include <algorithm>
#include <utility>

#include "ir/ops/onnx/shapes.h"

namespace seamline::onnx {
namespace {

using Ints = std::vector<int64_t>;

Types BlockResults(const OpView& op, size_t block) {
  Types types;
  if (block >= op.op().blocks.size()) return types;
  for (const ValueId result : op.module()[op.op().blocks[block]].results) {
    types.push_back(op.TypeOf(result));
  }
  return types;
}

// `element` from each of `count` iterations, stacked.
Result<Type> Stacked(const Type& element, int64_t axis, int64_t count) {
  SL_ASSIGN(const Type expanded, ExpandDimsType(element, {axis}));
  return WithDim(expanded, axis, count);
}

int64_t AxisAt(const OpView& op, std::string_view name, size_t position) {
  const Ints axes = op.Ints(name).value_or(Ints());
  return position < axes.size() ? axes[position] : 0;
}

// How many of a Scan's operands are states; null for opset 8, whose operands are batched.
std::optional<size_t> CountStates(const OpView& scan) {
  const int64_t scanned = scan.Int("num_scan_inputs").value_or(0);
  const size_t count = scan.op().operands.size();
  if (scan.Int("opset") < 9 || scanned < 1 || std::cmp_greater(scanned, count)) return std::nullopt;
  return count - static_cast<size_t>(scanned);
}

Types ScanArguments(const OpView& scan) {
  const std::optional<size_t> states = CountStates(scan);
  Types types;
  for (size_t i = 0; states && i < scan.op().operands.size(); ++i) {
    const Type& type = scan.TypeOf(scan.op().operands[i].value);
    const Result<Type> slice =
        i < *states ? type
                    : ReduceType(type, {AxisAt(scan, "scan_input_axes", i - *states)}, false);
    types.push_back(slice.ok() ? *slice : Type());
  }
  return types;
}

Type WithKind(Type type, TypeKind kind) {
  type.kind = kind;
  return type;
}

}  // namespace

Types BodyArguments(const OpView& op) {
  if (op.type() == "onnx.Scan") return ScanArguments(op);
  if (op.type() != "onnx.Loop") return {};
  // A carried value may change its shape from one iteration to the next.
  Types types = {Type::Unranked(DType::kInt64), Type::Unranked(DType::kBool)};
  for (const ValueId value : op.Inputs("v_initial")) {
    types.push_back({op.TypeOf(value).kind, op.TypeOf(value).dtype});
  }
  return types;
}

Result<Types> InferIf(const OpView& op) {
  Types types = BlockResults(op, 0);
  const Types others = BlockResults(op, 1);
  if (types.size() != others.size()) {
    return Fail("one branch returns {} values and the other {}", types.size(), others.size());
  }
  if (const std::optional<bool> taken = op.Bool("cond")) return *taken ? types : others;
  for (size_t i = 0; i < types.size(); ++i) types[i] = Common(types[i], others[i]);
  return types;
}

Result<Types> InferLoop(const OpView& op) {
  const auto initial = op.Inputs("v_initial");
  const Types returned = BlockResults(op, 0);
  Types types;
  // The body's first result is the condition. A loop that never runs gives the initial values.
  for (size_t i = 0; i + 1 < returned.size(); ++i) {
    const Type& type = returned[i + 1];
    SL_ASSIGN(types.emplace_back(), i < initial.size() ? Common(op.TypeOf(initial[i]), type)
                                                       : Stacked(type, 0, kUnknownDim));
  }
  return types;
}

Result<Types> InferScan(const OpView& op) {
  const std::optional<size_t> states = CountStates(op);
  if (!states) return Types();
  const int64_t length =
      DimAt(op.TypeOf(op.op().operands[*states].value), AxisAt(op, "scan_input_axes", 0));
  Types types = BlockResults(op, 0);
  for (size_t i = *states; i < types.size(); ++i) {
    SL_ASSIGN(types[i], Stacked(types[i], AxisAt(op, "scan_output_axes", i - *states), length));
  }
  return types;
}

Result<Types> InferSequenceConstruct(const OpView& op) {
  Type element = TypeAt(op, 0);
  for (const ValueId value : op.Inputs("inputs")) element = Common(element, op.TypeOf(value));
  return Types{WithKind(element, TypeKind::kList)};
}

Result<Types> InferSequenceAt(const OpView& op) {
  return Types{WithKind(TypeAt(op, 0), TypeKind::kTensor)};
}

Result<Types> InferSplitToSequence(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const int64_t axis = op.Int("axis").value_or(0);
  if (!op.Has("split")) {
    SL_ASSIGN(const Type element, ReduceType(x, {axis}, op.Bool("keepdims") == true));
    return Types{WithKind(element, TypeKind::kList)};
  }
  const Ints sizes = op.Ints("split").value_or(Ints());
  const bool even = !sizes.empty() && sizes[0] > 0 && DimAt(x, axis) >= 0 &&
                    DimAt(x, axis) % sizes[0] == 0 &&
                    std::ranges::min(sizes) == std::ranges::max(sizes);
  SL_ASSIGN(const Type element, WithDim(x, axis, even ? sizes[0] : kUnknownDim));
  return Types{WithKind(element, TypeKind::kList)};
}

}  // namespace seamline::onnx
