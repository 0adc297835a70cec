// Functions of one, two and three elements.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <type_traits>

#include "ir/eval/kernels/math.h"
#include "ir/eval/rows.h"
#include "ir/eval/simd/simd.h"

namespace seamline::eval {
namespace {

template <typename T>
using RowFunction = void (*)(const T* in, T* out, int64_t count, T a, T b);

struct Elementwise {
  std::string_view name;
  RowFunction<float> floats;
  RowFunction<double> doubles;
};

// NaN passes through these.
template <typename T>
T AtLeast(T x, std::type_identity_t<T> low) {
  return x < low ? low : x;
}
template <typename T>
T Between(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return AtLeast(x, low) > high ? high : AtLeast(x, low);
}
template <typename T>
T SoftPlus(T x) {
  return AtLeast(x, 0) + std::log1p(std::exp(-std::abs(x)));
}

// The costly functions of a whole row, in vector instructions where they are floats.
void ExpRow(const float* in, float* out, int64_t count) { BestSimd().exp(in, out, count); }
void TanhRow(const float* in, float* out, int64_t count) { BestSimd().tanh(in, out, count); }
void ErfRow(const float* in, float* out, int64_t count) { BestSimd().erf(in, out, count); }
void ExpRow(const double* in, double* out, int64_t count) {
  std::transform(in, in + count, out, [](double x) { return std::exp(x); });
}
void TanhRow(const double* in, double* out, int64_t count) {
  std::transform(in, in + count, out, [](double x) { return std::tanh(x); });
}
void ErfRow(const double* in, double* out, int64_t count) {
  std::transform(in, in + count, out, [](double x) { return std::erf(x); });
}

void ClipFloats(const float* in, float* out, int64_t count, float low, float high) {
  BestSimd().clip(in, out, count, low, high);
}
void ClipDoubles(const double* in, double* out, int64_t count, double low, double high) {
  for (int64_t i = 0; i < count; ++i) out[i] = Between(in[i], low, high);
}

constexpr Elementwise Both(std::string_view name, auto rows) { return {name, rows, rows}; }

#define SL_ROWS \
  []<typename T>(const T* in, T* out, int64_t count, [[maybe_unused]] T a, [[maybe_unused]] T b)
#define SL_EACH(target, expression)         \
  for (int64_t i = 0; i < count; ++i) {     \
    [[maybe_unused]] const T x = in[i];     \
    target[i] = static_cast<T>(expression); \
  }
// A formula in x, a and b.
#define SL_PLAIN(name, expression) Both(name, SL_ROWS{SL_EACH(out, (expression))})
// One that also uses y, which is `function` of `argument`.
#define SL_AROUND(name, function, argument, expression) \
  Both(                                                 \
      name, SL_ROWS {                                   \
        T arguments[kRowLength];                        \
        SL_EACH(arguments, (argument))                  \
        function(arguments, out, count);                \
        for (int64_t i = 0; i < count; ++i) {           \
          [[maybe_unused]] const T x = in[i];           \
          const T y = out[i];                           \
          out[i] = (expression);                        \
        }                                               \
      })

// Where MIL has the function, under MIL's name.
// clang-format off
const Elementwise kElementwise[] = {
    {"clip", ClipFloats, ClipDoubles},
    SL_PLAIN("abs", std::abs(x)),
    SL_PLAIN("acos", std::acos(x)),
    SL_PLAIN("acosh", std::acosh(x)),
    SL_PLAIN("asin", std::asin(x)),
    SL_PLAIN("asinh", std::asinh(x)),
    SL_PLAIN("atan", std::atan(x)),
    SL_PLAIN("atanh", std::atanh(x)),
    SL_PLAIN("ceil", std::ceil(x)),
    SL_PLAIN("celu", x > 0 ? x : a * std::expm1(x / a)),
    SL_PLAIN("clamped_relu", std::min(x >= 0 ? x : a * x, b)),
    SL_PLAIN("cos", std::cos(x)),
    SL_PLAIN("cosh", std::cosh(x)),
    SL_PLAIN("elu", x > 0 ? x : a * std::expm1(x)),
    SL_AROUND("erf", ErfRow, x, y),
    SL_AROUND("exp", ExpRow, x, y),
    SL_PLAIN("exp2", std::exp2(x)),
    SL_PLAIN("expm1", std::expm1(x)),
    SL_PLAIN("floor", std::floor(x)),
    SL_AROUND("gelu", ErfRow, x / std::numbers::sqrt2_v<T>, x / 2 * (1 + y)),
    SL_AROUND("gelu_tanh", TanhRow,
              std::sqrt(2 / std::numbers::pi_v<T>) * (x + T(0.044715) * x * x * x), x / 2 * (1 + y)),
    SL_PLAIN("hard_swish", x * Between(x / 6 + T(0.5), 0, 1)),
    SL_PLAIN("inverse", 1 / (x + a)),
    SL_PLAIN("is_inf", std::isinf(x) && (x < 0 ? a : b) != 0),
    SL_PLAIN("is_nan", std::isnan(x)),
    SL_PLAIN("leaky_relu", x >= 0 ? x : a * x),
    SL_PLAIN("linear_activation", b + a * x),
    SL_PLAIN("log", std::log(x + a)),
    SL_PLAIN("log1p", std::log1p(x)),
    SL_PLAIN("logical_not", x == 0),
    SL_PLAIN("mish", x * std::tanh(SoftPlus(x))),
    SL_PLAIN("negate", -x),
    SL_PLAIN("round", std::nearbyint(x)),
    SL_PLAIN("rsqrt", 1 / std::sqrt(x + a)),
    SL_AROUND("scaled_tanh", TanhRow, b * x, y * a),
    SL_PLAIN("selu", b * (x > 0 ? x : a * std::expm1(x))),
    SL_PLAIN("shrink", x < -a ? x + b : x > a ? x - b : 0),
    SL_AROUND("sigmoid", ExpRow, -x, 1 / (1 + y)),
    SL_PLAIN("sigmoid_hard", Between(b + a * x, 0, 1)),
    SL_PLAIN("sign", x == 0 || std::isnan(x) ? x : std::copysign(T(1), x)),
    SL_PLAIN("sin", std::sin(x)),
    SL_PLAIN("sinh", std::sinh(x)),
    SL_PLAIN("softplus", SoftPlus(x)),
    SL_PLAIN("softsign", x / (1 + std::abs(x))),
    SL_PLAIN("sqrt", std::sqrt(x)),
    SL_PLAIN("square", x * x),
    SL_AROUND("swish", ExpRow, -a * x, 1 / (1 + y) * x),
    SL_PLAIN("tan", std::tan(x)),
    SL_AROUND("tanh", TanhRow, x, y),
    SL_PLAIN("threshold", AtLeast(x, a)),
    SL_PLAIN("thresholded_relu", x >= a ? x : 0),
    SL_PLAIN("zero_up_to", x > a ? x : 0),
};
// clang-format on
#undef SL_AROUND
#undef SL_PLAIN
#undef SL_EACH
#undef SL_ROWS

// Some functions are another with fixed parameters.
Function1 Resolved(const Function1& function) {
  if (function.name == "relu") return {"clip", 0, INFINITY};
  if (function.name == "relu6") return {"clip", 0, 6};
  if (function.name == "silu") return {"swish", 1};
  return function;
}

template <typename T>
void MapRows(RowFunction<T> apply, const Function1& function, const Array& x, const Array& out) {
  ForEachRow({x, out}, [&](const Row* rows, int64_t count) {
    T in[kRowLength];
    T buffer[kRowLength];
    T* result = OutputRow(rows[1], buffer);
    apply(LoadRow(rows[0], count, in), result, count, static_cast<T>(function.a),
          static_cast<T>(function.b));
    StoreRow(result, count, rows[1]);
  });
}

int64_t CombineIntegers(Arithmetic operation, int64_t a, int64_t b) {
  using enum Arithmetic;
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  switch (operation) {
      // clang-format off
    case kAdd: return static_cast<int64_t>(x + y);
    case kSub: return static_cast<int64_t>(x - y);
    case kMul: return static_cast<int64_t>(x * y);
    case kLeak: return a < 0 ? static_cast<int64_t>(x * y) : a;
    case kBitAnd: return static_cast<int64_t>(x & y);
    case kBitOr: return static_cast<int64_t>(x | y);
    case kBitXor: return static_cast<int64_t>(x ^ y);
    case kShiftLeft: return y < 64 ? static_cast<int64_t>(x << y) : 0;
    case kShiftRight: return y < 64 ? static_cast<int64_t>(x >> y) : 0;
    default: break;
      // clang-format on
  }
  if (operation == kPow) {
    const double power = std::pow(static_cast<double>(a), static_cast<double>(b));
    Require(std::abs(power) < 0x1p53, "a power is too large for an integer");
    return static_cast<int64_t>(power);
  }
  Require(b != 0, "divides an integer by zero");
  const bool is_rest = operation == kMod || operation == kRemainder;
  if (b == -1) return is_rest ? 0 : static_cast<int64_t>(0 - x);
  const bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
  if (is_rest) return a % b + (operation == kMod && rounds_up ? b : 0);
  return a / b - (operation == kFloorDiv && rounds_up ? 1 : 0);
}

template <typename T>
void CombineRow(Arithmetic operation, const T* left, const T* right, T* out, int64_t count) {
  using enum Arithmetic;
  const auto each = [=](auto apply) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(apply(left[i], right[i]));
  };
  // clang-format off
  switch (operation) {
    case kMin: return each([](T a, T b) { return std::isnan(b) || b < a ? b : a; });
    case kMax: return each([](T a, T b) { return std::isnan(b) || b > a ? b : a; });
    case kEqual: return each([](T a, T b) { return a == b; });
    case kNotEqual: return each([](T a, T b) { return a != b; });
    case kLess: return each([](T a, T b) { return a < b; });
    case kLessEqual: return each([](T a, T b) { return a <= b; });
    case kGreater: return each([](T a, T b) { return a > b; });
    case kGreaterEqual: return each([](T a, T b) { return a >= b; });
    case kAnd: return each([](T a, T b) { return a != 0 && b != 0; });
    case kOr: return each([](T a, T b) { return a != 0 || b != 0; });
    case kXor: return each([](T a, T b) { return (a != 0) != (b != 0); });
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    each([&](T a, T b) { return CombineIntegers(operation, a, b); });
  } else {
    switch (operation) {
      case kAdd: return each([](T a, T b) { return a + b; });
      case kSub: return each([](T a, T b) { return a - b; });
      case kMul: return each([](T a, T b) { return a * b; });
      case kDiv: return each([](T a, T b) { return a / b; });
      case kPow: return each([](T a, T b) { return b == 2 ? a * a : std::pow(a, b); });
      case kFloorDiv: return each([](T a, T b) { return std::floor(a / b); });
      case kRemainder: return each([](T a, T b) { return std::fmod(a, b); });
      case kLeak: return each([](T a, T b) { return a < 0 ? a * b : a; });
      case kMod:
        return each([](T a, T b) {
          const T rest = std::fmod(a, b);
          return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
        });
      default: Throw("needs integers");
    }
  }
  // clang-format on
}

template <typename T>
void CombineAs(Arithmetic operation, llvm::ArrayRef<Array> arrays) {
  ForEachRow(arrays, [&](const Row* rows, int64_t count) {
    T a[kRowLength];
    T b[kRowLength];
    T buffer[kRowLength];
    T* out = OutputRow(rows[2], buffer);
    CombineRow(operation, LoadRow(rows[0], count, a), LoadRow(rows[1], count, b), out, count);
    StoreRow(out, count, rows[2]);
  });
}

template <typename T>
void SelectAs(llvm::ArrayRef<Array> arrays) {
  ForEachRow(arrays, [](const Row* rows, int64_t count) {
    float flags[kRowLength];
    T a[kRowLength];
    T b[kRowLength];
    ReadRow(rows[0], count, flags);
    ReadRow(rows[1], count, a);
    ReadRow(rows[2], count, b);
    for (int64_t i = 0; i < count; ++i) a[i] = flags[i] != 0 ? a[i] : b[i];
    StoreRow(a, count, rows[3]);
  });
}

// `arrays` are x, the operand of each step, and the result.
template <typename T>
void ApplySteps(llvm::ArrayRef<Arithmetic> steps, llvm::ArrayRef<Array> arrays) {
  ForEachRow(arrays, [&](const Row* rows, int64_t count) {
    T buffers[2][kRowLength];
    T operand[kRowLength];
    const Row& result = rows[steps.size() + 1];
    const T* total = LoadRow(rows[0], count, buffers[1]);
    for (size_t i = 0; i < steps.size(); ++i) {
      T* next = i + 1 == steps.size() ? OutputRow(result, buffers[i % 2]) : buffers[i % 2];
      CombineRow(steps[i], total, LoadRow(rows[i + 1], count, operand), next, count);
      total = next;
    }
    StoreRow(total, count, result);
  });
}

Dims BroadcastDims(Axes a, Axes b) {
  const std::optional<Dims> dims = Broadcast(a, b);
  if (!dims) Throw("{} and {} do not broadcast", FormatDims(a), FormatDims(b));
  return *dims;
}

}  // namespace

