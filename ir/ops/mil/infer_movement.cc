// Ops that reshape, reorder, cut and join.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/ops/mil/infer.h"

namespace seamline::mil {
namespace {

Types Unranked(const OpView& op) { return {Type::Unranked(op.InputType("x").dtype)}; }

// A parameter with `count` entries; all `absent` if the op has none.
Result<PartialInts> Entries(const OpView& op, std::string_view name, size_t count,
                            std::optional<int64_t> absent = std::nullopt) {
  if (!op.Has(name)) return PartialInts(count, absent);
  std::optional<PartialInts> entries = op.Partial(name);
  if (!entries) return PartialInts(count);
  if (entries->size() != count) {
    return Fail("'{}' has {} entries instead of {}", name, entries->size(), count);
  }
  return *std::move(entries);
}

std::optional<int64_t> Negated(std::optional<int64_t> value) {
  return value && *value != INT64_MIN ? std::optional(-*value) : std::nullopt;
}

std::optional<int64_t> ScalarOf(const OpView& op, ValueId value) {
  const std::optional<PartialInts> entries = op.Partial(value);
  return entries && entries->size() == 1 ? entries->front() : std::nullopt;
}

Types ValueTypes(const OpView& op) {
  Types types;
  for (const ValueId value : op.Inputs("values")) types.push_back(op.TypeOf(value));
  return types;
}

Result<std::vector<SliceRange>> RangesByIndex(const OpView& op, llvm::ArrayRef<int64_t> dims) {
  SL_ASSIGN(const PartialInts begin, Entries(op, "begin", dims.size()));
  SL_ASSIGN(const PartialInts end, Entries(op, "end", dims.size()));
  SL_ASSIGN(const PartialInts stride, Entries(op, "stride", dims.size(), 1));
  SL_ASSIGN(const PartialInts open_begin, Entries(op, "begin_mask", dims.size(), 0));
  SL_ASSIGN(const PartialInts open_end, Entries(op, "end_mask", dims.size(), 0));
  SL_ASSIGN(const PartialInts squeezed, Entries(op, "squeeze_mask", dims.size(), 0));
  std::vector<SliceRange> ranges(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    const std::optional<int64_t> from = open_begin[i] == 1 ? std::nullopt : begin[i];
    const std::optional<int64_t> to = open_end[i] == 1 ? std::nullopt : end[i];
    if (squeezed[i] == 1) {
      const int64_t index = from.value_or(0);
      ranges[i] = {index < 0 && dims[i] >= 0 ? index + dims[i] : index, 1, 1};
    } else if (stride[i] && (from || open_begin[i] == 1) && (to || open_end[i] == 1)) {
      SL_ASSIGN(ranges[i], SliceAxis(dims[i], from, to, *stride[i]));
    }
  }
  return ranges;
}

Result<std::vector<SliceRange>> RangesBySize(const OpView& op, llvm::ArrayRef<int64_t> dims) {
  SL_ASSIGN(const PartialInts begin, Entries(op, "begin", dims.size()));
  SL_ASSIGN(const PartialInts size, Entries(op, "size", dims.size()));
  std::vector<SliceRange> ranges(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (begin[i]) {
      SL_ASSIGN(ranges[i], SliceAxis(dims[i], begin[i], std::nullopt, 1));
    }
    if (size[i] != -1) ranges[i].count = std::max(size[i].value_or(kUnknownDim), kUnknownDim);
  }
  return ranges;
}

// The second parameter is the block size, under one name or another.
int64_t BlockSize(const OpView& op) { return SizeParam(op, op.info()->params[1].name.str()); }

Status CheckRank(const Type& x, size_t rank) {
  if (x.dims.size() != rank) return Fail("needs an input of rank {}, not {}", rank, x.ToString());
  return {};
}

}  // namespace

// A 0 copies the size of the axis that is as far from the end of `x`.
Result<Types> InferReshape(const OpView& op) {
  const Type& x = op.InputType("x");
  std::optional<PartialInts> shape = op.Partial("shape");
  if (!shape || !x.ranked || shape->size() == x.dims.size()) {
    return Single(ReshapeType(x, shape, true));
  }
  for (size_t i = 0; i < shape->size(); ++i) {
    if ((*shape)[i] != 0 || x.elements() == 0) continue;
    const auto back = static_cast<int64_t>(shape->size() - i);
    (*shape)[i] = back > x.rank() ? 1 : DimAt(x, -back);
  }
  return Single(ReshapeType(x, shape, false));
}

Result<Types> InferReshapeLike(const OpView& op) {
  const auto references = op.Inputs("ref_tensors");
  const auto begins = op.Inputs("begins");
  const auto ends = op.Inputs("ends");
  const auto open_ends = op.Inputs("end_masks");
  if (begins.size() != references.size() || ends.size() != references.size() ||
      open_ends.size() != references.size()) {
    return Fail("needs a begin, an end and an end mask for each reference");
  }
  PartialInts shape;
  for (size_t i = 0; i < references.size(); ++i) {
    const Type& reference = op.TypeOf(references[i]);
    const std::optional<int64_t> begin = ScalarOf(op, begins[i]);
    const std::optional<int64_t> end = ScalarOf(op, ends[i]);
    const std::optional<int64_t> open = ScalarOf(op, open_ends[i]);
    if (!reference.ranked || !begin || !end || !open) return Unranked(op);
    SL_ASSIGN(const SliceRange axes,
              SliceAxis(reference.rank(), begin, *open != 0 ? std::nullopt : end, 1));
    for (int64_t n = 0; n < axes.count; ++n) shape.push_back(DimAt(reference, axes.start + n));
  }
  return Single(ReshapeType(op.InputType("x"), shape, false));
}

Result<Types> InferExpandDims(const OpView& op) {
  const auto axes = op.Ints("axes");
  return axes ? Single(ExpandDimsType(op.InputType("x"), *axes)) : Unranked(op);
}

// A listed axis whose size is not 1 stays. One of unknown size is taken to go, unless the result is
// declared with another rank.
Result<Types> InferSqueeze(const OpView& op) {
  const Type& x = op.InputType("x");
  if (!op.Has("axes")) return Single(SqueezeType(x, std::nullopt));
  std::optional<std::vector<int64_t>> axes = op.Ints("axes");
  if (!axes) return Unranked(op);
  llvm::erase_if(*axes, [&](int64_t axis) { return DimAt(x, axis) > 1; });
  SL_ASSIGN(const Type result, SqueezeType(x, llvm::ArrayRef<int64_t>(*axes)));
  const bool is_guess = llvm::any_of(*axes, [&](int64_t axis) { return DimAt(x, axis) < 0; });
  return is_guess && op.ResultType().rank() > result.rank() ? Unranked(op) : Types{result};
}

Result<Types> InferFlatten(const OpView& op) {
  const std::optional<int64_t> axis = op.Int("axis");
  return axis ? Single(FlattenType(op.InputType("x"), *axis)) : Unranked(op);
}

Result<Types> InferTranspose(const OpView& op) {
  const auto perm = op.Ints("perm");
  return Single(perm ? TransposeType(op.InputType("x"), *perm) : UnknownSizes(op.InputType("x")));
}

Result<Types> InferDepthToSpace(const OpView& op) {
  Type x = op.InputType("x");
  if (!x.ranked) return Types{x};
  SL_TRY(CheckRank(x, 4));
  const int64_t block = BlockSize(op);
  SL_ASSIGN(x.dims[1], DivideDim(x.dims[1], MultiplyDims(block, block)));
  for (const size_t axis : {2, 3}) x.dims[axis] = MultiplyDims(x.dims[axis], block);
  return Types{x};
}

Result<Types> InferSpaceToDepth(const OpView& op) {
  Type x = op.InputType("x");
  if (!x.ranked) return Types{x};
  SL_TRY(CheckRank(x, 4));
  const int64_t block = BlockSize(op);
  x.dims[1] = Product({x.dims[1], block, block});
  for (const size_t axis : {2, 3}) {
    SL_ASSIGN(x.dims[axis], DivideDim(x.dims[axis], block));
  }
  return Types{x};
}

Result<Types> InferBatchToSpace(const OpView& op) {
  Type x = op.InputType("x");
  const auto block = op.Ints("block_shape");
  if (!x.ranked || !block) return Types{UnknownSizes(x)};
  SL_TRY(CheckRank(x, block->size() + 2));
  SL_ASSIGN(const PartialInts crops, Entries(op, "crops", 2 * block->size()));
  SL_ASSIGN(x.dims[0], DivideDim(x.dims[0], Product(*block)));
  for (size_t i = 0; i < block->size(); ++i) {
    SL_ASSIGN(x.dims[i + 2], PadDim(MultiplyDims(x.dims[i + 2], (*block)[i]), Negated(crops[2 * i]),
                                    Negated(crops[2 * i + 1])));
  }
  return Types{x};
}

Result<Types> InferSpaceToBatch(const OpView& op) {
  Type x = op.InputType("x");
  const auto block = op.Ints("block_shape");
  if (!x.ranked || !block) return Types{UnknownSizes(x)};
  SL_TRY(CheckRank(x, block->size() + 2));
  SL_ASSIGN(const PartialInts pad, Entries(op, "paddings", 2 * block->size()));
  x.dims[0] = MultiplyDims(x.dims[0], Product(*block));
  for (size_t i = 0; i < block->size(); ++i) {
    SL_ASSIGN(const int64_t padded, PadDim(x.dims[i + 2], pad[2 * i], pad[2 * i + 1]));
    SL_ASSIGN(x.dims[i + 2], DivideDim(padded, (*block)[i]));
  }
  return Types{x};
}

Result<std::vector<SliceRange>> SliceRanges(const OpView& op) {
  const Dims& dims = op.InputType("x").dims;
  return op.type() == "mil.slice_by_size" ? RangesBySize(op, dims) : RangesByIndex(op, dims);
}

Result<Types> InferSlice(const OpView& op) {
  const Type& x = op.InputType("x");
  if (!x.ranked) return Unranked(op);
  SL_ASSIGN(const std::vector<SliceRange> ranges, SliceRanges(op));
  SL_ASSIGN(const PartialInts squeezed, Entries(op, "squeeze_mask", ranges.size(), 0));
  if (llvm::is_contained(squeezed, std::nullopt)) return Unranked(op);
  Type result = Type::Scalar(x.dtype);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (squeezed[i] == 0) result.dims.push_back(ranges[i].count);
  }
  return Types{result};
}

