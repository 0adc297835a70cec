// Arithmetic on arrays, for the evaluators of every dialect.
//
// Each function takes operands of any numeric type and layout, and gives a result of `dtype`. It
// computes in float, or in double if `dtype` is fp64 or an integer, and rounds once at the end.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "ir/eval/array.h"

namespace seamline::eval {

// What the steps inside one op are kept in, so that only its result is rounded.
inline DType Working(DType dtype) {
  return dtype == DType::kFp64 || IsWhole(dtype) ? DType::kFp64 : DType::kFp32;
}

// elementwise.cc

// A function of one element, by its name in elementwise.cc, with up to two parameters.
struct Function1 {
  std::string_view name;
  double a = 0;
  double b = 0;
};
Array Map(const Function1& function, const Array& x, DType dtype);

// clang-format off
enum class Arithmetic : uint8_t {
  kAdd, kSub, kMul, kMin, kMax, kPow,
  kDiv,        // of integers, cuts the fraction off
  kFloorDiv,
  kMod,        // with the sign of the divisor
  kRemainder,  // with the sign of the dividend
  kLeak,       // a, times b where it is negative
  kBitAnd, kBitOr, kBitXor, kShiftLeft, kShiftRight,
  kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual, kAnd, kOr, kXor,
};
// clang-format on

// These broadcast. Two integers are combined as int64, where sums and products wrap.
Array Combine(Arithmetic operation, const Array& a, const Array& b, DType dtype);
Array Select(const Array& condition, const Array& a, const Array& b, DType dtype);
// (x - zero) * scale + shift, with the shape of `x`. Any of the three may be left out.
Array Rescale(const Array& x, const Array& zero, const Array& scale, const Array& shift,
              DType dtype);
// The same for a `zero` and `scale` of the rank of `x`, each element of which covers a block of it.
Array RescaleBlocks(const Array& x, const Array& zero, const Array& scale, DType dtype);
// x / scale, rounded half to even, plus `zero` if given, and held to the range of `dtype`.
Array Quantize(const Array& x, const Array& scale, const Array& zero, DType dtype);

// reduce.cc

// clang-format off
enum class Reduction : uint8_t {
  kSum, kMean, kProduct, kMax, kMin, kL1, kL2, kSumOfSquares, kLogSum, kLogSumExp,
  kArgMax, kArgMin,  // the first of equals
};
// clang-format on

// Keeps each of `axes`, at size 1.
Array Reduce(Reduction reduction, const Array& x, Axes axes, DType dtype);
Array CumulativeSum(const Array& x, int64_t axis, bool exclusive, bool reverse, DType dtype);
// The positions of the first `count` elements in sorted order. Equal ones keep their order.
Array SortedPositions(const Array& x, int64_t axis, int64_t count, bool ascending);
Array Softmax(const Array& x, Axes axes, DType dtype);
// (x - mean) / sqrt(variance + epsilon) * scale + shift over `axes`, the last two if given. Without
// `centre` the mean is taken as 0.
Array Normalise(const Array& x, Axes axes, double epsilon, const Array& scale, const Array& shift,
                DType dtype, bool centre = true);
// x / (bias + alpha * the mean of x² over `size` channels) ^ beta, with `before` of the channels
// coming before each one's own.
Array LocalResponse(const Array& x, int64_t size, int64_t before, double alpha, double beta,
                    double bias, DType dtype);

// products.cc

// As NumPy's matmul, plus `bias` if given, which broadcasts to the result.
Array MatMul(const Array& a, const Array& b, DType dtype, const Array& bias = {});
// The last two axes swapped; a vector as it is.
Array Transposed(const Array& x);
// As NumPy's, without repeated letters in one term.
Array Einsum(std::string_view equation, llvm::ArrayRef<Array> operands, DType dtype);
// softmax(scale * query keyᵀ + mask) value. A mask of bools is true where it lets a key through.
Array Attention(const Array& query, const Array& key, const Array& value, const Array& mask,
                double scale, DType dtype);

}  // namespace seamline::eval
