#include "ir/ops/onnx/work.h"

#include "ir/ops/factors.h"
#include "ir/ops/onnx/shapes.h"

namespace seamline::onnx {
namespace {

int64_t Elements(const Type& type) { return type.elements().value_or(kUnknownDim); }

}  // namespace

std::optional<double> ConvWork(const OpView& op) {
  const Type& weight = WeightType(op);
  if (weight.rank() < 1) return std::nullopt;
  // A transposed convolution applies a slice of the weight per input element, not per result.
  const Type& each = op.kind() == OpKind::kConvTranspose ? TypeAt(op, 0) : op.ResultType();
  return Times({2, Elements(each), Product(llvm::ArrayRef<int64_t>(weight.dims).drop_front())});
}

std::optional<double> PoolWork(const OpView& op) {
  const std::optional<std::vector<int64_t>> kernel = op.Ints("kernel_shape");
  if (!kernel) return Times({Elements(TypeAt(op, 0))});
  return Times({Elements(op.ResultType()), Product(*kernel)});
}

std::optional<double> MatMulWork(const OpView& op) {
  const int64_t inner = DimAt(TypeAt(op, 0), op.Bool("transA") == true ? -2 : -1);
  return Times({2, Elements(op.ResultType()), inner});
}

std::optional<double> EinsumWork(const OpView& op) {
  const Result<EinsumSizes> sizes = SizeEinsum(op);
  if (!sizes.ok() || !sizes->result.ranked) return std::nullopt;
  return Times({2, Product(sizes->letters), Product(sizes->batch)});
}

std::optional<double> AttentionWork(const OpView& op) {
  const int64_t past = op.Has("past_key") ? DimAt(op.InputType("past_key"), 2) : 0;
  return Times({2, AddDims(Elements(op.InputType("Q")), Elements(op.ResultType())),
                AddDims(past, DimAt(op.InputType("K"), -2))});
}

std::optional<double> RecurrentWork(const OpView& op) {
  const Type& x = op.InputType("X");
  return Times({2, DimAt(x, 0), DimAt(x, 1),
                AddDims(Elements(op.InputType("W")), Elements(op.InputType("R")))});
}

}  // namespace seamline::onnx
