// The layers that work on the last axes of their input: channels, height and width.
#include <array>
#include <cmath>
#include <optional>
#include <string>

#include "ir/ops/nn/shapes.h"

namespace seamline::nn {
namespace {

constexpr int64_t kSequence = -5;
constexpr int64_t kChannel = -3;
constexpr int64_t kHeight = -2;
constexpr int64_t kWidth = -1;

// The sizes of the last axes after a window has passed over each, behind `channels`.
Result<Type> Slide(const OpView& op, int64_t channels, llvm::ArrayRef<Window> windows) {
  const Type x = InputType(op);
  const bool transposed = op.Bool("isDeconvolution") == true;
  const std::vector<int64_t> stated = ListOf(op, "outputShape");
  Dims dims = {channels};
  for (size_t i = 0; i < windows.size(); ++i) {
    if (transposed && stated.size() == windows.size()) {
      dims.push_back(stated[i]);
      continue;
    }
    const int64_t size = DimAt(x, static_cast<int64_t>(i) - std::ssize(windows));
    SL_ASSIGN(dims.emplace_back(), transposed ? TransposedWindowedSize(size, windows[i])
                                              : WindowedSize(size, windows[i]));
  }
  return WithLastDims(x, dims);
}

std::array<Window, 2> Windows2d(const OpView& op) {
  const std::string padding = op.String("padding").value_or("valid");
  // With includeLastPixel, there is one amount for both ends of an axis.
  const bool symmetric = padding == "includeLastPixel";
  const auto window = [&](size_t axis) {
    return Window{.kernel = ItemOf(op, "kernelSize", axis),
                  .stride = ItemOf(op, "stride", axis, 1),
                  .dilation = ItemOf(op, "dilationFactor", axis, 1),
                  .before = ItemOf(op, "paddingAmounts", symmetric ? axis : 2 * axis),
                  .after = ItemOf(op, "paddingAmounts", symmetric ? axis : (2 * axis) + 1),
                  .same = padding == "same",
                  .ceil = symmetric};
  };
  return {window(0), window(1)};
}

std::array<Window, 3> Windows3d(const OpView& op) {
  const std::string padding = op.String("paddingType").value_or("custom");
  const auto window = [&](const std::string& axis, const char* before, const char* after) {
    const auto amount = [&](const char* side) {
      return padding == "custom" ? IntOf(op, std::string("customPadding") + side) : 0;
    };
    return Window{.kernel = IntOf(op, "kernel" + axis),
                  .stride = IntOf(op, "stride" + axis),
                  .dilation = op.Int("dilation" + axis).value_or(1),
                  .before = amount(before),
                  .after = amount(after),
                  .same = padding == "same"};
  };
  return {window("Depth", "Front", "Back"), window("Height", "Top", "Bottom"),
          window("Width", "Left", "Right")};
}

// Adds the edges that `name` lists to the height and width, or takes them away.
Result<Type> MoveEdges(const OpView& op, std::string_view name, bool outwards) {
  const Type x = InputType(op);
  Dims dims;
  for (const size_t axis : {0, 1}) {
    const int64_t edges = AddDims(ItemOf(op, name, 2 * axis), ItemOf(op, name, (2 * axis) + 1));
    if (edges < 0) return Fail("{} is out of range", name);
    SL_ASSIGN(dims.emplace_back(),
              PadDim(DimAt(x, axis == 0 ? kHeight : kWidth), outwards ? edges : -edges, 0));
  }
  return WithLastDims(x, dims);
}

// The output, then the last states, which have no sequence.
Types RecurrentTypes(const OpView& op, int64_t directions) {
  const Type x = InputType(op);
  const int64_t size = SizeOf(op, "outputVectorSize");
  const int64_t steps = op.Bool("sequenceOutput") == true ? DimAt(x, 0) : 1;
  return {Blob({steps, DimAt(x, 1), MultiplyDims(size, directions), 1, 1}),
          Blob({1, DimAt(x, 1), size, 1, 1})};
}

}  // namespace

Result<Type> Convolution(const OpView& op) {
  return Slide(op, SizeOf(op, "outputChannels"), Windows2d(op));
}

Result<Type> Convolution3d(const OpView& op) {
  return Slide(op, SizeOf(op, "outputChannels"), Windows3d(op));
}

Result<Type> Pooling(const OpView& op) {
  if (op.Bool("globalPooling") == true) return WithLastDims(InputType(op), {1, 1});
  return Slide(op, DimAt(InputType(op), kChannel), Windows2d(op));
}

Result<Type> Pooling3d(const OpView& op) {
  return Slide(op, DimAt(InputType(op), kChannel - 1), Windows3d(op));
}

Result<Type> GlobalPooling3d(const OpView& op) { return WithLastDims(InputType(op), {1, 1, 1}); }

Result<Type> Channels(const OpView& op) {
  const Type x = InputType(op);
  const int64_t channels = SizeOf(op, "outputChannels");
  return x.rank() < 4 ? WithLastDims(x, {channels}) : WithLastDims(x, {channels, 1, 1});
}

Result<Type> Dot(const OpView& op) { return WithLastDims(InputType(op), {1, 1, 1}); }

Result<Type> LoadConstant(const OpView& op) {
  return WithLastDims(Blob({1, 1, 1, 1, 1}), ListOf(op, "shape"));
}

Result<Type> Reduce(const OpView& op) {
  std::vector<int64_t> axes;
  for (const char axis : op.String("axis").value_or("")) {
    axes.push_back(axis == 'c' ? kChannel : axis == 'h' ? kHeight : kWidth);
  }
  return ReduceType(InputType(op), axes, /*keep_dims=*/true);
}

// The target is channels, height and width, with the sequence before them if it has four sizes.
Result<Type> Reshape(const OpView& op) {
  Type x = InputType(op);
  const std::vector<int64_t> target = ListOf(op, "targetShape");
  if (!x.ranked) return x;
  if (x.rank() < 3 || target.size() < 3 || target.size() > 4) {
    return Fail("cannot reshape {} to {} sizes", x.ToString(), target.size());
  }
  PartialInts shape;
  for (const int64_t dim : llvm::ArrayRef<int64_t>(x.dims).drop_back(3)) {
    shape.push_back(dim >= 0 ? std::optional(dim) : std::nullopt);
  }
  shape.append(target.end() - 3, target.end());
  if (target.size() == 4 && x.rank() == 5) shape.front() = target.front();
  return ReshapeType(x, shape, /*zero_copies=*/false);
}

Result<Type> Flatten(const OpView& op) {
  const Type x = InputType(op);
  return WithLastDims(x,
                      {Product({DimAt(x, kChannel), DimAt(x, kHeight), DimAt(x, kWidth)}), 1, 1});
}

// The four axes are the sequence, channels, height and width. The batch stays where it is.
Result<Type> Permute(const OpView& op) {
  const Type x = InputType(op);
  std::vector<int64_t> order = ListOf(op, "axis");
  if (x.rank() == 5 && order.size() == 4) {
    for (int64_t& axis : order) axis += axis > 0 && axis < 4 ? 1 : 0;
    order.insert(order.begin() + 1, 1);
  }
  return TransposeType(x, order);
}

Result<Type> Reorganize(const OpView& op) {
  const Type x = InputType(op);
  const int64_t block = SizeOf(op, "blockSize");
  const int64_t area = MultiplyDims(block, block);
  if (op.String("mode") == "space_to_depth") {
    SL_ASSIGN(const int64_t height, DivideDim(DimAt(x, kHeight), block));
    SL_ASSIGN(const int64_t width, DivideDim(DimAt(x, kWidth), block));
    return WithLastDims(x, {MultiplyDims(DimAt(x, kChannel), area), height, width});
  }
  SL_ASSIGN(const int64_t channels, DivideDim(DimAt(x, kChannel), area));
  return WithLastDims(
      x, {channels, MultiplyDims(DimAt(x, kHeight), block), MultiplyDims(DimAt(x, kWidth), block)});
}

Result<Type> Concat(const OpView& op) {
  return ConcatType(InputTypes(op), op.Bool("sequenceConcat") == true ? kSequence : kChannel);
}

Result<Type> SplitChannels(const OpView& op) {
  const Type x = InputType(op);
  SL_ASSIGN(const int64_t channels, DivideDim(DimAt(x, kChannel), std::ssize(op.op().results)));
  return WithDim(x, kChannel, channels);
}

Result<Type> Crop(const OpView& op) {
  if (!op.Has("y")) return MoveEdges(op, "cropAmounts", /*outwards=*/false);
  const Type like = InputType(op, 1);
  return WithLastDims(InputType(op), {DimAt(like, kHeight), DimAt(like, kWidth)});
}

Result<Type> Slice(const OpView& op) {
  const Type x = InputType(op);
  const std::string name = op.String("axis").value_or("");
  const int64_t axis = name == "channel_axis" ? kChannel : name == "height_axis" ? kHeight : kWidth;
  SL_ASSIGN(const SliceRange range, SliceAxis(DimAt(x, axis), IntOf(op, "startIndex"),
                                              IntOf(op, "endIndex"), IntOf(op, "stride")));
  return WithDim(x, axis, range.count);
}

Result<Type> Padding(const OpView& op) {
  return MoveEdges(op, "paddingAmounts", /*outwards=*/true);
}

Result<Type> SequenceRepeat(const OpView& op) {
  const Type x = InputType(op);
  return WithDim(x, 0, MultiplyDims(DimAt(x, 0), SizeOf(op, "nRepetitions")));
}

Result<Type> Upsample(const OpView& op) {
  const Type x = InputType(op);
  const auto fractions = op.Doubles("fractionalScalingFactor").value_or(std::vector<double>());
  const auto scaled = [&](size_t axis) {
    const int64_t size = DimAt(x, axis == 0 ? kHeight : kWidth);
    if (fractions.size() != 2) return MultiplyDims(size, ItemOf(op, "scalingFactor", axis, 1));
    const double exact = static_cast<double>(size) * fractions[axis];
    return size >= 0 && exact >= 0 && exact < 0x1p62 ? static_cast<int64_t>(exact) : kUnknownDim;
  };
  return WithLastDims(x, {scaled(0), scaled(1)});
}

Result<Type> Resize(const OpView& op) {
  return WithLastDims(InputType(op), ListOf(op, "targetSize"));
}

// One crop for each box.
Result<Type> CropResize(const OpView& op) {
  SL_ASSIGN(const Type crop, Resize(op));
  return WithDim(crop, 0, DimAt(InputType(op, 1), 0));
}

Result<Types> Recurrent(const OpView& op) { return RecurrentTypes(op, 1); }
Result<Types> Bidirectional(const OpView& op) { return RecurrentTypes(op, 2); }

}  // namespace seamline::nn
