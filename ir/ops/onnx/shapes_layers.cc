#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "ir/ops/onnx/shapes.h"
#include "ir/support/strings.h"

namespace seamline::onnx {
namespace {

using Ints = std::vector<int64_t>;

Result<Ints> ListOf(const OpView& op, std::string_view name, size_t count, int64_t otherwise) {
  Ints list = op.Ints(name).value_or(Ints());
  if (list.empty()) return Ints(count, otherwise);
  if (list.size() != count) return Fail("'{}' has {} values, not {}", name, list.size(), count);
  return list;
}

// One per spatial axis of an input of that rank.
Result<std::vector<Window>> ReadWindows(const OpView& op, int rank) {
  if (rank < 3) return Fail("needs an input of rank 3 or more, not {}", rank);
  const auto count = static_cast<size_t>(rank - 2);
  SL_ASSIGN(const Ints kernel, ListOf(op, "kernel_shape", count, kUnknownDim));
  SL_ASSIGN(const Ints strides, ListOf(op, "strides", count, 1));
  SL_ASSIGN(const Ints dilations, ListOf(op, "dilations", count, 1));
  SL_ASSIGN(const Ints pads, ListOf(op, "pads", 2 * count, 0));
  const std::string padding = op.String("auto_pad").value_or("");
  std::vector<Window> windows;
  for (size_t i = 0; i < count; ++i) {
    const int64_t from_weight = DimAt(WeightType(op), static_cast<int64_t>(i) + 2);
    windows.push_back({.kernel = kernel[i] >= 0 ? kernel[i] : from_weight,
                       .stride = strides[i],
                       .dilation = dilations[i],
                       .before = padding == "VALID" ? 0 : pads[i],
                       .after = padding == "VALID" ? 0 : pads[count + i],
                       .same = padding.starts_with("SAME"),
                       .ceil = op.Int("ceil_mode") == 1});
  }
  return windows;
}

Result<Type> Slide(const OpView& op, DType dtype, int64_t channels) {
  const Type& x = TypeAt(op, 0);
  const int rank = x.ranked ? x.rank() : WeightType(op).rank();
  if (rank < 0) return Type::Unranked(dtype);
  SL_ASSIGN(const std::vector<Window> windows, ReadWindows(op, rank));
  Type result = Type::Tensor(dtype, {DimAt(x, 0), channels});
  for (const Window& window : windows) {
    SL_ASSIGN(const int64_t size, WindowedSize(DimAt(x, result.rank()), window));
    result.dims.push_back(size);
  }
  return result;
}

DType ProductDType(const OpView& op) {
  if (op.Has("y_zero_point")) return op.InputType("y_zero_point").dtype;
  return op.type().str().ends_with("Integer") ? DType::kInt32 : TypeAt(op, 0).dtype;
}

// A size times a float32 scale, rounded down.
int64_t Scaled(int64_t size, double scale) {
  const double scaled = std::floor(static_cast<double>(size) * scale);
  return size >= 0 && scaled >= 0 && scaled < 0x1p60 ? static_cast<int64_t>(scaled) : kUnknownDim;
}

// The sizes that Resize's `sizes` stand for, if it has to keep the aspect ratio.
void KeepAspectRatio(const OpView& op, const Dims& input, Dims& sizes) {
  const std::string policy = op.String("keep_aspect_ratio_policy").value_or("stretch");
  if (policy == "stretch" || sizes.empty()) return;
  std::vector<double> ratios;
  for (const auto& [from, to] : llvm::zip(input, sizes)) {
    if (from > 0 && to >= 0) ratios.push_back(static_cast<double>(to) / static_cast<double>(from));
  }
  if (ratios.size() != sizes.size()) return sizes.assign(sizes.size(), kUnknownDim);
  const double ratio = policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = Scaled(1, static_cast<double>(input[i]) * ratio + 0.5);
  }
}

// Reads one operand's letters into `sizes`.
Status SizeTerm(llvm::StringRef term, const Type& type, EinsumSizes& sizes) {
  const auto [head, tail] = term.split("...");
  const size_t named = head.size() + tail.size();
  if (term.contains("...") ? named > type.dims.size() : named != type.dims.size()) {
    return Fail("the term {} does not fit {}", Quote(term), type.ToString());
  }
  const llvm::ArrayRef<int64_t> dims = type.dims;
  const std::optional<Dims> batch =
      Broadcast(sizes.batch, dims.drop_front(head.size()).drop_back(tail.size()));
  if (!batch) return Fail("the batch sizes do not broadcast");
  sizes.batch = *batch;
  for (size_t i = 0; i < named; ++i) {
    const bool early = i < head.size();
    const int64_t size = dims[early ? i : dims.size() - named + i];
    int64_t& known = sizes.letters[static_cast<uint8_t>(early ? head[i] : tail[i - head.size()])];
    if (known == 1 || (known < 0 && size != 1)) known = size;
  }
  return {};
}

// Without an arrow, the result has the batch and then the letters that come once, in order.
std::string ImplicitResult(llvm::StringRef inputs) {
  std::string result = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (inputs.count(letter) == 1) result += letter;
  }
  return result;
}

}  // namespace

