// Ops that reshape, reorder, cut, join, gather and scatter.
#include "ir/eval/kernels/movement.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <vector>

#include "ir/eval/mil/evaluators.h"
#include "ir/ops/mil/infer.h"

namespace seamline::eval {
namespace {

Array MilSliceOf(const Call& c, const Array& x) {
  Require(c.op().Ints("begin").has_value(), "'begin' is not a list of integers");
  return SliceAll(x, Must(mil::SliceRanges(c.op())));
}

Array MilSliceUpdate(const Call& c) {
  Array out = Clone(c["x"], c.dtype());
  const Array part = MilSliceOf(c, out);
  const Array update = c["update"];
  Copy(update.size() == part.size() ? Reshape(update, part.dims) : update, part);
  return out;
}

Data MilSplit(const Call& c) {
  const Array x = c["x"];
  const int64_t axis = c.Int("axis");
  Data parts;
  int64_t start = 0;
  for (size_t i = 0; i < c.results(); ++i) {
    const int64_t size = DimAt(c.op().ResultType(i), axis);
    parts.emplace_back(Slice(x, axis, start, size));
    start += size;
  }
  return parts;
}

// Scalars join into a vector.
Array MilConcat(const Call& c) {
  std::vector<Array> parts = c.All("values");
  for (Array& part : parts) {
    if (part.rank() == 0) part = AddAxis(part, 0);
  }
  const auto axis = static_cast<int64_t>(parts[0].axis(c.Int("axis")));
  return c.Flag("interleave") ? Reshape(Stack(parts, axis + 1), c.dims()) : Concat(parts, axis);
}

// From amounts for the last axes, a pair for each.
Array MilPadded(const Array& x, std::vector<int64_t> pairs, Border border, double constant) {
  Require(pairs.size() <= 2 * x.dims.size(), "has more amounts than axes");
  pairs.insert(pairs.begin(), 2 * x.dims.size() - pairs.size(), 0);
  Dims sides[2];
  for (size_t i = 0; i < pairs.size(); ++i) sides[i % 2].push_back(pairs[i]);
  return Pad(x, sides[0], sides[1], border, constant);
}

Array MilCropped(const Array& x, Axes pairs) {
  Require(pairs.size() % 2 == 0, "needs two amounts for each axis");
  Array out = x;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const int64_t axis = -static_cast<int64_t>(pairs.size() - i) / 2;
    out = Slice(out, axis, pairs[i], x.dim(axis) - pairs[i] - pairs[i + 1]);
  }
  return out;
}

Array MilSpaceToBatch(const Call& c) {
  const Array x = MilPadded(c["x"], c.Ints("paddings"), Border::kConstant, 0);
  const std::vector<int64_t> block = c.Ints("block_shape", x.rank() - 2, 1);
  Dims split = {x.dims[0], x.dims[1]};
  Dims blocks;
  Dims places;
  for (size_t i = 0; i < block.size(); ++i) {
    places.push_back(std::ssize(split));
    blocks.push_back(std::ssize(split) + 1);
    split.append({Must(DivideDim(x.dims[i + 2], block[i])), block[i]});
  }
  return Reshape(Transpose(Reshape(x, split), Joined({blocks, {0, 1}, places})), c.dims());
}

Array MilBatchToSpace(const Call& c) {
  const Array x = c["x"];
  const int64_t spatial = x.rank() - 2;
  const std::vector<int64_t> block = c.Ints("block_shape", spatial, 1);
  const Array split = Reshape(x, Joined({block, {-1}, Axes(x.dims).drop_front()}));
  Dims perm = {spatial, spatial + 1};
  Dims whole = {-1, x.dims[1]};
  for (int64_t i = 0; i < spatial; ++i) {
    perm.append({spatial + 2 + i, i});
    whole.push_back(x.dims[i + 2] * block[i]);
  }
  return MilCropped(Reshape(Transpose(split, perm), whole), c.Ints("crops", 2 * spatial, 0));
}

// Windows overlap in memory.
Array MilSlidingWindows(const Call& c) {
  const Array x = c["x"];
  const auto axis = static_cast<int64_t>(x.axis(c.Int("axis")));
  const int64_t size = c.Int("size");
  const int64_t count = DimAt(c.op().ResultType(), axis);
  Require(size > 0 && size <= x.dims[axis], "its window does not fit");
  const Array starts = Slice(x, axis, 0, x.dims[axis] - size + 1);
  Array out = AddAxis(Slice(starts, axis, 0, count, c.Int("stride")), axis + 1);
  out.dims[axis + 1] = size;
  out.strides[axis + 1] = x.strides[axis];
  return out;
}

// coremltools checks the counts that are constants. Old releases compute a 0 for expand(n, -1).
Array MilTile(const Call& c) {
  const ValueId counts = c.op().Input("reps");
  if (counts.valid() && !c.op().module()[counts].is_constant() && c["x"].size() > 0 &&
      Product(c.dims()) == 0) {
    Throw("its 'reps' come to {}, but each must be at least 1", FormatDims(c.Ints("reps")));
  }
  return Tile(c["x"], c.dims());
}

Merge MilMerge(const Call& c) {
  using enum Arithmetic;
  constexpr Merge kMerges[] = {std::nullopt, kAdd, kSub, kMul, kDiv, kMax, kMin};
  return kMerges[c.Choice("mode", {"update", "add", "sub", "mul", "div", "max", "min"})];
}

void AddMilIndexing(Evaluators& t) {
  t.Add("gather", [](const Call& c) {
    return Gather(c["x"], c["indices"], c.Int("axis"), c.Int("batch_dims", 0));
  });
  t.Add("gather_along_axis",
        [](const Call& c) { return GatherElements(c["x"], c["indices"], c.Int("axis")); });
  t.Add("gather_nd",
        [](const Call& c) { return GatherNd(c["x"], c["indices"], c.Int("batch_dims", 0)); });
  t.Add("scatter", [](const Call& c) {
    return Scatter(c["data"], c["indices"], c["updates"], c.Int("axis"), MilMerge(c));
  });
  t.Add("scatter_along_axis", [](const Call& c) {
    return ScatterElements(c["data"], c["indices"], c["updates"], c.Int("axis"), MilMerge(c));
  });
  t.Add("scatter_nd", [](const Call& c) {
    return ScatterNd(c["data"], c["indices"], c["updates"], MilMerge(c));
  });
  t.Add("non_zero", [](const Call& c) { return NonZero(c["x"]); });
}

}  // namespace

