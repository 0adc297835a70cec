// Elementwise ops, reductions and sorts.
#include "ir/eval/kernels/math.h"

#include <cmath>
#include <cstdint>
#include <vector>

#include "ir/eval/kernels/movement.h"
#include "ir/eval/kernels/random.h"
#include "ir/eval/onnx/evaluators.h"
#include "ir/ops/onnx/shapes.h"
#include "ir/support/strings.h"

namespace seamline::eval {
namespace {

// With the defaults of their parameters.
constexpr std::pair<std::string_view, Function1> kOnnxFunctions[] = {
    {"Relu", {"relu"}},
    {"Tanh", {"tanh"}},
    {"Sigmoid", {"sigmoid"}},
    {"Softplus", {"softplus"}},
    {"Softsign", {"softsign"}},
    {"Mish", {"mish"}},
    {"HardSwish", {"hard_swish"}},
    {"Neg", {"negate"}},
    {"Not", {"logical_not"}},
    {"Reciprocal", {"inverse", -0.0}},
    {"IsNaN", {"is_nan"}},
    {"Celu", {"celu", 1}},
    {"Elu", {"elu", 1}},
    {"Selu", {"selu"}},
    {"Swish", {"swish", 1}},
    {"ThresholdedRelu", {"zero_up_to", 1}},
    {"LeakyRelu", {"leaky_relu", 0.01}},
    {"HardSigmoid", {"sigmoid_hard", 0.2, 0.5}},
    {"Affine", {"linear_activation", 1}},
    {"ScaledTanh", {"scaled_tanh", 1, 1}},
    {"Clip", {"clip", -HUGE_VAL, HUGE_VAL}},
    {"com.microsoft.Gelu", {"gelu"}},
    {"com.microsoft.QuickGelu", {"swish", 1.702}},
};

// Its parameters are the op's attributes, in order.
Array OnnxFunction(const Call& c) {
  std::vector<double> parameters;
  for (const Param& param : c.op().info()->params) {
    if (param.is_attribute) parameters.push_back(c.Number(param.name.str()));
  }
  return Map(OnnxActivation(c.name(), parameters), c[0], c.dtype());
}

// Before opset 7, the second operand may be stretched over the first from any axis.
Array SecondOperand(const Call& c) {
  Array b = c[1];
  if (!c.Flag("broadcast") || !c.Has("axis")) return b;
  const int64_t rank = c[0].rank() - static_cast<int64_t>(c[0].axis(c.Int("axis")));
  while (b.rank() < rank) b = AddAxis(b, -1);
  return b;
}

template <Arithmetic kOperation>
Array OnnxBinary(const Call& c) {
  return Combine(kOperation, c[0], SecondOperand(c), c.dtype());
}

template <Arithmetic kOperation>
Array OnnxVariadic(const Call& c) {
  const std::vector<Array> all = c.All("data_0");
  const bool is_short = all.size() <= 2 && c.name() != "Mean";
  const DType dtype = IsFloat(c.dtype()) && !is_short ? Working(c.dtype()) : c.dtype();
  Array total = all[0];
  for (size_t i = 1; i < all.size(); ++i) total = Combine(kOperation, total, all[i], dtype);
  if (c.name() != "Mean") return total;
  return Combine(Arithmetic::kDiv, total, Array::OfInts({}, {std::ssize(all)}), c.dtype());
}

template <Reduction kReduction>
Array OnnxReduce(const Call& c) {
  const std::optional<std::vector<int64_t>> axes = onnx::ReducedAxes(c.op());
  Require(axes.has_value(), "'axes' is not a list of integers");
  if (c.dtype() == DType::kBool && c[0].size() == 0) {
    return Array::Full(DType::kBool, c.dims(), kReduction == Reduction::kMin ? 1 : 0);
  }
  return Reshape(Reduce(kReduction, c[0], *axes, c.dtype()), c.dims());
}

template <Reduction kReduction>
Array OnnxArgReduce(const Call& c) {
  const int64_t axis = c.Int("axis");
  const bool last = c.Flag("select_last_index");
  Array at = Reduce(kReduction, last ? Reverse(c[0], {axis}) : c[0], {axis}, c.dtype());
  if (last) at = Combine(Arithmetic::kSub, Array::OfInts({}, {c[0].dim(axis) - 1}), at, c.dtype());
  return Reshape(at, c.dims());
}

// Before opset 13 it is over all the axes from `axis` on.
Array OnnxSoftmax(const Call& c) {
  const Array x = c[0];
  const auto first = static_cast<int64_t>(x.axis(c.Int("axis")));
  const Dims axes = Iota(first, c.Int("opset") < 13 ? x.rank() : first + 1);
  if (c.name() == "Softmax") return Softmax(x, axes, c.dtype());
  if (c.name() == "LogSoftmax") {
    const Array total = Reduce(Reduction::kLogSumExp, x, axes, DType::kFp64);
    return Combine(Arithmetic::kSub, x, total, DType::kFp64);
  }
  Dims dims(x.dims.size(), 1);
  for (const int64_t axis : axes) dims[axis] = x.dims[axis];
  return Combine(Arithmetic::kEqual, Reshape(Range(Product(dims), 0, 1), dims),
                 Reduce(Reduction::kArgMax, x, axes, DType::kInt64), DType::kBool);
}

Array OnnxBiasedGelu(const Call& c) {
  const Array x = Rescale(c[0], {}, {}, c.Maybe("bias"), Working(c.dtype()));
  return Map({c.name() == "com.microsoft.FastGelu" ? "gelu_tanh" : "gelu"}, x, c.dtype());
}

void AddOnnxArithmetic(Evaluators& t) {
  using enum Arithmetic;
  t.Add("Add", OnnxBinary<kAdd>);
  t.Add("Sub", OnnxBinary<kSub>);
  t.Add("Mul", OnnxBinary<kMul>);
  t.Add("Div", OnnxBinary<kDiv>);
  t.Add("Pow", OnnxBinary<kPow>);
  t.Add("PRelu", OnnxBinary<kLeak>);
  t.Add("And", OnnxBinary<kAnd>);
  t.Add("Or", OnnxBinary<kOr>);
  t.Add("Xor", OnnxBinary<kXor>);
  t.Add("BitwiseAnd", OnnxBinary<kBitAnd>);
  t.Add("BitwiseOr", OnnxBinary<kBitOr>);
  t.Add("BitwiseXor", OnnxBinary<kBitXor>);
  t.Add("Equal", OnnxBinary<kEqual>);
  t.Add("Less", OnnxBinary<kLess>);
  t.Add("LessOrEqual", OnnxBinary<kLessEqual>);
  t.Add("Greater", OnnxBinary<kGreater>);
  t.Add("GreaterOrEqual", OnnxBinary<kGreaterEqual>);
  t.Add("Sum Mean", OnnxVariadic<kAdd>);
  t.Add("Min", OnnxVariadic<kMin>);
  t.Add("Max", OnnxVariadic<kMax>);
  t.Add("Mod", [](const Call& c) {
    return c.Flag("fmod") ? OnnxBinary<kRemainder>(c) : OnnxBinary<kMod>(c);
  });
  t.Add("BitShift", [](const Call& c) {
    Require(!IsSignedInteger(c.dtype()), "Seamline cannot compute it for signed integers");
    return c.Text("direction") == "LEFT" ? OnnxBinary<kShiftLeft>(c) : OnnxBinary<kShiftRight>(c);
  });
  t.Add("BitwiseNot",
        [](const Call& c) { return Combine(kBitXor, c[0], Array::OfInts({}, {-1}), c.dtype()); });
}

void AddOnnxReductions(Evaluators& t) {
  using enum Reduction;
  t.Add("ReduceSum", OnnxReduce<kSum>);
  t.Add("ReduceMean", OnnxReduce<kMean>);
  t.Add("ReduceProd", OnnxReduce<kProduct>);
  t.Add("ReduceMax", OnnxReduce<kMax>);
  t.Add("ReduceMin", OnnxReduce<kMin>);
  t.Add("ReduceL1", OnnxReduce<kL1>);
  t.Add("ReduceL2", OnnxReduce<kL2>);
  t.Add("ReduceSumSquare", OnnxReduce<kSumOfSquares>);
  t.Add("ReduceLogSum", OnnxReduce<kLogSum>);
  t.Add("ReduceLogSumExp", OnnxReduce<kLogSumExp>);
  t.Add("ArgMax", OnnxArgReduce<kArgMax>);
  t.Add("ArgMin", OnnxArgReduce<kArgMin>);
  t.Add("Softmax LogSoftmax Hardmax", OnnxSoftmax);
  t.Add("CumSum", [](const Call& c) {
    return CumulativeSum(c[0], c.Int("axis"), c.Flag("exclusive"), c.Flag("reverse"), c.dtype());
  });
  t.Add("TopK", [](const Call& c) {
    const Array positions =
        SortedPositions(c[0], c.Int("axis"), c.Int(c.Has("K") ? "K" : "k"), !c.Flag("largest"));
    return Data{GatherElements(c[0], positions, c.Int("axis")), positions};
  });
}

}  // namespace

Function1 OnnxActivation(std::string_view name, llvm::ArrayRef<double> parameters) {
  for (auto [known, function] : kOnnxFunctions) {
    if (known != name) continue;
    if (!parameters.empty()) function.a = parameters[0];
    if (parameters.size() > 1) function.b = parameters[1];
    return function;
  }
  Throw("Seamline cannot compute the activation {}", Quote(name));
}

void AddOnnxMath(Evaluators& t) {
  t.Add(
      "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor Log Log1p Round Sign "
      "Sin Sinh "
      "Sqrt Tan",
      [](const Call& c) { return Map({Lowercase(c.name())}, c[0], c.dtype()); });
  t.Add(
      "Relu Tanh Sigmoid Softplus Softsign Mish HardSwish Neg Not Reciprocal IsNaN Celu Elu Selu "
      "Swish ThresholdedRelu LeakyRelu HardSigmoid com.microsoft.Gelu com.microsoft.QuickGelu",
      OnnxFunction);
  t.Add("Gelu", [](const Call& c) {
    return Map({c.Choice("approximate", {"none", "tanh"}) == 0 ? "gelu" : "gelu_tanh"}, c[0],
               c.dtype());
  });
  t.Add("com.microsoft.FastGelu com.microsoft.BiasGelu", OnnxBiasedGelu);
  t.Add("Clip", [](const Call& c) {
    return Map({"clip", c.Number("min", -HUGE_VAL), c.Number("max", HUGE_VAL)}, c[0], c.dtype());
  });
  t.Add("Shrink", [](const Call& c) {
    return Map({"shrink", c.Number("lambd"), c.Number("bias")}, c[0], c.dtype());
  });
  t.Add("IsInf", [](const Call& c) {
    return Map({"is_inf", c.Number("detect_negative", 1), c.Number("detect_positive", 1)}, c[0],
               c.dtype());
  });
  t.Add("Where", [](const Call& c) { return Select(c[0], c[1], c[2], c.dtype()); });
  t.Add("Trilu", [](const Call& c) {
    const int64_t k = std::max(c.Int("k", 0), -INT64_MAX);
    return c.Flag("upper") ? KeepBand(c[0], -k, INT64_MAX) : KeepBand(c[0], INT64_MAX, k);
  });
  t.Add("Cast CastLike", [](const Call& c) { return c[0]; });
  t.Add("RandomUniform RandomUniformLike", [](const Call& c) {
    return Uniform(c.seed(), c.dims(), c.Number("low", 0), c.Number("high", 1));
  });
  t.Add("RandomNormal RandomNormalLike", [](const Call& c) {
    return Normal(c.seed(), c.dims(), c.Number("mean", 0), c.Number("scale", 1));
  });
  t.Add("Bernoulli", [](const Call& c) {
    return Combine(Arithmetic::kLess, Uniform(c.seed(), c.dims()), c[0], DType::kBool);
  });
  AddOnnxArithmetic(t);
  AddOnnxReductions(t);
}

}  // namespace seamline::eval
