// Convolutions, pools, products, norms and recurrent layers.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/kernels/recurrent.h"
#include "ir/eval/kernels/windows.h"
#include "ir/eval/onnx/evaluators.h"

namespace seamline::eval {
namespace {

// For windows that slide along a tensor of shape `sizes` and give one of shape `counts`.
Windows OnnxWindows(const Call& c, Axes kernel, Axes sizes, Axes counts) {
  const int64_t spatial = std::ssize(kernel);
  Require(sizes.size() == kernel.size() + 2 && counts.size() == sizes.size(),
          "its kernel does not fit the rank of its input");
  const std::string padding = c.Text("auto_pad");
  const std::vector<int64_t> strides = c.Ints("strides", spatial, 1);
  const std::vector<int64_t> dilations = c.Ints("dilations", spatial, 1);
  const std::vector<int64_t> extra = c.Ints("output_padding", spatial, 0);
  const std::vector<int64_t> pads =
      padding == "VALID" ? std::vector<int64_t>(2 * kernel.size()) : c.Ints("pads", 2 * spatial, 0);
  Windows windows;
  for (size_t i = 0; i < kernel.size(); ++i) {
    windows.push_back({kernel[i], strides[i], dilations[i], pads[i], pads[kernel.size() + i]});
    if (padding.starts_with("SAME") || c.Has("output_shape")) {
      PadToCover(windows.back(), sizes[i + 2] - extra[i], counts[i + 2], padding != "SAME_UPPER");
    }
  }
  return windows;
}

Array OnnxFusedConv(const Call& c) {
  Array sum = Rescale(OnnxConvolve(c, c[0], c[1], c.Maybe("B"), DType::kFp32), {}, {}, c.Maybe("Z"),
                      DType::kFp32);
  if (!c.Has("activation")) return sum;
  const auto parameters = c.op().Doubles("activation_params").value_or(std::vector<double>());
  return Map(OnnxActivation(c.Text("activation"), parameters), sum, c.dtype());
}

Array OnnxPool(const Call& c) {
  Require(c.results() == 1, "Seamline cannot compute the indices of a MaxPool");
  Pooling pooling = c.Flag("count_include_pad") ? Pooling::kMeanWithPadding : Pooling::kMean;
  if (c.name() == "MaxPool") pooling = Pooling::kMax;
  if (c.name() == "LpPool") {
    Require(c.Int("p") == 1 || c.Int("p") == 2, "Seamline computes it only where p is 1 or 2");
    pooling = c.Int("p") == 1 ? Pooling::kL1 : Pooling::kL2;
  }
  return Pool(pooling, c[0], OnnxWindows(c, c.Ints("kernel_shape"), c[0].dims, c.dims()), c.dims(),
              c.dtype());
}

Reduction NormOf(const Call& c) {
  const int64_t p = c.Int("p", 2);
  Require(p == 1 || p == 2, "Seamline computes it only where p is 1 or 2");
  return p == 1 ? Reduction::kL1 : Reduction::kL2;
}

Array OnnxGlobalPool(const Call& c) {
  const Reduction reduction = c.name() == "GlobalAveragePool" ? Reduction::kMean
                              : c.name() == "GlobalMaxPool"   ? Reduction::kMax
                                                              : NormOf(c);
  return Reduce(reduction, c[0], Iota(2, c[0].rank()), c.dtype());
}

Array OnnxGemm(const Call& c) {
  const auto scaled = [&](const Array& x, std::string_view factor) {
    if (!x || c.Number(factor) == 1) return x;
    return Map({"linear_activation", c.Number(factor)}, x, Working(c.dtype()));
  };
  return MatMul(scaled(c.Flag("transA") ? Transposed(c[0]) : c[0], "alpha"),
                c.Flag("transB") ? Transposed(c[1]) : c[1], c.dtype(),
                scaled(c.Maybe("C"), "beta"));
}

// Gives the result, and the keys and values with those of the past.
Data OnnxAttention(const Call& c) {
  Require(c.Number("softcap") == 0 && !c.Has("nonpad_kv_seqlen") && c.results() < 4,
          "Seamline cannot compute its softcap, its nonpad_kv_seqlen or its scores");
  Require(c.Int("left_window_size", -1) < 0 && c.Int("right_window_size", -1) < 0,
          "Seamline cannot compute it with a window");
  const bool packed = c["Q"].rank() == 3;
  const auto heads = [&](std::string_view name, std::string_view count, std::string_view past) {
    Array x = c[name];
    if (packed) x = MoveAxis(Reshape(x, {x.dim(0), x.dim(1), c.Int(count), -1}), 2, 1);
    Require(x.rank() == 4, "needs inputs of rank 3 or 4");
    return c.Has(past) ? Concat({c[past], x}, 2) : x;
  };
  const Array query = heads("Q", "q_num_heads", "");
  const Array key = heads("K", "kv_num_heads", "past_key");
  const Array value = heads("V", "kv_num_heads", "past_value");
  const Array zero = Array::Full(DType::kFp32, {}, 0);
  const Array never = Array::Full(DType::kFp32, {}, -HUGE_VAL);
  Array mask = c.Maybe("attn_mask");
  if (mask.dtype == DType::kBool) mask = Select(mask, zero, never, DType::kFp32);
  if (c.Flag("is_causal")) {
    const int64_t past = c.Has("past_key") ? c["past_key"].dim(2) : 0;
    const Array all = Array::Full(DType::kBool, {query.dims[2], key.dims[2]}, 1);
    mask = Select(KeepBand(all, INT64_MAX, past), mask ? mask : zero, never, DType::kFp32);
  }
  // Several heads of the query share one of the key.
  const auto grouped = [&](const Array& x) {
    return Reshape(x, {x.dims[0], key.dims[1], -1, x.dims[2], x.dims[3]});
  };
  if (mask) mask = grouped(Expand(mask, Joined({Axes(query.dims).drop_back(), {key.dims[2]}})));
  const double scale = c.Number("scale", 1 / std::sqrt(static_cast<double>(query.dims[3])));
  Array out = Attention(grouped(query), grouped(key), grouped(value), mask, scale, c.dtype());
  // A query that may see no key gives zeros.
  if (mask) {
    const Array best = Reduce(Reduction::kMax, mask, {-1}, DType::kFp32);
    out = Select(Combine(Arithmetic::kEqual, best, never, DType::kBool), zero, out, c.dtype());
  }
  out = Reshape(out, Joined({Axes(query.dims).drop_back(), {value.dims[3]}}));
  return {packed ? Reshape(MoveAxis(out, 1, 2), c.dims()) : out, key, value};
}

Array OnnxRotaryEmbedding(const Call& c) {
  const bool packed = c[0].rank() == 3;
  // As [batch, step, head, width].
  const Array x = packed ? Reshape(c[0], {c[0].dim(0), c[0].dim(1), c.Int("num_heads"), -1})
                         : MoveAxis(c[0], 1, 2);
  const int64_t stated = c.Int("rotary_embedding_dim", 0);
  const int64_t half = (stated > 0 ? stated : x.dim(-1)) / 2;
  const auto part = [&](const Array& all, int64_t which) {
    return c.Flag("interleaved") ? Slice(all, -1, which, half, 2)
                                 : Slice(all, -1, which * half, half);
  };
  const auto times = [&](int64_t which, std::string_view cache) {
    const Array table = c.Has("position_ids") ? Gather(c[cache], c["position_ids"], 0) : c[cache];
    return Combine(Arithmetic::kMul, part(x, which), AddAxis(Slice(table, -1, 0, half), -2),
                   DType::kFp32);
  };
  const Array out = Clone(x, c.dtype());
  Copy(Combine(Arithmetic::kSub, times(0, "cos_cache"), times(1, "sin_cache"), c.dtype()),
       part(out, 0));
  Copy(Combine(Arithmetic::kAdd, times(0, "sin_cache"), times(1, "cos_cache"), c.dtype()),
       part(out, 1));
  return packed ? Reshape(out, c[0].dims) : MoveAxis(out, 2, 1);
}

Array OnnxBatchNorm(const Call& c) {
  Require(!c.Flag("training_mode"), "Seamline cannot compute it in training mode");
  const auto along = [&](const Array& x) { return x.rank() > 1 ? x : Along(x, 1, c[0].rank()); };
  const Array deviation = Map({"rsqrt", c.Number("epsilon")}, c["input_var"], DType::kFp64);
  return Rescale(c[0], along(c["input_mean"]),
                 along(Combine(Arithmetic::kMul, deviation, c["scale"], DType::kFp64)),
                 along(c["B"]), c.dtype());
}

// Before opset 21 the scale and bias are per group.
Array OnnxGroupNorm(const Call& c) {
  const Array x = c[0];
  const int64_t groups = c.Int("num_groups");
  const Array grouped = Reshape(x, {x.dim(0), groups, Must(DivideDim(x.dim(1), groups)), -1});
  const auto shaped = [&](const Array& vector) { return Reshape(vector, {groups, -1, 1}); };
  return Reshape(
      Normalise(grouped, {2, 3}, c.Number("epsilon"), shaped(c[1]), shaped(c[2]), c.dtype()),
      x.dims);
}

Data OnnxLayerNorm(const Call& c) {
  const Array x = c[0];
  const Dims axes = Iota(static_cast<int64_t>(x.axis(c.Int("axis"))), x.rank());
  const bool centre = c.name() == "LayerNormalization";
  const double epsilon = c.Number("epsilon");
  const Array out = Normalise(x, axes, epsilon, c[1], c.Maybe("B"), c.dtype(), centre);
  if (c.results() == 1) return {out};
  const Array mean = centre ? Reduce(Reduction::kMean, x, axes, DType::kFp32) : Array();
  const Array squares = Map({"square"}, Rescale(x, mean, {}, {}, DType::kFp32), DType::kFp32);
  const Array inverse =
      Map({"rsqrt", epsilon}, Reduce(Reduction::kMean, squares, axes, DType::kFp32), DType::kFp32);
  return centre ? Data{out, mean, inverse} : Data{out, inverse};
}

Array OnnxLpNorm(const Call& c) {
  const Array norm = Reduce(NormOf(c), c[0], {c.Int("axis")}, Working(c.dtype()));
  return Select(Map({"sign"}, norm, norm.dtype), Combine(Arithmetic::kDiv, c[0], norm, c.dtype()),
                norm, c.dtype());
}

Recurrence OnnxRecurrence(const Call& c, int64_t direction) {
  Require(!c.Flag("input_forget") && !c.Has("activation_alpha") && !c.Has("activation_beta"),
          "Seamline cannot compute its input_forget, activation_alpha or activation_beta");
  Recurrence layer = {.input_weight = Pick(c["W"], 0, direction),
                      .hidden_weight = Pick(c["R"], 0, direction),
                      .reset_after = c.Flag("linear_before_reset"),
                      .reverse = direction == 1 || c.Text("direction") == "reverse",
                      .lengths = c.Maybe("sequence_lens")};
  if (c.Has("B")) {
    const Array both = Reshape(Pick(c["B"], 0, direction), {2, -1});
    layer.input_bias = Pick(both, 0, 0);
    layer.hidden_bias = Pick(both, 0, 1);
  }
  if (c.Has("P")) layer.peephole = Pick(c["P"], 0, direction);
  if (c.Has("clip")) layer.gate_limit = c.Number("clip");
  std::vector<Function1*> functions = {&layer.candidate};
  if (c.name() == "GRU") {
    layer.cell = Cell::kGru;
    layer.order = {1, 0, 2};
    functions = {&layer.gate, &layer.candidate};
  } else if (c.name() == "LSTM") {
    layer.cell = Cell::kLstm;
    layer.order = {0, 2, 1, 3};
    functions = {&layer.gate, &layer.candidate, &layer.output};
  }
  const auto* names =
      std::get_if<std::vector<std::string>>(c.op().op().attributes.Find("activations"));
  size_t next = static_cast<size_t>(direction) * functions.size();
  for (Function1* function : functions) {
    if (names != nullptr && next < names->size()) *function = OnnxActivation((*names)[next++]);
  }
  return layer;
}

Data OnnxRecurrent(const Call& c) {
  const bool batch_first = c.Flag("layout");
  const auto swapped = [&](const Array& x) { return batch_first ? MoveAxis(x, 0, 1) : x; };
  std::vector<Array> parts[3];
  for (int64_t direction = 0; direction < (c.Text("direction") == "bidirectional" ? 2 : 1);
       ++direction) {
    const auto initial = [&](std::string_view name) {
      return c.Has(name) ? Pick(swapped(c[name]), 0, direction) : Array();
    };
    const Recurred out = Recur(OnnxRecurrence(c, direction), swapped(c["X"]), initial("initial_h"),
                               initial("initial_c"));
    parts[0].push_back(out.sequence);
    parts[1].push_back(out.hidden);
    parts[2].push_back(out.cell);
  }
  const Array sequence = Stack(parts[0], 1);
  return {batch_first ? MoveAxis(sequence, 2, 0) : sequence, swapped(Stack(parts[1], 0)),
          swapped(Stack(parts[2], 0))};
}

void AddOnnxNorms(Evaluators& t) {
  t.Add("BatchNormalization", OnnxBatchNorm);
  t.Add("InstanceNormalization", [](const Call& c) {
    const int64_t rank = c[0].rank();
    return Normalise(c[0], Iota(2, rank), c.Number("epsilon"), Along(c[1], 1, rank),
                     Along(c[2], 1, rank), c.dtype());
  });
  t.Add("GroupNormalization", OnnxGroupNorm);
  t.Add("LayerNormalization RMSNormalization SimplifiedLayerNormalization", OnnxLayerNorm);
  t.Add("LpNormalization", OnnxLpNorm);
  t.Add("MeanVarianceNormalization", [](const Call& c) {
    const auto axes = c.op().Ints("axes").value_or(std::vector<int64_t>{0, 2, 3});
    const Array centred =
        Rescale(c[0], Reduce(Reduction::kMean, c[0], axes, DType::kFp64), {}, {}, DType::kFp64);
    const Array variance =
        Reduce(Reduction::kMean, Map({"square"}, centred, DType::kFp64), axes, DType::kFp64);
    const Array deviation = Map({"linear_activation", 1, c.Number("epsilon", 1e-9)},
                                Map({"sqrt"}, variance, DType::kFp64), DType::kFp64);
    return Combine(Arithmetic::kDiv, centred, deviation, c.dtype());
  });
  t.Add("LRN", [](const Call& c) {
    return LocalResponse(c[0], c.Int("size"), (c.Int("size") - 1) / 2, c.Number("alpha"),
                         c.Number("beta"), c.Number("bias"), c.dtype());
  });
}

}  // namespace

Array OnnxConvolve(const Call& c, const Array& x, const Array& weight, const Array& bias,
                   DType dtype) {
  return Convolve(x, weight, bias, OnnxWindows(c, KernelOf(weight), x.dims, c.dims()),
                  c.Int("group"), c.dims(), dtype);
}

void AddOnnxLayers(Evaluators& t) {
  t.Add("Conv", [](const Call& c) { return OnnxConvolve(c, c[0], c[1], c.Maybe("B"), c.dtype()); });
  t.Add("com.microsoft.FusedConv", OnnxFusedConv);
  t.Add("ConvTranspose", [](const Call& c) {
    const Array weight = c[1];
    return ConvolveTransposed(c[0], weight, c.Maybe("B"),
                              OnnxWindows(c, KernelOf(weight), c.dims(), c[0].dims), c.Int("group"),
                              c.dims(), c.dtype());
  });
  t.Add("AveragePool MaxPool LpPool", OnnxPool);
  t.Add("GlobalAveragePool GlobalMaxPool GlobalLpPool", OnnxGlobalPool);
  t.Add("Gemm", OnnxGemm);
  t.Add("MatMul", [](const Call& c) { return MatMul(c[0], c[1], c.dtype()); });
  t.Add("Einsum",
        [](const Call& c) { return Einsum(c.Text("equation"), c.All("Inputs"), c.dtype()); });
  t.Add("Attention", OnnxAttention);
  t.Add("RotaryEmbedding", OnnxRotaryEmbedding);
  t.Add("RNN GRU LSTM", OnnxRecurrent);
  AddOnnxNorms(t);
}

}  // namespace seamline::eval
