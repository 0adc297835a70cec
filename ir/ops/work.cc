#include "ir/ops/work.h"

#include <algorithm>

namespace seamline {
namespace {

std::optional<double> CountFlops(const OpView& op) {
  if (op.info() != nullptr && op.info()->work != nullptr) return op.info()->work(op);
  const OpKind kind = op.kind();
  if (kind >= OpKind::kReshape && kind != OpKind::kResize && kind != OpKind::kRandom) return 0;
  int64_t elements = op.op().results.empty() ? 0 : op.ResultType().elements().value_or(kUnknownDim);
  if (kind == OpKind::kReduce || kind == OpKind::kSort) {
    for (const Operand& operand : op.op().operands) {
      const std::optional<int64_t> count = op.TypeOf(operand.value).elements();
      if (!count || elements < 0) return std::nullopt;
      elements = std::max(elements, *count);
    }
  }
  return elements < 0 ? std::nullopt : std::optional(static_cast<double>(elements));
}

}  // namespace

Work CountWork(const OpView& op) {
  int64_t inputs = 0;
  int64_t weights = 0;
  int64_t outputs = 0;
  for (const Operand& operand : op.op().operands) {
    const std::optional<int64_t> bytes = op.TypeOf(operand.value).bytes();
    if (IsWeight(op.module(), operand.value)) {
      weights = AddDims(weights, bytes.value_or(0));
    } else {
      inputs = AddDims(inputs, bytes.value_or(kUnknownDim));
    }
  }
  for (const ValueId result : op.op().results) {
    outputs = AddDims(outputs, op.TypeOf(result).bytes().value_or(kUnknownDim));
  }
  return {CountFlops(op), inputs, weights, outputs};
}

}  // namespace seamline
