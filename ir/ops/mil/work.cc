#include "ir/ops/mil/work.h"

#include <cstdint>

#include "ir/ops/factors.h"

namespace seamline::mil {
namespace {

int64_t Count(const Type& type) { return type.elements().value_or(kUnknownDim); }

// Dimension `back` from the end, the last being 1.
int64_t FromEnd(const Type& type, int back) {
  return type.rank() < back ? kUnknownDim : type.dims[type.dims.size() - static_cast<size_t>(back)];
}

int64_t CountWithoutFirst(const Type& type) {
  return type.rank() < 1 ? kUnknownDim : Product(llvm::ArrayRef<int64_t>(type.dims).drop_front());
}

int64_t CountWithoutLast(const Type& type) {
  return type.rank() < 1 ? kUnknownDim : Product(llvm::ArrayRef<int64_t>(type.dims).drop_back());
}

}  // namespace

std::optional<double> ConvWork(const OpView& op) {
  return Times({2, Count(op.ResultType()), CountWithoutFirst(op.InputType("weight"))});
}

std::optional<double> ConvTransposeWork(const OpView& op) {
  return Times({2, Count(op.InputType("x")), CountWithoutFirst(op.InputType("weight"))});
}

std::optional<double> PoolWork(const OpView& op) {
  const auto kernel = op.Ints("kernel_sizes");
  return Times({Count(op.ResultType()), kernel ? Product(*kernel) : kUnknownDim});
}

std::optional<double> LinearWork(const OpView& op) {
  return Times({2, Count(op.ResultType()), FromEnd(op.InputType("weight"), 1)});
}

std::optional<double> MatmulWork(const OpView& op) {
  const Type& x = op.InputType("x");
  const Type& y = op.InputType("y");
  int64_t inner = FromEnd(x, x.rank() > 1 && op.Bool("transpose_x") == true ? 2 : 1);
  if (inner < 0) inner = FromEnd(y, y.rank() == 1 || op.Bool("transpose_y") == true ? 1 : 2);
  return Times({2, Count(op.ResultType()), inner});
}

// Every equation that Core ML runs sums over the last axis of its first operand.
std::optional<double> EinsumWork(const OpView& op) {
  return Times({2, Count(op.ResultType()), FromEnd(op.InputType("values"), 1)});
}

std::optional<double> AttentionWork(const OpView& op) {
  constexpr int64_t kSoftmax = 5;
  const Type& query = op.InputType("query");
  const int64_t widths = AddDims(FromEnd(query, 1), FromEnd(op.InputType("value"), 1));
  return Times({CountWithoutLast(query), FromEnd(op.InputType("key"), 2),
                AddDims(MultiplyDims(2, widths), kSoftmax)});
}

std::optional<double> RecurrentWork(const OpView& op) {
  const int64_t weights =
      AddDims(Count(op.InputType("weight_ih")), Count(op.InputType("weight_hh")));
  const int64_t directions = op.String("direction") == "bidirectional" ? 2 : 1;
  return Times({2, CountWithoutLast(op.InputType("x")), weights, directions});
}

std::optional<double> LocalResponseWork(const OpView& op) {
  constexpr int64_t kScaling = 4;
  const int64_t sum = MultiplyDims(2, op.Int("size").value_or(kUnknownDim));
  return Times({Count(op.ResultType()), AddDims(sum, kScaling)});
}

std::optional<double> ScanWork(const OpView& op) {
  return Times({Count(op.InputType(op.info()->params.front().name.str()))});
}

}  // namespace seamline::mil