const Type& WeightType(const OpView& op) {
  return op.kind() == OpKind::kPool ? op.TypeOf({}) : TypeAt(op, op.Has("y_scale") ? 3 : 1);
}

Result<Types> InferConv(const OpView& op) {
  const Type& weight = WeightType(op);
  const int64_t channels = MultiplyDims(DimAt(weight, 1), op.Int("group").value_or(1));
  SL_TRY(SameDim(DimAt(TypeAt(op, 0), 1), channels, "the channels of the input and the weight"));
  return Single(Slide(op, ProductDType(op), DimAt(weight, 0)));
}

Result<Types> InferConvTranspose(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  if (!x.ranked) return Types{x};
  SL_ASSIGN(const std::vector<Window> windows, ReadWindows(op, x.rank()));
  SL_ASSIGN(const Ints extra, ListOf(op, "output_padding", windows.size(), 0));
  const Ints stated = op.Ints("output_shape").value_or(Ints());
  const int64_t channels = MultiplyDims(DimAt(WeightType(op), 1), op.Int("group").value_or(1));
  Type result = Type::Tensor(x.dtype, {x.dims[0], channels});
  for (size_t i = 0; i < windows.size(); ++i) {
    SL_ASSIGN(int64_t size, TransposedWindowedSize(x.dims[i + 2], windows[i]));
    if (!windows[i].same) size = AddDims(size, extra[i]);
    // Some writers list the batch and the channels too.
    if (stated.size() >= windows.size()) size = stated[stated.size() - windows.size() + i];
    result.dims.push_back(std::max(size, kUnknownDim));
  }
  return Types{result};
}

Result<Types> InferPool(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  if (op.Int("channels_last") == 1) return Types{UnknownSizes(x)};
  SL_ASSIGN(const Type result, Slide(op, x.dtype, DimAt(x, 1)));
  if (op.op().results.size() < 2) return Types{result};
  Type indices = result;
  indices.dtype = DType::kInt64;
  return Types{result, indices};
}

Result<Types> InferGlobalPool(const OpView& op) {
  Type result = TypeAt(op, 0);
  if (op.Int("channels_last") == 1) return Types{UnknownSizes(result)};
  for (size_t i = 2; i < result.dims.size(); ++i) result.dims[i] = 1;
  return Types{result};
}

Result<Types> InferRoiAlign(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const auto size = [&](std::string_view name) { return AddDims(op.Int(name).value_or(1), 0); };
  return Types{Type::Tensor(x.dtype, {DimAt(op.InputType("rois"), 0), DimAt(x, 1),
                                      size("output_height"), size("output_width")})};
}

Result<Types> InferGemm(const OpView& op) {
  // The first operand is a matrix until opset 29.
  const auto matrix = [](const Type& type, bool is_one) {
    return type.ranked || !is_one ? type : Type::Tensor(type.dtype, {kUnknownDim, kUnknownDim});
  };
  return Single(MatmulType(matrix(TypeAt(op, 0), op.Int("opset") < 29), matrix(TypeAt(op, 1), true),
                           op.Bool("transA") == true, op.Bool("transB") == true));
}

Result<Types> InferMatMul(const OpView& op) {
  SL_ASSIGN(Type result, MatmulType(TypeAt(op, 0), WeightType(op)));
  result.dtype = ProductDType(op);
  return Types{result};
}

Result<Types> InferMatMulNBits(const OpView& op) {
  return Single(WithDim(TypeAt(op, 0), -1, op.Int("N").value_or(kUnknownDim)));
}

