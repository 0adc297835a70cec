#include "ir/ops/onnx/onnx_ops.h"
#include "ir/ops/onnx/shapes.h"

namespace seamline::onnx {
namespace {

Type InputAs(const OpView& op, DType dtype) {
  Type type = TypeAt(op, 0);
  type.dtype = dtype;
  return type;
}

// Of all operands but quantisation parameters, which are scalars and so change nothing.
Result<Types> BroadcastAll(const OpView& op, DType dtype) {
  // Before opset 7 the second operand is stretched over the first, from any axis.
  if (op.Int("broadcast") == 1) return Types{InputAs(op, dtype)};
  Type type = Type::Scalar(dtype);
  for (const Operand& operand : op.op().operands) {
    SL_ASSIGN(type, BroadcastType(dtype, type, op.TypeOf(operand.value)));
  }
  return Types{type};
}

}  // namespace

ValueId InputAt(const OpView& op, size_t position) {
  const Param* param = op.info() != nullptr ? op.info()->PositionalParam(position) : nullptr;
  return param != nullptr ? op.Input(param->name.str()) : ValueId();
}

Result<Types> SameAsInput(const OpView& op) { return Types{TypeAt(op, 0)}; }

Result<Types> Broadcasting(const OpView& op) { return BroadcastAll(op, TypeAt(op, 0).dtype); }

Result<Types> Comparing(const OpView& op) { return BroadcastAll(op, DType::kBool); }

Result<Types> InferWhere(const OpView& op) { return BroadcastAll(op, op.InputType("X").dtype); }

Result<Types> InferCast(const OpView& op) {
  return Types{InputAs(op, DTypeOf(op.Int("to").value_or(0)))};
}

Result<Types> InferCastLike(const OpView& op) { return Types{InputAs(op, TypeAt(op, 1).dtype)}; }

Result<Types> InferQuantize(const OpView& op) {
  if (op.Has("y_zero_point")) return Types{InputAs(op, op.InputType("y_zero_point").dtype)};
  const int64_t stated = op.Int("output_dtype").value_or(0);
  return Types{InputAs(op, stated != 0 ? DTypeOf(stated) : DType::kUint8)};
}

Result<Types> InferDequantize(const OpView& op) {
  const int64_t stated = op.Int("output_dtype").value_or(0);
  return Types{InputAs(op, stated != 0 ? DTypeOf(stated) : op.InputType("x_scale").dtype)};
}

Result<Types> InferDynamicQuantize(const OpView& op) {
  return Types{InputAs(op, DType::kUint8), Type::Scalar(DType::kFp32), Type::Scalar(DType::kUint8)};
}

Result<Types> InferDropout(const OpView& op) {
  const Type& data = TypeAt(op, 0);
  return Types{data, InputAs(op, op.Int("opset") < 10 ? data.dtype : DType::kBool)};
}

Result<Types> InferLike(const OpView& op) {
  const std::optional<int64_t> stated = op.Int("dtype");
  return Types{stated ? InputAs(op, DTypeOf(*stated)) : TypeAt(op, 0)};
}

}  // namespace seamline::onnx