Result<Types> InferSplit(const OpView& op) {
  const Type& x = op.InputType("x");
  const std::optional<int64_t> axis = op.Int("axis");
  PartialInts sizes;
  if (op.Has("split_sizes")) {
    sizes = op.Partial("split_sizes").value_or(PartialInts(op.op().results.size()));
  } else {
    const auto results = static_cast<int64_t>(op.op().results.size());
    const int64_t count = op.Int("num_splits").value_or(results);
    if (count < 1 || count > std::max(OpView::kMaxParamElements, results)) {
      return Fail("cannot split into {} parts", count);
    }
    SL_ASSIGN(const int64_t size, DivideDim(axis ? DimAt(x, *axis) : kUnknownDim, count));
    sizes.assign(static_cast<size_t>(count), size);
  }
  if (!axis) return Types(sizes.size(), UnknownSizes(x));
  Types types;
  int64_t total = 0;
  for (const std::optional<int64_t> size : sizes) {
    SL_ASSIGN(types.emplace_back(), WithDim(x, *axis, size.value_or(kUnknownDim)));
    total = AddDims(total, size.value_or(kUnknownDim));
  }
  SL_TRY(SameDim(total, DimAt(x, *axis), "the sizes of the parts and the whole"));
  return types;
}

Result<Types> InferCrop(const OpView& op) {
  Type x = op.InputType("x");
  for (const auto& [name, axis] : {std::pair("crop_height", -2), std::pair("crop_width", -1)}) {
    SL_ASSIGN(const PartialInts cut, Entries(op, name, 2));
    SL_ASSIGN(const int64_t size, PadDim(DimAt(x, axis), Negated(cut[0]), Negated(cut[1])));
    SL_ASSIGN(x, WithDim(x, axis, size));
  }
  return Types{x};
}

