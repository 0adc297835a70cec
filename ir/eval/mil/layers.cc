// Convolutions, pools, products, norms and recurrent layers.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/kernels/recurrent.h"
#include "ir/eval/kernels/windows.h"
#include "ir/eval/mil/evaluators.h"

namespace seamline::eval {
namespace {

// For windows that slide along a tensor of shape `sizes` and give one of shape `counts`.
Windows MilWindows(const Call& c, Axes kernel, Axes sizes, Axes counts) {
  const int64_t spatial = std::ssize(kernel);
  Require(sizes.size() == kernel.size() + 2 && counts.size() == sizes.size(),
          "its kernel does not fit the rank of its input");
  const size_t padding = c.Choice("pad_type", {"valid", "custom", "same", "same_lower"});
  const std::vector<int64_t> strides = c.Ints("strides", spatial, 1);
  const std::vector<int64_t> dilations = c.Ints("dilations", spatial, 1);
  const std::vector<int64_t> pad =
      padding == 1 ? c.Ints("pad", 2 * spatial, 0) : std::vector<int64_t>(2 * kernel.size());
  Windows windows;
  for (size_t i = 0; i < kernel.size(); ++i) {
    windows.push_back({kernel[i], strides[i], dilations[i], pad[2 * i], pad[2 * i + 1]});
    if (padding >= 2) PadToCover(windows.back(), sizes[i + 2], counts[i + 2], padding == 3);
  }
  return windows;
}

Array MilConv(const Call& c) {
  const Array x = c["x"];
  const Array weight = c["weight"];
  const Axes kernel = KernelOf(weight);
  if (c.name() == "conv") {
    return Convolve(x, weight, c.Maybe("bias"), MilWindows(c, kernel, x.dims, c.dims()),
                    c.Int("groups"), c.dims(), c.dtype());
  }
  return ConvolveTransposed(x, weight, c.Maybe("bias"), MilWindows(c, kernel, c.dims(), x.dims),
                            c.Int("groups"), c.dims(), c.dtype());
}

Array MilPool(const Call& c) {
  Pooling pooling = c.name() == "max_pool" ? Pooling::kMax : Pooling::kL2;
  if (c.name() == "avg_pool") {
    pooling = c.Flag("exclude_padding_from_average") ? Pooling::kMean : Pooling::kMeanWithPadding;
  }
  return Pool(pooling, c["x"], MilWindows(c, c.Ints("kernel_sizes"), c["x"].dims, c.dims()),
              c.dims(), c.dtype());
}

Array MilMatmul(const Call& c) {
  return MatMul(c.Flag("transpose_x") ? Transposed(c["x"]) : c["x"],
                c.Flag("transpose_y") ? Transposed(c["y"]) : c["y"], c.dtype());
}

Array MilAttention(const Call& c) {
  const double scale = 1 / std::sqrt(static_cast<double>(c["query"].dim(-1)));
  return Attention(c["query"], c["key"], c["value"], c.Maybe("attn_mask"), scale, c.dtype());
}

Array MilChannels(const Call& c, std::string_view name) {
  return Along(c.Maybe(name), 1, c["x"].rank());
}

Array MilBatchNorm(const Call& c) {
  Array scale = Map({"rsqrt", c.Number("epsilon")}, c["variance"], DType::kFp64);
  if (c.Has("gamma")) scale = Combine(Arithmetic::kMul, scale, c["gamma"], DType::kFp64);
  return Rescale(c["x"], MilChannels(c, "mean"), Along(scale, 1, c["x"].rank()),
                 MilChannels(c, "beta"), c.dtype());
}

Array MilLayerNorm(const Call& c) {
  const Array x = c["x"];
  const std::vector<int64_t> axes = c.Ints("axes");
  Dims dims(x.dims.size(), 1);
  for (const int64_t axis : axes) dims[x.axis(axis)] = x.dim(axis);
  const auto shaped = [&](std::string_view name) {
    return c.Has(name) ? Reshape(c[name], dims) : Array();
  };
  return Normalise(x, axes, c.Number("epsilon"), shaped("gamma"), shaped("beta"), c.dtype());
}

Array MilL2Norm(const Call& c) {
  const Array x = c["x"];
  const Array squares = Reduce(Reduction::kSumOfSquares, x,
                               Iota(std::max<int64_t>(x.rank() - 3, 0), x.rank()), DType::kFp64);
  return Combine(Arithmetic::kMul, x, Map({"rsqrt", c.Number("epsilon")}, squares, DType::kFp64),
                 c.dtype());
}

Function1 MilActivation(const Call& c, std::string_view name) {
  constexpr Function1 kFunctions[] = {{"tanh"},
                                      {"sigmoid"},
                                      {"relu"},
                                      {"linear_activation", 1},
                                      {"sigmoid_hard", 0.2, 0.5},
                                      {"sigmoid_hard", 0.2, 0.5},
                                      {"scaled_tanh", 1, 1}};
  return kFunctions[c.Choice(
      name, {"tanh", "sigmoid", "relu", "linear", "sigmoid_hard", "hard_sigmoid", "scaled_tanh"})];
}

// `suffix` is "_back" for the second direction of an LSTM.
Recurrence MilRecurrence(const Call& c, const std::string& suffix) {
  Recurrence layer = {.input_weight = c["weight_ih" + suffix],
                      .hidden_weight = c["weight_hh" + suffix],
                      .input_bias = c.Maybe("bias" + suffix),
                      .gate = MilActivation(c, "recurrent_activation"),
                      .candidate = MilActivation(c, "activation"),
                      .reverse = !suffix.empty() || c.Text("direction") == "reverse"};
  if (c.name() == "gru") {
    layer.cell = Cell::kGru;
    layer.order = {0, 2, 1};
    layer.reset_after = c.Flag("reset_after");
    if (layer.reset_after || c.Has("input_bias")) {
      layer.hidden_bias = std::exchange(layer.input_bias, c.Maybe("input_bias"));
    }
  } else if (c.name() == "lstm") {
    layer.cell = Cell::kLstm;
    layer.output = std::exchange(layer.candidate, MilActivation(c, "cell_activation"));
    layer.peephole = c.Maybe("peephole" + suffix);
    if (c.Has("clip")) layer.cell_limit = c.Number("clip");
  }
  return layer;
}

Data MilRecurrent(const Call& c) {
  const bool both = c.Choice("direction", {"forward", "reverse", "bidirectional"}) == 2;
  const int64_t width = c["weight_hh"].dim(1);
  std::vector<Array> parts[3];
  for (int64_t direction = 0; direction < (both ? 2 : 1); ++direction) {
    const auto initial = [&](std::string_view name) {
      return c.Has(name) ? Slice(c[name], -1, direction * width, width) : Array();
    };
    const Recurred out = Recur(MilRecurrence(c, direction == 0 ? "" : "_back"), c["x"],
                               initial("initial_h"), initial("initial_c"));
    parts[0].push_back(c.Flag("output_sequence") ? out.sequence : AddAxis(out.hidden, 0));
    parts[1].push_back(out.hidden);
    parts[2].push_back(out.cell);
  }
  return {Concat(parts[0], -1), Concat(parts[1], -1), Concat(parts[2], -1)};
}

}  // namespace

void AddMilLayers(Evaluators& t) {
  t.Add("conv conv_transpose", MilConv);
  t.Add("avg_pool max_pool l2_pool", MilPool);
  t.Add("linear", [](const Call& c) {
    return MatMul(c["x"], Transposed(c["weight"]), c.dtype(), c.Maybe("bias"));
  });
  t.Add("matmul", MilMatmul);
  // Whatever its letters, MIL has the one equation.
  t.Add("einsum",
        [](const Call& c) { return Einsum("...chw,...whu->...chu", c.All("values"), c.dtype()); });
  t.Add("scaled_dot_product_attention", MilAttention);
  t.Add("rnn gru lstm", MilRecurrent);

  t.Add("softmax", [](const Call& c) { return Softmax(c["x"], {c.Int("axis")}, c.dtype()); });
  t.Add("batch_norm", MilBatchNorm);
  t.Add("instance_norm", [](const Call& c) {
    return Normalise(c["x"], Iota(2, c["x"].rank()), c.Number("epsilon"), MilChannels(c, "gamma"),
                     MilChannels(c, "beta"), c.dtype());
  });
  t.Add("layer_norm", MilLayerNorm);
  t.Add("l2_norm", MilL2Norm);
  t.Add("local_response_norm", [](const Call& c) {
    return LocalResponse(c["x"], c.Int("size"), c.Int("size") / 2, c.Number("alpha"),
                         c.Number("beta"), c.Number("k"), c.dtype());
  });
}

}  // namespace seamline::eval
