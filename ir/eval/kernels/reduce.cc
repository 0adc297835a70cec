// What is computed along some axes of a tensor: sums, sorts, softmax and norms.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/parallel.h"
#include "ir/eval/rows.h"
#include "ir/eval/simd/simd.h"
#include "ir/ops/shapes.h"

namespace seamline::eval {
namespace {

// A lane is all the elements that differ only along the chosen axes. `body` turns one of `length`
// elements into one of `new_length`, which the last of the axes takes; without that, into one of
// the same shape.
template <typename T>
Array MapLanes(const Array& x, Axes axes, DType dtype, std::optional<int64_t> new_length,
               llvm::function_ref<void(const T* in, int64_t length, T* out)> body) {
  const auto chosen = Must(AxisMask(axes, x.dims.size()));
  Dims perm = Iota(0, x.rank());
  const auto* first_chosen =
      std::stable_partition(perm.begin(), perm.end(), [&](int64_t axis) { return !chosen[axis]; });
  const auto kept = static_cast<size_t>(first_chosen - perm.begin());
  const Array moved = Transpose(x, perm);
  const int64_t count = Product(Axes(moved.dims).take_front(kept));
  const int64_t length = Product(Axes(moved.dims).drop_front(kept));
  const Array lanes = Reshape(moved, {count, length});
  const int64_t made = new_length.value_or(length);
  const Array out = Array::Empty(dtype, {count, made});
  ParallelFor(made == 0 ? 0 : count, 4 * length, [&](int64_t begin, int64_t end) {
    std::vector<T> in(static_cast<size_t>(length + 1));
    std::vector<T> buffer(static_cast<size_t>(made));
    for (int64_t lane = begin; lane < end; ++lane) {
      const Row to = RowAt(out, lane * made);
      T* result = OutputRow(to, buffer.data());
      body(LoadRow(RowAt(lanes, lane * lanes.strides[0], lanes.strides[1]), length, in.data()),
           length, result);
      StoreRow(result, made, to);
    }
  });
  Dims dims = moved.dims;
  if (new_length && kept < dims.size()) {
    std::fill(dims.begin() + kept, dims.end(), 1);
    dims.back() = made;
  }
  Dims back(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) back[perm[i]] = static_cast<int64_t>(i);
  return Transpose(Reshape(out, dims), back);
}

// In double, and in several parts, so that one addition need not wait for the last.
template <typename T, typename Term>
double SumOf(const T* values, int64_t count, Term term) {
  constexpr int64_t kParts = 8;
  double parts[kParts] = {};
  int64_t i = 0;
  for (; i + kParts <= count; i += kParts) {
    for (int64_t j = 0; j < kParts; ++j) parts[j] += term(values[i + j]);
  }
  double total = std::accumulate(parts, parts + kParts, 0.0);
  for (; i < count; ++i) total += term(values[i]);
  return total;
}

constexpr auto kItself = [](double x) { return x; };
constexpr auto kSquared = [](double x) { return x * x; };

// NaN counts as the largest, as in NumPy and PyTorch.
bool ComesBefore(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

double ReduceLane(Reduction reduction, const double* in, int64_t length) {
  using enum Reduction;
  const double* end = in + length;
  const auto largest = [&] { return std::max_element(in, end, ComesBefore); };
  const auto smallest = [&] {
    return std::max_element(in, end, [](double a, double b) { return ComesBefore(-a, -b); });
  };
  switch (reduction) {
      // clang-format off
    case kSum: return SumOf(in, length, kItself);
    case kMean: return SumOf(in, length, kItself) / static_cast<double>(length);
    case kProduct: return std::accumulate(in, end, 1.0, std::multiplies());
    case kMax: return length == 0 ? -HUGE_VAL : *largest();
    case kMin: return length == 0 ? HUGE_VAL : *smallest();
    case kL1: return SumOf(in, length, [](double x) { return std::abs(x); });
    case kL2: return std::sqrt(SumOf(in, length, kSquared));
    case kSumOfSquares: return SumOf(in, length, kSquared);
    case kLogSum: return std::log(SumOf(in, length, kItself));
    case kArgMax: return static_cast<double>(largest() - in);
    case kArgMin: return static_cast<double>(smallest() - in);
    case kLogSumExp: break;
      // clang-format on
  }
  const double most = length == 0 ? -HUGE_VAL : *largest();
  if (std::isinf(most)) return most;
  return most + std::log(SumOf(in, length, [&](double x) { return std::exp(x - most); }));
}

}  // namespace

Array Reduce(Reduction reduction, const Array& x, Axes axes, DType dtype) {
  return MapLanes<double>(x, axes, dtype, 1, [&](const double* in, int64_t length, double* out) {
    *out = ReduceLane(reduction, in, length);
  });
}

Array CumulativeSum(const Array& x, int64_t axis, bool exclusive, bool reverse, DType dtype) {
  return MapLanes<double>(x, {axis}, dtype, {}, [&](const double* in, int64_t length, double* out) {
    double total = 0;
    for (int64_t n = 0; n < length; ++n) {
      const int64_t i = reverse ? length - 1 - n : n;
      out[i] = exclusive ? total : total + in[i];
      total += in[i];
    }
  });
}

Array SortedPositions(const Array& x, int64_t axis, int64_t count, bool ascending) {
  if (count < 0 || count > x.dim(axis)) Throw("cannot take {} of {} elements", count, x.dim(axis));
  return MapLanes<double>(
      x, {axis}, DType::kInt64, count, [&](const double* in, int64_t length, double* out) {
        Dims order = Iota(0, length);
        std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](auto a, auto b) {
          if (ComesBefore(in[a], in[b])) return ascending;
          return ComesBefore(in[b], in[a]) ? !ascending : a < b;
        });
        for (int64_t i = 0; i < count; ++i) out[i] = static_cast<double>(order[i]);
      });
}

