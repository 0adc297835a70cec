// Quantisation, and the ops on quantised tensors, which are computed on the numbers they stand for.
#include <algorithm>
#include <cmath>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/onnx/evaluators.h"

namespace seamline::eval {
namespace {

// The scale or zero point at `position`, for the whole input, one axis of it, or blocks of that.
Array QuantizationAt(const Call& c, size_t position) {
  const Array x = c[0];
  const Array given = c.MaybeAt(position);
  const int64_t block = c.Int("block_size");
  if (!given || block <= 0) return Along(given, c.Int("axis"), x.rank());
  const Array blocks = Range(x.dim(c.Int("axis")), 0, 1);
  return Gather(given, Combine(Arithmetic::kDiv, blocks, Array::OfInts({}, {block}), DType::kInt64),
                c.Int("axis"));
}

Data OnnxDynamicQuantize(const Call& c) {
  const Array x = c[0];
  const auto extreme = [&](Reduction reduction) {
    return static_cast<float>(Reduce(reduction, x, Iota(0, x.rank()), DType::kFp32).Number());
  };
  const float low = std::min(extreme(Reduction::kMin), 0.0F);
  const float high = std::max(extreme(Reduction::kMax), 0.0F);
  const float step = high == low ? 1 : (high - low) / 255;
  const Array scale = Array::Full(DType::kFp32, {}, step);
  const Array zero = Array::Full(DType::kUint8, {}, std::nearbyint(std::min(-low / step, 255.0F)));
  return {Quantize(x, scale, zero, DType::kUint8), scale, zero};
}

// An operand less its zero point, which may be one for each slice of `axis`.
Array Centred(const Array& x, const Array& zero, int64_t axis) {
  return Rescale(x, zero.rank() == 1 ? Along(zero, axis, x.rank()) : zero, {}, {}, DType::kFp32);
}

// From sums of integers, for QLinearConv and QLinearMatMul, whose operands come in one order.
Array Requantized(const Call& c, const Array& sums, int64_t weight_axis) {
  const Array scale =
      Combine(Arithmetic::kMul, c[1], Along(c[4], weight_axis, sums.rank()), DType::kFp32);
  return Quantize(Rescale(sums, {}, scale, {}, DType::kFp32), c[6], c[7], c.dtype());
}

}  // namespace

void AddOnnxQuantized(Evaluators& t) {
  t.Add("QuantizeLinear com.microsoft.QuantizeLinear", [](const Call& c) {
    return Quantize(c[0], QuantizationAt(c, 1), QuantizationAt(c, 2), c.dtype());
  });
  t.Add("DequantizeLinear com.microsoft.DequantizeLinear", [](const Call& c) {
    return Rescale(c[0], QuantizationAt(c, 2), QuantizationAt(c, 1), {}, c.dtype());
  });
  t.Add("DynamicQuantizeLinear", OnnxDynamicQuantize);
  t.Add("MatMulInteger", [](const Call& c) {
    return MatMul(Centred(c[0], c.MaybeAt(2), -2), Centred(c[1], c.MaybeAt(3), -1), DType::kFp32);
  });
  t.Add("ConvInteger", [](const Call& c) {
    return OnnxConvolve(c, Centred(c[0], c.MaybeAt(2), 1), Centred(c[1], c.MaybeAt(3), 0), {},
                        DType::kFp32);
  });
  t.Add("QLinearMatMul", [](const Call& c) {
    return Requantized(c, MatMul(Centred(c[0], c[2], -2), Centred(c[3], c[5], -1), DType::kFp32),
                       -1);
  });
  t.Add("QLinearConv", [](const Call& c) {
    return Requantized(
        c,
        OnnxConvolve(c, Centred(c[0], c[2], 1), Centred(c[3], c[5], 0), c.Maybe("B"), DType::kFp32),
        1);
  });
}

}  // namespace seamline::eval