Result<Types> InferSlidingWindows(const OpView& op) {
  Type x = op.InputType("x");
  const std::optional<int64_t> axis = op.Int("axis");
  const std::optional<int64_t> stride = op.Int("stride");
  if (!x.ranked || !axis || !stride) return Unranked(op);
  const int64_t size = SizeParam(op, "size");
  SL_ASSIGN(const size_t at, NormalizeAxis(*axis, x.dims.size()));
  SL_ASSIGN(x.dims[at], WindowedSize(x.dims[at], {.kernel = size, .stride = *stride}));
  x.dims.insert(x.dims.begin() + at + 1, size);
  return Types{x};
}

// Scalars join into a vector.
Result<Types> InferConcat(const OpView& op) {
  Types parts = ValueTypes(op);
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Types{Type::Unranked(op.InputType("values").dtype)};
  for (Type& part : parts) {
    if (part.rank() == 0) part.dims = {1};
  }
  return Single(ConcatType(parts, *axis));
}

Result<Types> InferStack(const OpView& op) {
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Types{Type::Unranked(op.InputType("values").dtype)};
  return Single(StackType(ValueTypes(op), *axis));
}

// The amounts are for the last axes.
Result<Types> InferPad(const OpView& op) {
  Type x = op.InputType("x");
  const std::optional<PartialInts> pad = op.Partial("pad");
  if (!x.ranked || !pad) return Types{UnknownSizes(x)};
  const size_t count = pad->size() / 2;
  if (pad->size() % 2 != 0 || count > x.dims.size()) {
    return Fail("cannot pad {} by {} amounts", x.ToString(), pad->size());
  }
  for (size_t i = 0; i < count; ++i) {
    int64_t& dim = x.dims[x.dims.size() - count + i];
    SL_ASSIGN(dim, PadDim(dim, (*pad)[2 * i], (*pad)[2 * i + 1]));
  }
  return Types{x};
}

