#include "ir/eval/fold.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <string>

#include "ir/eval/call.h"
#include "ir/ops/shapes.h"

namespace seamline {
namespace {

using eval::Array;

// Good for as long as `tensor` is.
Array Borrowed(const Tensor& tensor) { return Array::Of(TensorPtr(TensorPtr(), &tensor)); }

// With bytes of its own: those of an operand may be released.
Tensor Owned(const Array& x, DType dtype) {
  const Tensor view = eval::ToTensor(x, dtype);
  return Tensor::FromBytes(view.type(), std::string(eval::Must(view.Bytes())));
}

bool IsModerate(const Type& type) {
  const int64_t count = type.elements().value_or(kUnknownDim);
  const int64_t most = int64_t{1} << (count == 0 ? 16 : 31);
  return count >= 0 && count <= most &&
         llvm::all_of(type.dims, [&](int64_t dim) { return dim <= most; });
}

// The forms of folding op types that are left for run time.
bool StaysAnOp(const OpView& op) {
  if (op.kind() == OpKind::kMatmul) {
    constexpr int64_t kMostProducts = int64_t{1} << 30;
    const Type& x = op.InputType("x");
    const int64_t inner = DimAt(x, op.Bool("transpose_x") == true ? -2 : -1);
    const int64_t products = MultiplyDims(Product(op.ResultType().dims), inner);
    return x.rank() < 2 || op.InputType("y").rank() < 2 || products <= 0 ||
           products > kMostProducts;
  }
  if (op.kind() == OpKind::kPad) {
    const auto pad = op.Ints("pad");
    return !pad || op.ResultType().elements() == 0 ||
           llvm::any_of(*pad, [](int64_t amount) { return amount < 0; });
  }
  if (op.kind() == OpKind::kGather) return op.Int("batch_dims").value_or(0) != 0;
  return op.kind() == OpKind::kBinary && (op.Int("fmod") == 1 || op.Int("broadcast") == 1);
}

std::vector<Tensor> Folded(const OpView& op) {
  const eval::Evaluator* evaluator = eval::FindEvaluator(op.type());
  eval::Require(evaluator != nullptr && !StaysAnOp(op), "is not computed ahead of time");
  for (const ValueId result : op.op().results) {
    eval::Require(IsModerate(op.TypeOf(result)), "its result is too large for a constant");
  }
  eval::Data operands;
  for (const Operand& operand : op.op().operands) {
    const Tensor* contents = op.kind() == OpKind::kShape ? nullptr : op.Contents(operand.value);
    const bool has_numbers = contents != nullptr && contents->type().dtype != DType::kString;
    operands.emplace_back(has_numbers ? Borrowed(*contents) : Array());
  }
  const eval::Data results = (*evaluator)(eval::Call(op, operands, /*exact=*/true));
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < results.size() && i < op.op().results.size(); ++i) {
    tensors.push_back(Owned(results[i].array, op.ResultType(i).dtype));
  }
  return tensors;
}

}  // namespace

Result<std::vector<Tensor>> FoldOp(const OpView& op) {
  if (op.kind() != OpKind::kReshape) {
    return eval::Catch<std::vector<Tensor>>([&] { return Folded(op); });
  }
  const Tensor* x = op.Constant(op.info()->params.front().name.str());
  const Dims& dims = op.ResultType().dims;
  if (x == nullptr || x->type().elements() != Product(dims)) {
    return Fail("its operand is not a constant of {} elements", FormatDims(dims));
  }
  return std::vector{x->Retyped(Type::Tensor(x->type().dtype, dims))};
}

Result<Tensor> CastTensor(const Tensor& x, DType dtype) {
  return eval::Catch<Tensor>([&] { return Owned(Borrowed(x), dtype); });
}

Result<Tensor> TransposeTensor(const Tensor& x, llvm::ArrayRef<int64_t> perm) {
  return eval::Catch<Tensor>(
      [&] { return Owned(eval::Transpose(Borrowed(x), perm), x.type().dtype); });
}

}  // namespace seamline
