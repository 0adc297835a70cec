#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/mil/evaluate.h"

namespace seamline::mil {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Clip(double x, double low, double high) { return std::min(std::max(x, low), high); }

// `a` and `b` are the op's parameters after `x`, in order.
struct Unary {
  std::string_view name;
  double (*apply)(double x, double a, double b);
};

#define SL_UNARY(name, expression)                                                       \
  Unary {                                                                                \
    name, [](double x, [[maybe_unused]] double a, [[maybe_unused]] double b) -> double { \
      return expression;                                                                 \
    }                                                                                    \
  }

constexpr Unary kUnaries[] = {
    SL_UNARY("abs", std::abs(x)),
    SL_UNARY("acos", std::acos(x)),
    SL_UNARY("asin", std::asin(x)),
    SL_UNARY("atan", std::atan(x)),
    SL_UNARY("atanh", std::atanh(x)),
    SL_UNARY("ceil", std::ceil(x)),
    SL_UNARY("clamped_relu", std::min(x >= 0 ? x : a * x, b)),
    SL_UNARY("clip", Clip(x, a, b)),
    SL_UNARY("cos", std::cos(x)),
    SL_UNARY("cosh", std::cosh(x)),
    SL_UNARY("elu", x > 0 ? x : a * std::expm1(x)),
    SL_UNARY("erf", std::erf(x)),
    SL_UNARY("exp", std::exp(x)),
    SL_UNARY("exp2", std::exp2(x)),
    SL_UNARY("floor", std::floor(x)),
    SL_UNARY("gelu EXACT", x / 2 * (1 + std::erf(x / std::numbers::sqrt2))),
    SL_UNARY("gelu SIGMOID_APPROXIMATION", Sigmoid(1.702 * x) * x),
    SL_UNARY("gelu TANH_APPROXIMATION",
             x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)))),
    SL_UNARY("inverse", 1 / (x + a)),
    SL_UNARY("leaky_relu", x >= 0 ? x : a * x),
    SL_UNARY("linear_activation", b + a * x),
    SL_UNARY("log", std::log(x + a)),
    SL_UNARY("logical_not", x == 0),
    SL_UNARY("relu", std::max(x, 0.0)),
    SL_UNARY("relu6", Clip(x, 0, 6)),
    SL_UNARY("round", std::nearbyint(x)),
    SL_UNARY("rsqrt", 1 / std::sqrt(x + a)),
    SL_UNARY("scaled_tanh", std::tanh(b* x) * a),
    SL_UNARY("sigmoid", Sigmoid(x)),
    SL_UNARY("sigmoid_hard", Clip(b + a * x, 0, 1)),
    SL_UNARY("sign", x == 0 || std::isnan(x) ? x : std::copysign(1.0, x)),
    SL_UNARY("silu", Sigmoid(x) * x),
    SL_UNARY("sin", std::sin(x)),
    SL_UNARY("sinh", std::sinh(x)),
    SL_UNARY("softplus", std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)))),
    SL_UNARY("softsign", x / (1 + std::abs(x))),
    SL_UNARY("sqrt", std::sqrt(x)),
    SL_UNARY("square", (x * x)),
    SL_UNARY("tan", std::tan(x)),
    SL_UNARY("tanh", std::tanh(x)),
    SL_UNARY("threshold", std::max(x, a)),
    SL_UNARY("thresholded_relu", x >= a ? x : 0),
};
#undef SL_UNARY

struct Binary {
  std::string_view name;
  Arithmetic operation;
};

constexpr Binary kBinaries[] = {
    {"add", Arithmetic::kAdd},         {"sub", Arithmetic::kSub},
    {"mul", Arithmetic::kMul},         {"pow", Arithmetic::kPow},
    {"minimum", Arithmetic::kMin},     {"maximum", Arithmetic::kMax},
    {"real_div", Arithmetic::kDiv},    {"floor_div", Arithmetic::kFloorDiv},
    {"mod", Arithmetic::kMod},         {"equal", Arithmetic::kEqual},
    {"less", Arithmetic::kLess},       {"less_equal", Arithmetic::kLessEqual},
    {"greater", Arithmetic::kGreater}, {"greater_equal", Arithmetic::kGreaterEqual},
    {"logical_and", Arithmetic::kAnd}, {"not_equal", Arithmetic::kNotEqual},
    {"logical_or", Arithmetic::kOr},   {"logical_xor", Arithmetic::kXor},
};

