#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "ir/ops/onnx/onnx_ops.h"
#include "ir/ops/onnx/shapes.h"

namespace seamline::onnx {
namespace {

using Ints = std::vector<int64_t>;

// The operand's values, or 0 to count - 1 if it is absent; null if it is computed at run time.
std::optional<Ints> AxesOrFirst(const OpView& op, size_t count) {
  if (op.Has("axes")) return op.Ints("axes");
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Type OfRank(DType dtype, int64_t rank) {
  if (rank < 0 || rank > OpView::kMaxParamElements) return Type::Unranked(dtype);
  return Type::Tensor(dtype, Dims(static_cast<size_t>(rank), kUnknownDim));
}

Result<int64_t> BlockSize(const OpView& op) {
  const int64_t size = op.Int("blocksize").value_or(0);
  if (size < 1) return Fail("the block size must be positive");
  return size;
}

}  // namespace

Result<Types> InferReshape(const OpView& op) {
  return Single(ReshapeType(TypeAt(op, 0), op.Partial("shape"), op.Int("allowzero") != 1));
}

Result<Types> InferFlatten(const OpView& op) {
  return Single(FlattenType(TypeAt(op, 0), op.Int("axis").value_or(1)));
}

Result<Types> InferSqueeze(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const std::optional<Ints> axes = op.Ints("axes");
  if (!op.Has("axes")) return Single(SqueezeType(x, std::nullopt));
  if (!axes) return Types{Type::Unranked(x.dtype)};
  // The specification keeps every axis when the list is empty, and ONNX Runtime does not.
  if (axes->empty() && SqueezeType(x, std::nullopt)->dims != x.dims) {
    return Types{Type::Unranked(x.dtype)};
  }
  return Single(SqueezeType(x, llvm::ArrayRef<int64_t>(*axes)));
}

Result<Types> InferUnsqueeze(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  if (const std::optional<Ints> axes = op.Ints("axes")) return Single(ExpandDimsType(x, *axes));
  return Types{OfRank(x.dtype, AddDims(x.rank(), op.InputType("axes").elements().value_or(-1)))};
}

Result<Types> InferTranspose(const OpView& op) {
  Type x = TypeAt(op, 0);
  if (const std::optional<Ints> perm = op.Ints("perm")) return Single(TransposeType(x, *perm));
  std::reverse(x.dims.begin(), x.dims.end());
  return Types{x};
}

Result<Types> InferDepthToSpace(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  SL_ASSIGN(const int64_t block, BlockSize(op));
  SL_ASSIGN(const int64_t channels, DivideDim(DimAt(x, 1), MultiplyDims(block, block)));
  return Types{Type::Tensor(x.dtype, {DimAt(x, 0), channels, MultiplyDims(DimAt(x, 2), block),
                                      MultiplyDims(DimAt(x, 3), block)})};
}

Result<Types> InferSpaceToDepth(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  SL_ASSIGN(const int64_t block, BlockSize(op));
  SL_ASSIGN(const int64_t height, DivideDim(DimAt(x, 2), block));
  SL_ASSIGN(const int64_t width, DivideDim(DimAt(x, 3), block));
  return Types{
      Type::Tensor(x.dtype, {DimAt(x, 0), Product({DimAt(x, 1), block, block}), height, width})};
}

Result<std::vector<SliceRange>> SliceRanges(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const std::optional<PartialInts> starts = op.Partial("starts");
  const std::optional<PartialInts> ends = op.Partial("ends");
  const std::optional<Ints> axes = AxesOrFirst(op, starts ? starts->size() : 0);
  if (!starts || !ends || !axes) return std::vector<SliceRange>(x.dims.size());
  const std::optional<PartialInts> steps =
      op.Has("steps") ? op.Partial("steps") : PartialInts(axes->size(), 1);
  if (!steps) return std::vector<SliceRange>(x.dims.size());
  if (starts->size() != axes->size() || ends->size() != axes->size() ||
      steps->size() != axes->size()) {
    return Fail("'starts', 'ends', 'axes' and 'steps' differ in length");
  }
  std::vector<SliceRange> ranges;
  for (const int64_t size : x.dims) ranges.push_back({.count = size});
  for (size_t i = 0; i < axes->size(); ++i) {
    SL_ASSIGN(const size_t axis, NormalizeAxis((*axes)[i], x.dims.size()));
    ranges[axis] = {};
    if (!(*starts)[i] || !(*ends)[i] || !(*steps)[i]) continue;
    // Unlike in Python, a backward slice that starts before the first element starts at it.
    const int64_t start = std::max(*(*starts)[i], -std::max<int64_t>(x.dims[axis], 0));
    SL_ASSIGN(ranges[axis], SliceAxis(x.dims[axis], start, (*ends)[i], *(*steps)[i]));
  }
  return ranges;
}

Result<Types> InferSlice(const OpView& op) {
  Type result = TypeAt(op, 0);
  if (!result.ranked) return Types{result};
  SL_ASSIGN(const std::vector<SliceRange> ranges, SliceRanges(op));
  for (size_t i = 0; i < ranges.size(); ++i) result.dims[i] = ranges[i].count;
  return Types{result};
}

Result<Types> InferSplit(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  const int64_t axis = op.Int("axis").value_or(0);
  const size_t count = op.op().results.size();
  PartialInts sizes(count);
  if (op.Has("split")) {
    sizes = op.Partial("split").value_or(sizes);
  } else if (int64_t left = DimAt(x, axis); left >= 0 && count > 0) {
    const int64_t parts = std::max(op.Int("num_outputs").value_or(0), static_cast<int64_t>(count));
    const int64_t chunk = left / parts + (left % parts != 0 ? 1 : 0);
    for (std::optional<int64_t>& size : sizes) {
      size = std::min(chunk, left);
      left -= *size;
    }
  }
  Types results;
  for (const std::optional<int64_t> size : sizes) {
    SL_ASSIGN(results.emplace_back(), WithDim(x, axis, size.value_or(kUnknownDim)));
  }
  return results;
}

Result<Types> InferConcat(const OpView& op) {
  Types parts;
  for (const Operand& operand : op.op().operands) parts.push_back(op.TypeOf(operand.value));
  // ONNX Runtime skips an empty tensor, whatever its other sizes.
  const Result<Type> joined = ConcatType(parts, op.Int("axis").value_or(1));
  if (joined.ok()) return Types{*joined};
  llvm::erase_if(parts, [](const Type& part) { return part.elements() == 0; });
  return Single(ConcatType(parts, op.Int("axis").value_or(1)));
}

Result<Types> InferPad(const OpView& op) {
  Type result = TypeAt(op, 0);
  const std::optional<PartialInts> pads = op.Partial("pads");
  const std::optional<Ints> axes = AxesOrFirst(op, result.dims.size());
  if (!result.ranked || !pads || !axes) return Types{UnknownSizes(result)};
  if (pads->size() != 2 * axes->size()) {
    return Fail("has {} pads for {} axes", pads->size(), axes->size());
  }
  for (size_t i = 0; i < axes->size(); ++i) {
    SL_ASSIGN(const size_t axis, NormalizeAxis((*axes)[i], result.dims.size()));
    SL_ASSIGN(result.dims[axis], PadDim(result.dims[axis], (*pads)[i], (*pads)[axes->size() + i]));
  }
  return Types{result};
}

Result<Types> InferTile(const OpView& op) {
  return Single(TileType(TypeAt(op, 0), op.Partial("repeats")));
}

Result<Types> InferExpand(const OpView& op) {
  const Type& x = TypeAt(op, 0);
  SL_ASSIGN(const Type shape, ShapedType(x.dtype, op.Partial("shape")));
  return Single(BroadcastType(x.dtype, x, shape));
}

Result<Types> InferGather(const OpView& op) {
  return Single(GatherType(TypeAt(op, 0), TypeAt(op, 1), op.Int("axis").value_or(0)));
}

Result<Types> InferGatherElements(const OpView& op) {
  Type result = TypeAt(op, 1);
  result.dtype = TypeAt(op, 0).dtype;
  return Types{result};
}

Result<Types> InferGatherNd(const OpView& op) {
  return Single(GatherNdType(TypeAt(op, 0), TypeAt(op, 1), op.Int("batch_dims").value_or(0)));
}

Result<Types> InferCompress(const OpView& op) {
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Types{OfRank(TypeAt(op, 0).dtype, 1)};
  return Single(WithDim(TypeAt(op, 0), *axis, kUnknownDim));
}

Result<Types> InferNonZero(const OpView& op) {
  const int rank = TypeAt(op, 0).rank();
  return Types{Type::Tensor(DType::kInt64, {rank > 0 ? rank : kUnknownDim, kUnknownDim})};
}

Dims SelectedSizes(const OpView& shape) {
  const Type& x = TypeAt(shape, 0);
  const SliceRange range = *SliceAxis(x.rank(), shape.Int("start"), shape.Int("end"), 1);
  return Dims(x.dims.begin() + range.start, x.dims.begin() + range.start + range.count);
}

Result<Types> InferShape(const OpView& op) {
  if (!TypeAt(op, 0).ranked) return Types{OfRank(DType::kInt64, 1)};
  return Types{Type::Tensor(DType::kInt64, {static_cast<int64_t>(SelectedSizes(op).size())})};
}

Result<Types> InferSize(const OpView& /*op*/) { return Types{Type::Scalar(DType::kInt64)}; }

Result<Types> InferConstantOfShape(const OpView& op) {
  const DType dtype = op.Has("value") ? op.InputType("value").dtype : DType::kFp32;
  return Single(ShapedType(dtype, op.Partial("input")));
}

Result<Types> InferRange(const OpView& op) {
  SL_ASSIGN(const int64_t count,
            RangeCount(op.Double("start"), op.Double("limit"), op.Double("delta")));
  return Types{Type::Tensor(TypeAt(op, 0).dtype, {count})};
}

Result<Types> InferOneHot(const OpView& op) {
  const int64_t axis = op.Int("axis").value_or(-1);
  SL_ASSIGN(Type result, ExpandDimsType(TypeAt(op, 0), {axis}));
  result.dtype = op.InputType("values").dtype;
  const double depth = op.Double("depth").value_or(-1);
  const bool known = depth >= 0 && depth <= std::numeric_limits<int32_t>::max();
  return Single(WithDim(result, axis, known ? static_cast<int64_t>(depth) : kUnknownDim));
}

Result<Types> InferRandom(const OpView& op) {
  return Single(ShapedType(DTypeOf(op.Int("dtype").value_or(1)), op.Partial("shape")));
}

}  // namespace seamline::onnx