Result<EinsumSizes> SizeEinsum(const OpView& op) {
  std::string equation = op.String("equation").value_or("");
  std::erase(equation, ' ');
  const auto [left, right] = llvm::StringRef(equation).split("->");
  llvm::SmallVector<llvm::StringRef, 4> terms;
  left.split(terms, ',');
  const auto inputs = op.Inputs("Inputs");
  if (terms.size() != inputs.size()) return Fail("the equation does not fit the inputs");
  EinsumSizes sizes = {.result = Type::Unranked(TypeAt(op, 0).dtype)};
  for (const auto& [term, input] : llvm::zip(terms, inputs)) {
    if (!op.TypeOf(input).ranked) return sizes;
    SL_TRY(SizeTerm(term, op.TypeOf(input), sizes));
  }
  const std::string output = left.size() < equation.size() ? right.str() : ImplicitResult(left);
  sizes.result.ranked = true;
  for (size_t i = 0; i < output.size(); ++i) {
    if (i == output.find("...")) llvm::append_range(sizes.result.dims, sizes.batch);
    if (output[i] != '.')
      sizes.result.dims.push_back(sizes.letters[static_cast<uint8_t>(output[i])]);
  }
  return sizes;
}

Result<Types> InferEinsum(const OpView& op) {
  SL_ASSIGN(const EinsumSizes sizes, SizeEinsum(op));
  return Types{sizes.result};
}

Result<Types> InferAttention(const OpView& op) {
  const Type& query = op.InputType("Q");
  const Type& key = op.InputType("K");
  const Type& value = op.InputType("V");
  // At rank 3 the heads lie side by side in the last axis.
  const bool packed = query.rank() == 3;
  const int64_t heads = packed ? op.Int("q_num_heads").value_or(kUnknownDim) : DimAt(query, 1);
  const int64_t kv_heads = packed ? op.Int("kv_num_heads").value_or(kUnknownDim) : DimAt(key, 1);
  SL_ASSIGN(const int64_t key_size, DivideDim(DimAt(key, -1), packed ? kv_heads : 1));
  SL_ASSIGN(const int64_t value_size, DivideDim(DimAt(value, -1), packed ? kv_heads : 1));
  SL_ASSIGN(const Type result, WithDim(query, -1, MultiplyDims(value_size, packed ? heads : 1)));
  const int64_t past = op.Has("past_key") ? DimAt(op.InputType("past_key"), 2) : 0;
  const int64_t length = AddDims(past, DimAt(key, -2));
  const auto of = [&](DType dtype, int64_t a, int64_t b, int64_t c) {
    return Type::Tensor(dtype, {DimAt(query, 0), AddDims(a, 0), b, c});
  };
  return Types{result, of(key.dtype, kv_heads, length, key_size),
               of(value.dtype, kv_heads, length, value_size),
               of(query.dtype, heads, DimAt(query, -2), length)};
}

Result<Types> InferRecurrent(const OpView& op) {
  const Type& x = op.InputType("X");
  const int64_t hidden = AddDims(op.Int("hidden_size").value_or(DimAt(op.InputType("R"), 2)), 0);
  const int64_t directions = op.String("direction") == "bidirectional" ? 2 : 1;
  const int64_t first = DimAt(x, 0);
  const int64_t second = DimAt(x, 1);
  if (op.Int("layout") == 1) {
    const Type state = Type::Tensor(x.dtype, {first, directions, hidden});
    return Types{Type::Tensor(x.dtype, {first, second, directions, hidden}), state, state};
  }
  const Type state = Type::Tensor(x.dtype, {directions, second, hidden});
  return Types{Type::Tensor(x.dtype, {first, directions, second, hidden}), state, state};
}

Result<Types> InferBatchNorm(const OpView& op) {
  const Type& statistic = op.InputType("input_mean");
  return Types{TypeAt(op, 0), statistic, statistic};
}

Result<Types> InferLayerNorm(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  if (op.op().results.size() < 2) return Types{x};
  Type statistic = x;
  statistic.dtype = op.Int("stash_type") == 1 ? DType::kFp32 : DType::kUnknown;
  if (x.ranked) {
    SL_ASSIGN(const size_t axis, NormalizeAxis(op.Int("axis").value_or(-1), x.dims.size()));
    std::fill(statistic.dims.begin() + axis, statistic.dims.end(), 1);
  }
  return Types{x, statistic, statistic};
}