void AddMilMovement(Evaluators& t) {
  t.Add("identity", [](const Call& c) { return Data{c.Operand("x")}; });
  t.Add("reshape reshape_like expand_dims squeeze flatten2d",
        [](const Call& c) { return Reshape(c["x"], c.dims()); });
  t.Add("transpose", [](const Call& c) { return Transpose(c["x"], c.Ints("perm")); });
  t.Add("reverse", [](const Call& c) { return Reverse(c["x"], c.Ints("axes")); });
  t.Add("reverse_sequence", [](const Call& c) {
    return ReverseSequences(c["x"], c["lengths"], c.Int("seq_axis"), c.Int("batch_axis"));
  });
  t.Add("depth_to_space",
        [](const Call& c) { return DepthToSpace(c["x"], c.Int("block_size"), false); });
  t.Add("space_to_depth",
        [](const Call& c) { return SpaceToDepth(c["x"], c.Int("block_size"), false); });
  t.Add("pixel_shuffle",
        [](const Call& c) { return DepthToSpace(c["x"], c.Int("upscale_factor"), true); });
  t.Add("pixel_unshuffle",
        [](const Call& c) { return SpaceToDepth(c["x"], c.Int("downscale_factor"), true); });
  t.Add("space_to_batch", MilSpaceToBatch);
  t.Add("batch_to_space", MilBatchToSpace);
  t.Add("slice_by_index slice_by_size",
        [](const Call& c) { return Reshape(MilSliceOf(c, c["x"]), c.dims()); });
  t.Add("slice_update", MilSliceUpdate);
  t.Add("split", MilSplit);
  t.Add("crop", [](const Call& c) {
    return MilCropped(c["x"], Joined({c.Ints("crop_height", 2, 0), c.Ints("crop_width", 2, 0)}));
  });
  t.Add("sliding_windows", MilSlidingWindows);
  t.Add("concat", MilConcat);
  t.Add("stack", [](const Call& c) { return Stack(c.All("values"), c.Int("axis")); });
  t.Add("pad", [](const Call& c) {
    const auto border = static_cast<Border>(c.Choice("mode", {"constant", "replicate", "reflect"}));
    return MilPadded(c["x"], c.Ints("pad"), border, c.Number("constant_val"));
  });
  t.Add("tile", MilTile);
  AddMilIndexing(t);
}

}  // namespace seamline::eval