double Sum(double total, double x) { return total + x; }
double SumOfSquares(double total, double x) { return total + x * x; }
double LogOfSum(double total, double x) {
  const double most = std::max(total, x);
  return std::isinf(most) ? most : most + std::log1p(std::exp(-std::abs(total - x)));
}

struct Reduction {
  std::string_view name;
  double initial;
  double (*step)(double total, double x);
  double (*finish)(double total, double count) = [](double total, double) { return total; };
};

const Reduction kReductions[] = {
    {"reduce_sum", 0, Sum},
    {"reduce_mean", 0, Sum, [](double total, double count) { return total / count; }},
    {"reduce_log_sum", 0, Sum, [](double total, double) { return std::log(total); }},
    {"reduce_sum_square", 0, SumOfSquares},
    {"reduce_l2_norm", 0, SumOfSquares, [](double total, double) { return std::sqrt(total); }},
    {"reduce_l1_norm", 0, [](double total, double x) { return total + std::abs(x); }},
    {"reduce_log_sum_exp", -kInfinity, LogOfSum},
    {"reduce_prod", 1, [](double total, double x) { return total * x; }},
    {"reduce_max", -kInfinity, [](double total, double x) { return std::max(total, x); }},
    {"reduce_min", kInfinity, [](double total, double x) { return std::min(total, x); }},
};

template <typename Entry, size_t kCount>
Result<const Entry*> Find(const Entry (&entries)[kCount], std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return Fail("cannot compute {}", name);
}

// The op's parameter at `position`, or 0 if it has fewer.
Result<double> NumberAt(const OpView& op, size_t position) {
  if (position >= op.info()->params.size() || op.type() == "mil.gelu") return 0.0;
  const std::string_view name = op.info()->params[position].name.str();
  if (const std::optional<double> number = op.Double(name)) return *number;
  return Fail("'{}' is not a number", name);
}

// An operand of matmul as a stack of matrices whose rows run along the inner axis.
Result<std::vector<double>> Rows(const Tensor& x, bool inner_is_last, Dims batch) {
  std::vector<int64_t> perm(x.type().dims.size());
  for (size_t i = 0; i < perm.size(); ++i) perm[i] = static_cast<int64_t>(i);
  if (!inner_is_last) std::swap(perm[perm.size() - 1], perm[perm.size() - 2]);
  SL_ASSIGN(const Tensor rows, TransposeTensor(x, perm));
  batch.append({DimAt(rows.type(), -2), DimAt(rows.type(), -1)});
  SL_ASSIGN(const Tensor repeated, RepeatTensor(rows, batch));
  return repeated.Doubles();
}

}  // namespace

Result<Tensors> EvaluateUnary(const OpView& op) {
  std::string name(op.type().base());
  if (name == "gelu") name += " " + op.String("mode").value_or("");
  SL_ASSIGN(const Unary* unary, Find(kUnaries, name));
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const double a, NumberAt(op, 1));
  SL_ASSIGN(const double b, NumberAt(op, 2));
  return Single(MapTensor(*x, [&](double value) { return unary->apply(value, a, b); }));
}

Result<Tensors> EvaluateBinary(const OpView& op) {
  SL_ASSIGN(const Binary* binary, Find(kBinaries, op.type().base()));
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const Tensor* y, Need(op, "y"));
  return Single(CombineTensors(binary->operation, *x, *y));
}

Result<Tensors> EvaluateSelect(const OpView& op) {
  SL_ASSIGN(const Tensor* condition, Need(op, "cond"));
  SL_ASSIGN(const Tensor* a, Need(op, "a"));
  SL_ASSIGN(const Tensor* b, Need(op, "b"));
  return Single(SelectTensor(*condition, *a, *b));
}