std::optional<Ints> ReducedAxes(const OpView& op) {
  const bool none = !op.Has("axes") || op.InputType("axes").elements() == 0;
  std::optional<Ints> axes = none ? Ints() : op.Ints("axes");
  if (axes && axes->empty() && op.Int("noop_with_empty_axes") != 1) {
    axes->resize(TypeAt(op, 0).dims.size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  return axes;
}

Result<Types> InferReduce(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const bool keep = op.Bool("keepdims") == true;
  if (!x.ranked && !keep && !op.Has("axes") && op.Int("noop_with_empty_axes") != 1) {
    return Types{Type::Scalar(x.dtype)};
  }
  if (const std::optional<Ints> axes = ReducedAxes(op)) return Single(ReduceType(x, *axes, keep));
  return Types{keep ? UnknownSizes(x) : Type::Unranked(x.dtype)};
}

Result<Types> InferArgReduce(const OpView& op) {
  SL_ASSIGN(Type result,
            ReduceType(TypeAt(op, 0), {op.Int("axis").value_or(0)}, op.Bool("keepdims") == true));
  result.dtype = DType::kInt64;
  return Types{result};
}

Result<Types> InferTopK(const OpView& op) {
  const int64_t k = op.Int(op.Has("K") ? "K" : "k").value_or(kUnknownDim);
  SL_ASSIGN(const Type values, WithDim(TypeAt(op, 0), op.Int("axis").value_or(-1), k));
  Type indices = values;
  indices.dtype = DType::kInt64;
  return Types{values, indices};
}

Result<Types> InferNonMaxSuppression(const OpView& /*op*/) {
  return Types{Type::Tensor(DType::kInt64, {kUnknownDim, 3})};
}

Result<Types> InferResize(const OpView& op) {
  Type result = TypeAt(op, 0);
  if (!result.ranked) return Types{result};
  Ints axes(result.dims.size());
  std::iota(axes.begin(), axes.end(), 0);
  axes = op.Ints("axes").value_or(axes);
  Dims input;
  for (const int64_t axis : axes) input.push_back(DimAt(result, axis));
  Dims sizes(axes.size(), kUnknownDim);
  const std::optional<PartialInts> stated = op.Partial("sizes");
  const std::optional<std::vector<double>> scales = op.Doubles("scales");
  if (stated && stated->size() == axes.size()) {
    for (size_t i = 0; i < axes.size(); ++i) sizes[i] = (*stated)[i].value_or(kUnknownDim);
    KeepAspectRatio(op, input, sizes);
  } else if (scales && scales->size() == axes.size()) {
    // In float32, as the runtime does: 10 * 0.7f is 7 there, and just under 7 in double.
    for (size_t i = 0; i < axes.size(); ++i) {
      const float size = static_cast<float>(input[i]) * static_cast<float>((*scales)[i]);
      sizes[i] = (*scales)[i] == 1 || input[i] < 0 ? input[i] : Scaled(1, size);
    }
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    SL_ASSIGN(result, WithDim(result, axes[i], sizes[i]));
  }
  return Types{result};
}

Result<Types> InferGridSample(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const Type& grid = op.InputType("grid");
  if (grid.rank() < 3) return Types{UnknownSizes(x)};
  Type result = Type::Tensor(x.dtype, {std::max(DimAt(x, 0), grid.dims[0]), DimAt(x, 1)});
  result.dims.append(grid.dims.begin() + 1, grid.dims.end() - 1);
  return Types{result};
}

Result<Types> InferStft(const OpView& op) {
  const Type& signal = TypeAt(op, 0);
  const int64_t length = op.Int("frame_length").value_or(DimAt(op.InputType("window"), 0));
  int64_t frames = kUnknownDim;
  if (const std::optional<int64_t> step = op.Int("frame_step")) {
    SL_ASSIGN(frames, WindowedSize(DimAt(signal, 1), {.kernel = length, .stride = *step}));
  }
  const int64_t bins = length < 0 ? kUnknownDim : op.Int("onesided") == 1 ? length / 2 + 1 : length;
  return Types{Type::Tensor(signal.dtype, {DimAt(signal, 0), frames, bins, 2})};
}

Result<Types> InferTreeRegressor(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const DType dtype = op.type().str().ends_with("Regressor") ? DType::kFp32 : x.dtype;
  const int64_t rows = x.rank() == 2 ? x.dims[0] : kUnknownDim;
  return Types{Type::Tensor(dtype, {rows, AddDims(op.Int("n_targets").value_or(kUnknownDim), 0)})};
}

}  // namespace seamline::onnx