Array Map(const Function1& function, const Array& x, DType dtype) {
  const Function1 resolved = Resolved(function);
  const auto* found = std::ranges::find(kElementwise, resolved.name, &Elementwise::name);
  if (found == std::end(kElementwise)) Throw("Seamline cannot compute {}", function.name);
  Array out = Array::Empty(dtype, x.dims);
  if (Working(dtype) == DType::kFp32) {
    MapRows(found->floats, resolved, x, out);
  } else {
    MapRows(found->doubles, resolved, x, out);
  }
  return out;
}

Array Combine(Arithmetic operation, const Array& a, const Array& b, DType dtype) {
  Array out = Array::Empty(dtype, BroadcastDims(a.dims, b.dims));
  const Array arrays[] = {Expand(a, out.dims), Expand(b, out.dims), out};
  if (IsWhole(a.dtype) && IsWhole(b.dtype) && IsWhole(dtype)) {
    CombineAs<int64_t>(operation, arrays);
  } else if (Working(dtype) == DType::kFp32) {
    CombineAs<float>(operation, arrays);
  } else {
    CombineAs<double>(operation, arrays);
  }
  return out;
}

Array Select(const Array& condition, const Array& a, const Array& b, DType dtype) {
  Array out = Array::Empty(dtype, BroadcastDims(condition.dims, BroadcastDims(a.dims, b.dims)));
  const Array arrays[] = {Expand(condition, out.dims), Expand(a, out.dims), Expand(b, out.dims),
                          out};
  if (IsWhole(dtype)) {
    SelectAs<int64_t>(arrays);
  } else if (dtype == DType::kFp64) {
    SelectAs<double>(arrays);
  } else {
    SelectAs<float>(arrays);
  }
  return out;
}

