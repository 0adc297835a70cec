// Computing on constants, for the evaluate functions of every dialect. Moving data keeps its bits;
// integers are computed as int64 and floats as double, then rounded once to the result's type.
// Each fails if the weights are missing or the operands do not fit together.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"
#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline {

using Tensors = std::vector<Tensor>;

// For an evaluate function with one result.
Result<Tensors> Single(Result<Tensor> tensor);
// The contents of the operand `name`, or of all operands of that name.
Result<const Tensor*> Need(const OpView& op, std::string_view name);
Result<std::vector<const Tensor*>> NeedAll(const OpView& op, std::string_view name);

// The evaluate function of any op that gives its first operand another shape.
Result<Tensors> EvaluateRetype(const OpView& op);
// The sizes of `type`, unknown ones as kUnknownDim.
Result<Tensor> ShapeTensor(const Type& type, DType dtype);

// The elements at `positions`, which count through `sources` one after another.
Result<Tensor> TakeElements(llvm::ArrayRef<const Tensor*> sources, llvm::ArrayRef<int64_t> dims,
                            llvm::ArrayRef<int64_t> positions);
// Takes the elements whose coordinate on each axis is in that axis's list. A coordinate of -1 takes
// the scalar `outside`.
Result<Tensor> TakeGrid(const Tensor& x, llvm::ArrayRef<std::vector<int64_t>> coordinates,
                        const Tensor* outside = nullptr);
Result<Tensor> ReshapeTensor(const Tensor& x, llvm::ArrayRef<int64_t> dims);
Result<Tensor> TransposeTensor(const Tensor& x, llvm::ArrayRef<int64_t> perm);
Result<Tensor> SliceTensor(const Tensor& x, llvm::ArrayRef<SliceRange> ranges);
Result<Tensor> ConcatTensors(llvm::ArrayRef<const Tensor*> parts, int64_t axis);
// Negative indices count from the end.
Result<Tensor> GatherTensor(const Tensor& x, const Tensor& indices, int64_t axis);
// Repeats each axis until it has the size in `dims`: tiling, broadcasting and filling.
Result<Tensor> RepeatTensor(const Tensor& x, llvm::ArrayRef<int64_t> dims);
Result<Tensor> SelectTensor(const Tensor& condition, const Tensor& a, const Tensor& b);

Result<Tensor> CastTensor(const Tensor& x, DType dtype);
Result<Tensor> MapTensor(const Tensor& x, llvm::function_ref<double(double)> function);
Result<Tensor> RangeTensor(const Type& type, double start, double step);

// clang-format off
enum class Arithmetic : uint8_t {
  kAdd, kSub, kMul, kPow, kMin, kMax,
  kDiv,       // of integers, cuts the fraction off
  kFloorDiv,
  kMod,       // with the sign of the divisor
  kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual, kAnd, kOr, kXor,  // give bools
};
// clang-format on

// Broadcasts. Fails on an integer division by zero.
Result<Tensor> CombineTensors(Arithmetic operation, const Tensor& a, const Tensor& b);
// Folds `axes` to size 1: `step` takes the total so far and an element, and `finish` the total and
// the number of elements.
Result<Tensor> ReduceTensor(const Tensor& x, llvm::ArrayRef<int64_t> axes, double initial,
                            llvm::function_ref<double(double, double)> step,
                            llvm::function_ref<double(double, double)> finish);

}  // namespace seamline