// Unlike ONNX, coremltools refuses a count of 0. It does convert one that comes about at run time,
// from expand(n, -1), and what Core ML makes of that is unknown.
Result<Types> InferTile(const OpView& op) {
  std::optional<PartialInts> repeats = op.Partial("reps");
  if (repeats && llvm::is_contained(*repeats, 0)) {
    if (!llvm::is_contained(*repeats, std::nullopt)) return Fail("cannot repeat an axis 0 times");
    std::ranges::replace(*repeats, std::optional<int64_t>(0), std::optional<int64_t>());
  }
  return Single(TileType(op.InputType("x"), repeats));
}

Result<Types> InferGather(const OpView& op) {
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Unranked(op);
  return Single(GatherType(op.InputType("x"), op.InputType("indices"), *axis,
                           op.Int("batch_dims").value_or(0)));
}

// The two agree on every other axis.
Result<Types> InferGatherAlongAxis(const OpView& op) {
  const Type& x = op.InputType("x");
  Type result = op.InputType("indices");
  result.dtype = x.dtype;
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Types{result};
  SL_ASSIGN(const Type others, WithDim(x, *axis, kUnknownDim));
  return Types{Refine(result, others).value_or(result)};
}

Result<Types> InferGatherNd(const OpView& op) {
  return Single(
      GatherNdType(op.InputType("x"), op.InputType("indices"), op.Int("batch_dims").value_or(0)));
}

}  // namespace seamline::mil
