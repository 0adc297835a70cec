// The layers that take inputs of any rank.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "ir/ops/nn/shapes.h"

namespace seamline::nn {
namespace {

Type Unranked() { return Type::Unranked(DType::kFp32); }

// `x` with a new axis of that size.
Result<Type> WithNewAxis(const Type& x, int64_t axis, int64_t size) {
  SL_ASSIGN(const Type expanded, ExpandDimsType(x, {axis}));
  return WithDim(expanded, axis, size);
}

}  // namespace

Result<Type> Same(const OpView& op) { return InputType(op); }
Result<Type> LikeLast(const OpView& op) { return InputType(op, 1); }

Result<Type> Broadcasts(const OpView& op) {
  Type all = InputType(op);
  for (const Type& input : InputTypes(op)) {
    SL_ASSIGN(all, BroadcastType(DType::kFp32, all, input));
  }
  return all;
}

Result<Type> BroadcastTo(const OpView& op) {
  return BroadcastType(DType::kFp32, InputType(op), Blob(ListOf(op, "targetShape")));
}

Result<Type> Static(const OpView& op) {
  return Blob(ListOf(op, op.Has("targetShape") ? "targetShape" : "outputShape"));
}

// The last input holds the shape, which is computed when the model runs. Its length is the rank.
Result<Type> Dynamic(const OpView& op) {
  const int64_t rank = InputType(op, op.Has("y") ? 1 : 0).elements().value_or(0);
  if (rank < 1 || rank > kMaxRank) return Unranked();
  return Blob(Dims(static_cast<size_t>(rank), kUnknownDim));
}

Result<Type> LoadConstantNd(const OpView& op) { return Blob(ListOf(op, "shape")); }

Result<Type> Matmul(const OpView& op) {
  if (!op.Has("y")) return WithLastDims(InputType(op), {SizeOf(op, "weightMatrixSecondDimension")});
  return MatmulType(InputType(op), InputType(op, 1), op.Bool("transposeA") == true,
                    op.Bool("transposeB") == true);
}

Result<Type> EmbeddingNd(const OpView& op) {
  return WithLastDims(InputType(op), {SizeOf(op, "embeddingSize")});
}

Result<Type> ReduceNd(const OpView& op) {
  const Type x = InputType(op);
  std::vector<int64_t> axes = ListOf(op, "axes");
  if (op.Bool("reduceAll") == true || axes.empty()) {
    axes.resize(x.dims.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  return ReduceType(x, axes, op.Bool("keepDims") == true);
}

Result<Type> ArgReduce(const OpView& op) {
  return ReduceType(InputType(op), {IntOf(op, "axis")}, op.Bool("removeDim") != true);
}

Result<Type> TopK(const OpView& op) {
  return WithDim(InputType(op), IntOf(op, "axis"), op.Has("y") ? kUnknownDim : SizeOf(op, "K"));
}

Result<Type> NonZero(const OpView& op) { return Blob({kUnknownDim, InputType(op).rank()}); }

Result<Type> FlattenTo2d(const OpView& op) { return FlattenType(InputType(op), IntOf(op, "axis")); }

Result<Type> Squeeze(const OpView& op) {
  if (op.Bool("squeezeAll") == true) return SqueezeType(InputType(op), std::nullopt);
  const std::vector<int64_t> axes = ListOf(op, "axes");
  return SqueezeType(InputType(op), llvm::ArrayRef<int64_t>(axes));
}

Result<Type> ExpandDims(const OpView& op) {
  return ExpandDimsType(InputType(op), ListOf(op, "axes"));
}

Result<Type> ReshapeNd(const OpView& op) {
  const std::vector<int64_t> target = ListOf(op, "targetShape");
  return ReshapeType(InputType(op), PartialInts(target.begin(), target.end()),
                     /*zero_copies=*/op.type() == "nn.rankPreservingReshape");
}

Result<Type> Transpose(const OpView& op) {
  return TransposeType(InputType(op), ListOf(op, "axes"));
}
Result<Type> ConcatNd(const OpView& op) { return ConcatType(InputTypes(op), IntOf(op, "axis")); }
Result<Type> Stack(const OpView& op) { return StackType(InputTypes(op), IntOf(op, "axis")); }

Result<Type> SliceNd(const OpView& op) {
  Type x = InputType(op);
  if (!x.ranked) return x;
  const bool computed = op.Has("y");
  Dims dims;
  for (size_t i = 0; i < x.dims.size(); ++i) {
    if (ItemOf(op, "squeezeMasks", i) != 0) continue;
    const auto bound = [&](std::string_view masks, std::string_view ids) {
      return ItemOf(op, masks, i) != 0 ? std::nullopt : std::optional(ItemOf(op, ids, i));
    };
    SL_ASSIGN(const SliceRange range,
              SliceAxis(x.dims[i], bound("beginMasks", "beginIds"), bound("endMasks", "endIds"),
                        ItemOf(op, "strides", i, 1)));
    dims.push_back(computed ? kUnknownDim : range.count);
  }
  // Computed masks may drop axes too.
  return InputTypes(op).size() > 6 ? Unranked() : Blob(dims);
}

Result<Type> SlidingWindows(const OpView& op) {
  Type x = InputType(op);
  if (!x.ranked) return x;
  SL_ASSIGN(const size_t axis, NormalizeAxis(IntOf(op, "axis"), x.dims.size()));
  const Window window = {.kernel = IntOf(op, "windowSize"), .stride = IntOf(op, "step")};
  Dims dims = x.dims;
  SL_ASSIGN(dims[axis], WindowedSize(x.dims[axis], window));
  dims.insert(dims.begin() + axis + 1, window.kernel);
  return Blob(dims);
}

Result<Type> SliceBySize(const OpView& op) {
  return WithDim(InputType(op), IntOf(op, "axis"), SizeOf(op, "size"));
}

Result<Type> ConstantPad(const OpView& op) {
  Type x = InputType(op);
  if (op.Has("y")) return UnknownSizes(x);
  for (size_t i = 0; i < x.dims.size(); ++i) {
    const int64_t amount =
        AddDims(ItemOf(op, "padAmounts", 2 * i), ItemOf(op, "padAmounts", (2 * i) + 1));
    const bool to_size = op.Bool("padToGivenOutputSizeMode") == true && x.dims[i] >= 0;
    x.dims[i] = to_size ? std::max(x.dims[i], amount) : AddDims(x.dims[i], amount);
  }
  return x;
}

Result<Type> Tile(const OpView& op) {
  const Type x = InputType(op);
  if (op.Has("y")) return UnknownSizes(x);
  const std::vector<int64_t> given = ListOf(op, "reps");
  PartialInts repeats(x.dims.size() - std::min(x.dims.size(), given.size()), 1);
  repeats.append(given.begin(), given.end());
  return TileType(x, repeats);
}

Result<Type> Gather(const OpView& op) {
  return GatherType(InputType(op), InputType(op, 1), IntOf(op, "axis"));
}

Result<Type> GatherNd(const OpView& op) { return GatherNdType(InputType(op), InputType(op, 1)); }

Result<Type> OneHot(const OpView& op) {
  return WithNewAxis(InputType(op), IntOf(op, "axis"),
                     op.Has("y") ? kUnknownDim : SizeOf(op, "oneHotVectorSize"));
}

Result<Type> GetShape(const OpView& op) { return Blob({InputType(op).rank()}); }

Result<Type> Range(const OpView& op) {
  if (op.Has("x")) return Blob({kUnknownDim});
  SL_ASSIGN(const int64_t count,
            RangeCount(op.Double("startValue"), op.Double("endValue"), op.Double("stepSizeValue")));
  return Blob({count});
}

Result<Type> Categorical(const OpView& op) {
  return WithLastDims(InputType(op), {SizeOf(op, "numSamples")});
}

Result<Types> SplitNd(const OpView& op) {
  const Type x = InputType(op);
  const int64_t axis = IntOf(op, "axis");
  std::vector<int64_t> sizes = ListOf(op, "splitSizes");
  if (sizes.empty()) {
    SL_ASSIGN(sizes.emplace_back(), DivideDim(DimAt(x, axis), std::ssize(op.op().results)));
  }
  Types types;
  for (const int64_t size : sizes) {
    SL_ASSIGN(types.emplace_back(), WithDim(x, axis, std::max(size, kUnknownDim)));
  }
  return types;
}

// Boxes, scores, indices and a count, for each item of the batch.
Result<Types> Suppression(const OpView& op) {
  const Type scores = InputType(op, 1);
  const int64_t batch = DimAt(scores, 0);
  const int64_t boxes = InputTypes(op).size() > 4 ? kUnknownDim : SizeOf(op, "maxBoxes");
  return Types{Blob({batch, boxes, 4}), Blob({batch, boxes, DimAt(scores, 2)}),
               Blob({batch, boxes}), Blob({batch})};
}

// What holds whichever block runs.
Result<Types> Branch(const OpView& op) {
  Types types;
  for (const BlockId block : op.op().blocks) {
    const std::vector<ValueId>& results = op.module()[block].results;
    for (size_t i = 0; i < results.size(); ++i) {
      const Type& type = op.TypeOf(results[i]);
      if (i == types.size()) types.push_back(type);
      // A block that does not set the blob returns a placeholder.
      if (type.kind == TypeKind::kOpaque) continue;
      types[i] = types[i].kind == TypeKind::kOpaque ? type : Common(types[i], type);
      types[i].dtype = DType::kFp32;
    }
  }
  return types;
}

}  // namespace seamline::nn