Array Softmax(const Array& x, Axes axes, DType dtype) {
  return MapLanes<float>(x, axes, dtype, {}, [](const float* in, int64_t length, float* out) {
    float most = in[0];
    for (int64_t i = 1; i < length; ++i) most = std::max(most, in[i]);
    float shifted[kRowLength];
    for (int64_t done = 0; done < length; done += kRowLength) {
      const int64_t part = std::min(length - done, kRowLength);
      for (int64_t i = 0; i < part; ++i) shifted[i] = in[done + i] - most;
      BestSimd().exp(shifted, out + done, part);
    }
    const auto share = static_cast<float>(1 / SumOf(out, length, kItself));
    for (int64_t i = 0; i < length; ++i) out[i] *= share;
  });
}

Array Normalise(const Array& x, Axes axes, double epsilon, const Array& scale, const Array& shift,
                DType dtype, bool centre) {
  const auto standardise = [&](const float* in, int64_t length, float* out) {
    const auto count = static_cast<double>(length);
    const double mean = centre ? SumOf(in, length, kItself) / count : 0;
    const double variance = SumOf(in, length, [&](double v) { return kSquared(v - mean); }) / count;
    const double factor = 1 / std::sqrt(variance + epsilon);
    for (int64_t i = 0; i < length; ++i) out[i] = static_cast<float>((in[i] - mean) * factor);
  };
  if (!scale && !shift) return MapLanes<float>(x, axes, dtype, {}, standardise);
  return Rescale(MapLanes<float>(x, axes, DType::kFp32, {}, standardise), {}, scale, shift, dtype);
}

Array LocalResponse(const Array& x, int64_t size, int64_t before, double alpha, double beta,
                    double bias, DType dtype) {
  Require(size > 0, "its size must be positive");
  return MapLanes<double>(x, {1}, dtype, {}, [&](const double* in, int64_t length, double* out) {
    for (int64_t i = 0; i < length; ++i) {
      const int64_t begin = std::max<int64_t>(i - before, 0);
      const int64_t end = i + std::min(size - before, length - i);
      const double mean = SumOf(in + begin, end - begin, kSquared) / static_cast<double>(size);
      out[i] = in[i] / std::pow(bias + alpha * mean, beta);
    }
  });
}

}  // namespace seamline::eval