Array Rescale(const Array& x, const Array& zero, const Array& scale, const Array& shift,
              DType dtype) {
  llvm::SmallVector<Arithmetic, 3> steps;
  llvm::SmallVector<Array, 5> arrays = {x};
  const auto add = [&](Arithmetic step, const Array& operand) {
    if (!operand) return;
    steps.push_back(step);
    arrays.push_back(Expand(operand, x.dims));
  };
  add(Arithmetic::kSub, zero);
  add(Arithmetic::kMul, scale);
  add(Arithmetic::kAdd, shift);
  arrays.push_back(Array::Empty(dtype, x.dims));
  if (Working(dtype) == DType::kFp32) {
    ApplySteps<float>(steps, arrays);
  } else {
    ApplySteps<double>(steps, arrays);
  }
  return arrays.back();
}

Array RescaleBlocks(const Array& x, const Array& zero, const Array& scale, DType dtype) {
  Require(scale.rank() == x.rank(), "its scale must have the rank of its data");
  Dims blocks;
  Dims one_each;
  for (size_t axis = 0; axis < x.dims.size(); ++axis) {
    blocks.append({scale.dims[axis], x.dims[axis] / std::max<int64_t>(scale.dims[axis], 1)});
    one_each.append({scale.dims[axis], 1});
  }
  const Array zeros = zero ? Reshape(Expand(zero, scale.dims), one_each) : zero;
  return Reshape(Rescale(Reshape(x, blocks), zeros, Reshape(scale, one_each), {}, dtype), x.dims);
}

Array Quantize(const Array& x, const Array& scale, const Array& zero, DType dtype) {
  if (!IsInteger(dtype)) Throw("Seamline cannot quantise to {}", DTypeName(dtype));
  const double span = std::ldexp(1, BitWidth(dtype));
  const double lowest = IsSignedInteger(dtype) ? -span / 2 : 0;
  Array steps = Map({"round"}, Combine(Arithmetic::kDiv, x, scale, DType::kFp32), DType::kFp32);
  if (zero) steps = Combine(Arithmetic::kAdd, steps, zero, DType::kFp32);
  return Map({"clip", lowest, lowest + span - 1}, steps, dtype);
}

}  // namespace seamline::eval
