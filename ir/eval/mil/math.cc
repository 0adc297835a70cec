// Elementwise ops, reductions and sorts.
#include "ir/eval/kernels/math.h"

#include <cstdint>

#include "ir/eval/kernels/movement.h"
#include "ir/eval/mil/evaluators.h"

namespace seamline::eval {
namespace {

// The function has the op's name, and takes its parameters in order.
Array MilUnary(const Call& c) {
  const auto number = [&](size_t position) {
    const Array value = c.MaybeAt(position);
    return value ? value.Number() : 0;
  };
  return Map({c.name(), number(1), number(2)}, c["x"], c.dtype());
}

Array MilGelu(const Call& c) {
  constexpr Function1 kModes[] = {{"gelu"}, {"gelu_tanh"}, {"swish", 1.702}};
  return Map(kModes[c.Choice("mode", {"EXACT", "TANH_APPROXIMATION", "SIGMOID_APPROXIMATION"})],
             c["x"], c.dtype());
}

Array MilParametricSoftplus(const Call& c) {
  const Array x = c["x"];
  const DType working = Working(c.dtype());
  const Array scaled = Rescale(x, {}, Along(c["beta"], 1, x.rank()), {}, working);
  return Rescale(Map({"softplus"}, scaled, working), {}, Along(c["alpha"], 1, x.rank()), {},
                 c.dtype());
}

template <Arithmetic kOperation>
Array MilBinary(const Call& c) {
  return Combine(kOperation, c["x"], c["y"], c.dtype());
}

template <Reduction kReduction>
Array MilReduce(const Call& c) {
  const Array x = c["x"];
  Dims axes = Iota(0, x.rank());
  if (const Array stated = c.Maybe(kReduction >= Reduction::kArgMax ? "axis" : "axes")) {
    axes = Joined({stated.Ints()});
  }
  return Reshape(Reduce(kReduction, x, axes, c.dtype()), c.dims());
}

Array MilBandPart(const Call& c) {
  const auto reach = [&](std::string_view name) {
    return c.Int(name) < 0 ? INT64_MAX : c.Int(name);
  };
  return KeepBand(c["x"], reach("lower"), reach("upper"));
}

Data MilTopk(const Call& c) {
  const Array positions = SortedPositions(c["x"], c.Int("axis"), c.Int("k"), c.Flag("ascending"));
  return {GatherElements(c["x"], positions, c.Int("axis")), positions};
}

// A scale or zero point of quantize and dequantize.
Array MilPerChannel(const Call& c, std::string_view name) {
  return Along(c.Maybe(name), c.Int("axis", 0), c["input"].rank());
}

void AddMilArithmetic(Evaluators& t) {
  using enum Arithmetic;
  t.Add("add", MilBinary<kAdd>);
  t.Add("sub", MilBinary<kSub>);
  t.Add("mul", MilBinary<kMul>);
  t.Add("pow", MilBinary<kPow>);
  t.Add("minimum", MilBinary<kMin>);
  t.Add("maximum", MilBinary<kMax>);
  t.Add("real_div", MilBinary<kDiv>);
  t.Add("floor_div", MilBinary<kFloorDiv>);
  t.Add("mod", MilBinary<kMod>);
  t.Add("equal", MilBinary<kEqual>);
  t.Add("not_equal", MilBinary<kNotEqual>);
  t.Add("less", MilBinary<kLess>);
  t.Add("less_equal", MilBinary<kLessEqual>);
  t.Add("greater", MilBinary<kGreater>);
  t.Add("greater_equal", MilBinary<kGreaterEqual>);
  t.Add("logical_and", MilBinary<kAnd>);
  t.Add("logical_or", MilBinary<kOr>);
  t.Add("logical_xor", MilBinary<kXor>);
}

void AddMilReductions(Evaluators& t) {
  using enum Reduction;
  t.Add("reduce_sum", MilReduce<kSum>);
  t.Add("reduce_mean", MilReduce<kMean>);
  t.Add("reduce_prod", MilReduce<kProduct>);
  t.Add("reduce_max", MilReduce<kMax>);
  t.Add("reduce_min", MilReduce<kMin>);
  t.Add("reduce_l1_norm", MilReduce<kL1>);
  t.Add("reduce_l2_norm", MilReduce<kL2>);
  t.Add("reduce_sum_square", MilReduce<kSumOfSquares>);
  t.Add("reduce_log_sum", MilReduce<kLogSum>);
  t.Add("reduce_log_sum_exp", MilReduce<kLogSumExp>);
  t.Add("reduce_argmax", MilReduce<kArgMax>);
  t.Add("reduce_argmin", MilReduce<kArgMin>);
  t.Add("cumsum", [](const Call& c) {
    return CumulativeSum(c["x"], c.Int("axis"), c.Flag("exclusive"), c.Flag("reverse"), c.dtype());
  });
  t.Add("argsort", [](const Call& c) {
    return SortedPositions(c["x"], c.Int("axis"), c["x"].dim(c.Int("axis")), c.Flag("ascending"));
  });
  t.Add("topk", MilTopk);
}

}  // namespace

void AddMilMath(Evaluators& t) {
  t.Add(
      "abs acos asin atan atanh ceil clamped_relu clip cos cosh elu erf exp exp2 floor inverse "
      "leaky_relu linear_activation log logical_not relu relu6 round rsqrt scaled_tanh sigmoid "
      "sigmoid_hard sign silu sin sinh softplus softsign sqrt square tan tanh threshold "
      "thresholded_relu",
      MilUnary);
  t.Add("gelu", MilGelu);
  t.Add("prelu", [](const Call& c) {
    return Combine(Arithmetic::kLeak, c["x"], Along(c["alpha"], 1, c["x"].rank()), c.dtype());
  });
  t.Add("softplus_parametric", MilParametricSoftplus);
  t.Add("select", [](const Call& c) { return Select(c["cond"], c["a"], c["b"], c.dtype()); });
  t.Add("band_part", MilBandPart);
  t.Add("cast", [](const Call& c) { return c["x"]; });
  t.Add("quantize", [](const Call& c) {
    return Quantize(c["input"], MilPerChannel(c, "scale"), MilPerChannel(c, "zero_point"),
                    c.dtype());
  });
  t.Add("dequantize", [](const Call& c) {
    return Rescale(c["input"], MilPerChannel(c, "zero_point"), MilPerChannel(c, "scale"), {},
                   c.dtype());
  });
  AddMilArithmetic(t);
  AddMilReductions(t);
}

}  // namespace seamline::eval
