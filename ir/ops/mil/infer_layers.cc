// Convolutions, pools, products, recurrent layers and resizing.
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "ir/ops/mil/infer.h"

namespace seamline::mil {
namespace {

Status CheckSpatial(const Type& x) {
  if (x.rank() < 3) return Fail("needs an input of rank 3 or more, not {}", x.ToString());
  return {};
}

// One per spatial axis; none if a parameter is computed at run time.
Result<std::vector<Window>> Windows(const OpView& op, llvm::ArrayRef<int64_t> kernel) {
  const size_t count = op.InputType("x").dims.size() - 2;
  const auto pad_type = op.String("pad_type");
  const auto strides = op.Ints("strides");
  const auto dilations =
      op.Has("dilations") ? op.Ints("dilations") : std::vector<int64_t>(count, 1);
  const auto pad = pad_type == "custom" ? op.Ints("pad") : std::vector<int64_t>(2 * count, 0);
  std::vector<Window> windows;
  if (!pad_type || !strides || !dilations || !pad) return windows;
  if (kernel.size() != count || strides->size() != count || dilations->size() != count ||
      pad->size() != 2 * count) {
    return Fail("its kernel, strides, dilations and padding must each cover {} axes", count);
  }
  const bool same = pad_type == "same" || pad_type == "same_lower";
  if (!same && pad_type != "valid" && pad_type != "custom") {
    return Fail("'{}' is not a pad_type", *pad_type);
  }
  for (size_t i = 0; i < count; ++i) {
    windows.push_back(
        {kernel[i], (*strides)[i], (*dilations)[i], (*pad)[2 * i], (*pad)[2 * i + 1], same});
  }
  return windows;
}

template <typename Size>
Result<Types> Slide(const OpView& op, int64_t channels, llvm::ArrayRef<int64_t> kernel, Size size) {
  const Type& x = op.InputType("x");
  SL_ASSIGN(const std::vector<Window> windows, Windows(op, kernel));
  Type result = UnknownSizes(x);
  result.dims[0] = x.dims[0];
  result.dims[1] = channels;
  for (size_t i = 0; i < windows.size(); ++i) {
    SL_ASSIGN(result.dims[i + 2], size(x.dims[i + 2], windows[i]));
  }
  return Types{result};
}

Dims KernelOf(const OpView& op) {
  const Type& weight = op.InputType("weight");
  if (weight.rank() < 2) return Dims(op.InputType("x").dims.size() - 2, kUnknownDim);
  return Dims(weight.dims.begin() + 2, weight.dims.end());
}

// Unlike PyTorch, Core ML keeps a last window that starts past the input if there is no padding,
// and takes half of all the padding to come first.
Result<int64_t> CeilPooledSize(int64_t size, const Window& window) {
  if (window.same) return WindowedSize(size, window);
  const int64_t padding = AddDims(window.before, window.after);
  if (padding < 0 || window.stride < 1) return kUnknownDim;
  SL_ASSIGN(const int64_t count,
            WindowedSize(size, {window.kernel, window.stride, 1, padding, window.stride - 1}));
  if (count < 0 || padding == 0) return count;
  return (count - 1) * window.stride >= size + (padding + 1) / 2 ? count - 1 : count;
}

Result<Types> WithImageSize(const Type& x, int64_t height, int64_t width) {
  SL_ASSIGN(const Type partly, WithDim(x, -2, height));
  return Single(WithDim(partly, -1, width));
}

// In single precision, as the converter that chose the scale computed it.
int64_t Scaled(int64_t size, std::optional<double> scale) {
  if (size < 0 || !scale || !(*scale >= 0 && *scale < 0x1p30)) return kUnknownDim;
  const float scaled = std::floor(static_cast<float>(*scale) * static_cast<float>(size));
  return scaled < 0x1p60F ? static_cast<int64_t>(scaled) : kUnknownDim;
}

}  // namespace

Result<Types> InferConv(const OpView& op) {
  const Type& x = op.InputType("x");
  const Type& weight = op.InputType("weight");
  if (!x.ranked) return Types{x};
  SL_TRY(CheckSpatial(x));
  SL_TRY(SameDim(x.dims[1], MultiplyDims(DimAt(weight, 1), SizeParam(op, "groups")),
                 "the channels of its input and its weight"));
  return Slide(op, DimAt(weight, 0), KernelOf(op), WindowedSize);
}

Result<Types> InferConvTranspose(const OpView& op) {
  const Type& x = op.InputType("x");
  const Type& weight = op.InputType("weight");
  if (op.Has("output_shape")) return Single(ShapedType(x.dtype, op.Partial("output_shape")));
  if (!x.ranked) return Types{x};
  SL_TRY(CheckSpatial(x));
  SL_TRY(SameDim(x.dims[1], DimAt(weight, 0), "the channels of its input and its weight"));
  return Slide(op, MultiplyDims(DimAt(weight, 1), SizeParam(op, "groups")), KernelOf(op),
               TransposedWindowedSize);
}

Result<Types> InferPool(const OpView& op) {
  const Type& x = op.InputType("x");
  if (!x.ranked) return Types{x};
  SL_TRY(CheckSpatial(x));
  const auto kernel =
      op.Ints("kernel_sizes").value_or(std::vector<int64_t>(x.dims.size() - 2, kUnknownDim));
  return Slide(op, x.dims[1], kernel, op.Bool("ceil_mode") == true ? CeilPooledSize : WindowedSize);
}

Result<Types> InferLinear(const OpView& op) {
  const Type& x = op.InputType("x");
  const Type& weight = op.InputType("weight");
  SL_TRY(SameDim(DimAt(x, -1), DimAt(weight, 1), "the inner sizes"));
  return Single(WithDim(x, -1, DimAt(weight, 0)));
}

Result<Types> InferMatmul(const OpView& op) {
  Type x = op.InputType("x");
  const Type& y = op.InputType("y");
  // Weights may be of another precision, which the result does not take.
  if (op.Input("y").valid() && op.Input("x").valid() && IsWeight(op.module(), op.Input("x")) &&
      !IsWeight(op.module(), op.Input("y"))) {
    x.dtype = y.dtype;
  }
  const std::optional<bool> transpose_x = op.Bool("transpose_x");
  const std::optional<bool> transpose_y = op.Bool("transpose_y");
  if (!transpose_x || !transpose_y) return Types{Type::Unranked(x.dtype)};
  return Single(MatmulType(x, y, *transpose_x, *transpose_y));
}

// Whatever its letters, the equation is nchw,nwhu->nchu, with or without n.
Result<Types> InferEinsum(const OpView& op) {
  const auto values = op.Inputs("values");
  if (values.size() != 2) return Fail("needs two values, not {}", values.size());
  const Type& a = op.TypeOf(values[0]);
  const Type& b = op.TypeOf(values[1]);
  if (!a.ranked || !b.ranked) return Types{Type::Unranked(a.dtype)};
  if (a.rank() < 3 || a.rank() != b.rank()) return Fail("needs two values of rank 3 or of rank 4");
  SL_TRY(SameDim(DimAt(a, -1), DimAt(b, -3), "the inner sizes"));
  SL_ASSIGN(const Type left, WithDim(a, -1, 1));
  SL_ASSIGN(const Type right, WithDim(b, -3, 1));
  return Single(BroadcastType(a.dtype, left, right));
}

Result<Types> InferAttention(const OpView& op) {
  const Type& query = op.InputType("query");
  const Type& key = op.InputType("key");
  const Type& value = op.InputType("value");
  SL_TRY(SameDim(DimAt(query, -1), DimAt(key, -1), "the widths of its query and key"));
  SL_TRY(SameDim(DimAt(key, -2), DimAt(value, -2), "the lengths of its key and value"));
  return Single(WithDim(query, -1, DimAt(value, -1)));
}

Result<Types> InferRecurrent(const OpView& op) {
  const Type& x = op.InputType("x");
  SL_TRY(SameDim(DimAt(x, -1), DimAt(op.InputType("weight_ih"), 1), "the inner sizes"));
  const int64_t directions = op.String("direction") == "bidirectional" ? 2 : 1;
  const int64_t width = MultiplyDims(DimAt(op.InputType("weight_hh"), 1), directions);
  const int64_t steps = op.Bool("output_sequence") == false ? 1 : DimAt(x, 0);
  const Type state = Type::Tensor(x.dtype, {DimAt(x, 1), width});
  Types types = {Type::Tensor(x.dtype, {steps, DimAt(x, 1), width}), state};
  if (op.type() == "mil.lstm") types.push_back(state);
  return types;
}

Result<Types> InferUpsample(const OpView& op) {
  const Type& x = op.InputType("x");
  return WithImageSize(x, Scaled(DimAt(x, -2), op.Double("scale_factor_height")),
                       Scaled(DimAt(x, -1), op.Double("scale_factor_width")));
}

Result<Types> InferResizeTo(const OpView& op) {
  return WithImageSize(op.InputType("x"), SizeParam(op, "target_size_height"),
                       SizeParam(op, "target_size_width"));
}

// The last `resized_dims` axes take the last sizes in `shape`, where 0 leaves an axis as it is.
Result<Types> InferResize(const OpView& op) {
  Type result = op.InputType("x");
  const std::optional<PartialInts> shape = op.Partial("shape");
  const int64_t resized = SizeParam(op, "resized_dims");
  if (!result.ranked || !shape || resized < 0) return Types{UnknownSizes(result)};
  const auto count = static_cast<size_t>(resized);
  if (count > result.dims.size() || count > shape->size()) {
    return Fail("cannot resize {} axes of {}", count, result.ToString());
  }
  SL_ASSIGN(const Type sizes, ShapedType(result.dtype, shape));
  for (size_t back = 1; back <= count; ++back) {
    const int64_t size = sizes.dims[sizes.dims.size() - back];
    if (size != 0) result.dims[result.dims.size() - back] = size;
  }
  return Types{result};
}

// Before iOS 17 the boxes are called `roi`, and the result has a batch axis too.
Result<Types> InferCropResize(const OpView& op) {
  const Type& x = op.InputType("x");
  Dims dims = {DimAt(op.InputType("boxes"), 0)};
  if (op.Has("roi")) dims = {DimAt(op.InputType("roi"), 0), DimAt(x, 0)};
  dims.append({DimAt(x, 1), SizeParam(op, "target_height"), SizeParam(op, "target_width")});
  return Types{Type::Tensor(x.dtype, dims)};
}

Result<Types> InferAffine(const OpView& op) {
  return WithImageSize(op.InputType("x"), SizeParam(op, "output_height"),
                       SizeParam(op, "output_width"));
}

Result<Types> InferResample(const OpView& op) {
  const Type& grid = op.InputType("coordinates");
  return WithImageSize(op.InputType("x"), DimAt(grid, 1), DimAt(grid, 2));
}

}  // namespace seamline::mil