Result<Tensors> EvaluateBandPart(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const double lower, NumberAt(op, 1));
  SL_ASSIGN(const double upper, NumberAt(op, 2));
  SL_ASSIGN(std::vector<double> values, x->Doubles());
  if (x->type().rank() < 2) return Fail("needs a matrix");
  const auto rows = static_cast<size_t>(DimAt(x->type(), -2));
  const auto columns = static_cast<size_t>(DimAt(x->type(), -1));
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t row = i / columns % rows;
    const double above = static_cast<double>(i % columns) - static_cast<double>(row);
    if ((lower >= 0 && -above > lower) || (upper >= 0 && above > upper)) values[i] = 0;
  }
  return Tensors{Tensor::FromDoubles(x->type(), values)};
}

Result<Tensors> EvaluateCast(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  return Single(CastTensor(*x, op.ResultType().dtype));
}

Result<Tensors> EvaluateReduce(const OpView& op) {
  SL_ASSIGN(const Reduction* reduction, Find(kReductions, op.type().base()));
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  const auto axes = op.Ints("axes");
  if (!axes) return Fail("'axes' is not a list of integers");
  SL_ASSIGN(const Tensor reduced,
            ReduceTensor(*x, *axes, reduction->initial, reduction->step, reduction->finish));
  return Single(ReshapeTensor(reduced, op.ResultType().dims));
}

Result<Tensors> EvaluateCumsum(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const std::vector<double> values, x->Doubles());
  const Dims& dims = x->type().dims;
  SL_ASSIGN(const size_t axis, NormalizeAxis(op.Int("axis").value_or(INT64_MAX), dims.size()));
  const auto length = static_cast<size_t>(dims[axis]);
  const auto stride =
      static_cast<size_t>(Product(llvm::ArrayRef<int64_t>(dims).drop_front(axis + 1)));
  const bool reverse = op.Bool("reverse") == true;
  const bool exclusive = op.Bool("exclusive") == true;
  std::vector<double> sums(values.size());
  for (size_t n = 0; n < values.size(); ++n) {
    const size_t i = reverse ? values.size() - 1 - n : n;
    if (!exclusive) sums[i] = values[i];
    if (n / stride % length == 0) continue;
    const size_t previous = reverse ? i + stride : i - stride;
    sums[i] += sums[previous] + (exclusive ? values[previous] : 0);
  }
  return Tensors{Tensor::FromDoubles(x->type(), sums)};
}

Result<Tensors> EvaluateMatmul(const OpView& op) {
  constexpr int64_t kMostProducts = int64_t{1} << 30;
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const Tensor* y, Need(op, "y"));
  const Type& type = op.ResultType();
  const bool transpose_x = op.Bool("transpose_x") == true;
  const int64_t inner = DimAt(x->type(), transpose_x ? -2 : -1);
  const int64_t products = MultiplyDims(Product(type.dims), inner);
  if (x->type().rank() < 2 || y->type().rank() < 2 || products <= 0 || products > kMostProducts) {
    return Fail("computes only products of matrices of a moderate size");
  }
  const Dims batch(type.dims.begin(), type.dims.end() - 2);
  SL_ASSIGN(const std::vector<double> left, Rows(*x, !transpose_x, batch));
  SL_ASSIGN(const std::vector<double> right, Rows(*y, op.Bool("transpose_y") == true, batch));
  const int64_t rows = DimAt(type, -2);
  const int64_t columns = DimAt(type, -1);
  std::vector<double> values;
  for (int64_t i = 0; i < products / inner; ++i) {
    const double* row = &left[i / columns * inner];
    const double* column = &right[(i / columns / rows * columns + i % columns) * inner];
    values.push_back(std::inner_product(row, row + inner, column, 0.0));
  }
  return Tensors{Tensor::FromDoubles(type, values)};
}

}  // namespace seamline::mil
