// Compressed weights: quantised, palettised, sparse, and those combined.
#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/mil/evaluators.h"
#include "ir/eval/rows.h"

namespace seamline::eval {
namespace {

// Before iOS 18, indices and masks are packed into a vector of bytes.
Array FromPacked(const Array& packed, int64_t bits, Axes dims) {
  const std::optional<DType> dtype = ParseDType(fmt::format("uint{}", bits));
  Require(dtype && bits <= 8, "its palette must have 2, 4, 8, 16, 64 or 256 entries");
  const Type type = Type::Tensor(*dtype, dims);
  const Array bytes = Slice(Convert(Reshape(packed, {-1}), DType::kUint8), 0, 0,
                            type.bytes().value_or(kUnknownDim));
  return Array::Of(std::make_shared<const Tensor>(ToTensor(bytes, DType::kUint8).Retyped(type)));
}

// `values` go where `mask` is set, among zeros; or with `gather`, they are taken from there.
Array ThroughMask(const Array& values, const Array& mask, bool gather) {
  const Array flags = Convert(mask, DType::kBool);
  const int64_t size = flags.size();
  const int64_t count = size - std::count(flags.data, flags.data + size, 0);
  if (values.size() != (gather ? size : count)) {
    Throw("its mask has {} elements set, but there are {} values", count, values.size());
  }
  const Array from = Convert(values, values.dtype);
  Array out = gather ? Array::Empty(from.dtype, {count})
                     : Clone(Array::Full(from.dtype, mask.dims, 0), from.dtype);
  const int64_t width = from.width();
  for (int64_t i = 0, next = 0; i < size; ++i) {
    if (flags.data[i] == 0) continue;
    std::memcpy(out.data + (gather ? next : i) * width, from.data + (gather ? i : next) * width,
                static_cast<size_t>(width));
    ++next;
  }
  return out;
}

// `lut` is [blocks along each axis of `indices`..., entries, vector]. The result has an extra last
// axis for the vector.
Array LookUp(const Array& indices, const Array& lut, DType dtype) {
  Require(lut.rank() == indices.rank() + 2, "its palette must have two more axes than its indices");
  const Array table = Convert(lut, dtype);
  const int64_t entries = lut.dim(-2);
  const int64_t bytes = lut.dim(-1) * table.width();
  const Array out = Array::Empty(dtype, Joined({indices.dims, {lut.dim(-1)}}));
  if (out.size() == 0) return out;
  Require(table.size() > 0, "its palette is empty");
  Dims blocks;
  Dims one_each;
  for (size_t axis = 0; axis < indices.dims.size(); ++axis) {
    blocks.append({lut.dims[axis], indices.dims[axis] / lut.dims[axis]});
    one_each.append({lut.dims[axis], 1});
  }
  // Walked together, these give each index, its block's first entry and its place in the result.
  const Array palettes = Expand(Reshape(Pick(Pick(table, -1, 0), -1, 0), one_each), blocks);
  const Array places = Reshape(Pick(out, -1, 0), blocks);
  const int64_t width = table.width();
  ForEachRow({Reshape(indices, blocks), palettes, places}, [&](const Row* rows, int64_t count) {
    int64_t chosen[kRowLength];
    ReadRow(rows[0], count, chosen);
    const auto copy = [&](auto size) {
      for (int64_t i = 0; i < count; ++i) {
        if (chosen[i] < 0 || chosen[i] >= entries) Throw("an index is outside its palette");
        std::memcpy(rows[2].data + i * rows[2].stride * width,
                    rows[1].data + i * rows[1].stride * width + chosen[i] * bytes, size);
      }
    };
    if (bytes == 2) return copy(std::integral_constant<size_t, 2>());
    if (bytes == 4) return copy(std::integral_constant<size_t, 4>());
    copy(static_cast<size_t>(bytes));
  });
  return out;
}

// Lays the vectors in the last axis of `x` along the op's vector axis.
Array SpreadVectors(const Call& c, const Array& x) {
  Array scalars = Pick(x, -1, 0);
  if (x.dim(-1) == 1) return scalars;
  const size_t axis = scalars.axis(c.Int("vector_axis"));
  Dims dims = scalars.dims;
  dims[axis] *= x.dim(-1);
  return Reshape(MoveAxis(x, -1, static_cast<int64_t>(axis) + 1), dims);
}

Array MilPalette(const Call& c) {
  const Array lut = c["lut"];
  if (!c.Has("shape")) return SpreadVectors(c, LookUp(c["indices"], lut, c.dtype()));
  const int bits = std::countr_zero(static_cast<uint64_t>(lut.size()));
  const Array indices = FromPacked(c["indices"], bits, {Product(c.dims())});
  return Reshape(LookUp(indices, Reshape(lut, {1, -1, 1}), c.dtype()), c.dims());
}

Data MilSparsePalette(const Call& c) {
  const Array mask = c["indices_mask"];
  const Array vectors =
      LookUp(ThroughMask(c["indices_nonzero_data"], mask, false), c["lut"], c["lut"].dtype);
  const Array spread = SpreadVectors(c, Expand(AddAxis(mask, -1), vectors.dims));
  return {spread, ThroughMask(SpreadVectors(c, vectors), spread, true)};
}

Data MilSparseBlocks(const Call& c) {
  const Array mask = c["data_mask"];
  const Array dense = RescaleBlocks(ThroughMask(c["nonzero_data"], mask, false), c.Maybe("offset"),
                                    c["scale"], c.op().ResultType(1).dtype);
  return {mask, ThroughMask(dense, mask, true)};
}

}  // namespace

void AddMilWeights(Evaluators& t) {
  t.Add("constexpr_cast", [](const Call& c) { return c["source_val"]; });
  t.Add("constexpr_affine_dequantize", [](const Call& c) {
    const Array data = c["quantized_data"];
    const auto along = [&](std::string_view name) {
      return Along(c[name], c.Int("axis", 0), data.rank());
    };
    return Rescale(data, along("zero_point"), along("scale"), {}, c.dtype());
  });
  t.Add("constexpr_blockwise_shift_scale", [](const Call& c) {
    return RescaleBlocks(c["data"], c.Maybe("offset"), c["scale"], c.dtype());
  });
  t.Add("constexpr_lut_to_dense", MilPalette);
  t.Add("constexpr_lut_to_sparse", MilSparsePalette);
  t.Add("constexpr_sparse_blockwise_shift_scale", MilSparseBlocks);
  t.Add("constexpr_sparse_to_dense", [](const Call& c) {
    const Array mask = c.Has("shape") ? FromPacked(c["mask"], 1, c.dims()) : c["mask"];
    return ThroughMask(c["nonzero_data"], mask, false);
  });
}

}  // namespace seamline::eval
