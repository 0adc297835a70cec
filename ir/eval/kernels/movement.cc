#include "ir/eval/kernels/movement.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstring>

#include "ir/eval/parallel.h"

namespace seamline::eval {
namespace {

// To the next position in row-major order.
void StepIndex(llvm::MutableArrayRef<int64_t> at, llvm::ArrayRef<int64_t> dims) {
  for (size_t i = at.size(); i-- > 0;) {
    if (++at[i] < dims[i]) return;
    at[i] = 0;
  }
}

int64_t CheckedIndex(int64_t index, int64_t size) {
  if (index < -size || index >= size) Throw("the index {} is outside an axis of {}", index, size);
  return index < 0 ? index + size : index;
}

// Gathers and scatters see `x` as a list of rows, each of its last axes from `first_kept` on.
struct Places {
  std::vector<int64_t> rows;
  size_t first_kept = 0;
  Dims dims;  // of what is gathered
};

Places PlacesAlong(const Array& x, const Array& indices, int64_t axis, int64_t batch_dims) {
  const size_t at = x.axis(axis);
  Places places = {{}, at + 1, Must(GatherType(x.type(), indices.type(), axis, batch_dims)).dims};
  const Axes batch = Axes(indices.dims).take_front(batch_dims);
  Require(batch.size() <= at && batch == Axes(x.dims).take_front(batch.size()),
          "its batch axes do not agree");
  std::vector<int64_t> list = indices.Ints();
  for (int64_t& index : list) index = CheckedIndex(index, x.dims[at]);
  if (Product(places.dims) == 0) return places;
  const int64_t outer = Product(Axes(x.dims).take_front(at));
  const int64_t per_batch = outer / Product(batch);
  const int64_t each = indices.size() / Product(batch);
  places.rows.reserve(static_cast<size_t>(outer * each));
  for (int64_t i = 0; i < outer; ++i) {
    for (int64_t j = 0; j < each; ++j) {
      places.rows.push_back(i * x.dims[at] + list[i / per_batch * each + j]);
    }
  }
  return places;
}

Places PlacesOfElements(const Array& x, const Array& indices, int64_t axis) {
  const size_t along = x.axis(axis);
  Require(indices.rank() == x.rank(), "its indices must have the rank of its data");
  Places places = {indices.Ints(), x.dims.size(), indices.dims};
  Dims at(x.dims.size(), 0);
  for (int64_t& row : places.rows) {
    const int64_t index = std::exchange(row, 0);
    for (size_t i = 0; i < at.size(); ++i) {
      row = row * x.dims[i] + CheckedIndex(i == along ? index : at[i], x.dims[i]);
    }
    StepIndex(at, indices.dims);
  }
  return places;
}

Places PlacesOfTuples(const Array& x, const Array& indices, int64_t batch_dims) {
  const int64_t depth = indices.dim(-1);
  Places places = {.dims = Must(GatherNdType(x.type(), indices.type(), batch_dims)).dims};
  places.first_kept = static_cast<size_t>(batch_dims + depth);
  const Axes tuples = Axes(indices.dims).drop_back();
  const Axes batch = Axes(x.dims).take_front(batch_dims);
  Require(batch == tuples.take_front(batch_dims), "its batch axes do not agree");
  const std::vector<int64_t> list = indices.Ints();
  const int64_t count = Product(tuples);
  const int64_t per_batch = Product(tuples.drop_front(batch.size()));
  places.rows.reserve(static_cast<size_t>(count));
  for (int64_t i = 0; i < count; ++i) {
    int64_t row = i / per_batch;
    for (int64_t j = 0; j < depth; ++j) {
      const int64_t size = x.dims[batch_dims + j];
      row = row * size + CheckedIndex(list[i * depth + j], size);
    }
    places.rows.push_back(row);
  }
  return places;
}

Array Take(const Array& x, const Places& places) {
  // A table in a file may be unaligned, and only a few of its rows are wanted.
  const Array source = x.dense() ? x : Clone(x, x.dtype);
  Array out = Array::Empty(x.dtype, places.dims);
  const int64_t bytes = Product(Axes(x.dims).drop_front(places.first_kept)) * x.width();
  ParallelFor(std::ssize(places.rows), bytes / 4 + 2, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::memcpy(out.data + i * bytes, source.data + places.rows[i] * bytes,
                  static_cast<size_t>(bytes));
    }
  });
  return out;
}

Array Put(const Array& x, const Places& places, const Array& updates, Merge merge) {
  Array out = Clone(x, merge ? Working(x.dtype) : x.dtype);
  const Array shaped = updates.size() == Product(places.dims) ? Reshape(updates, places.dims)
                                                              : Expand(updates, places.dims);
  const Array source = Convert(shaped, out.dtype);
  if (source.size() == 0) return out;
  const int64_t length = Product(Axes(x.dims).drop_front(places.first_kept));
  const int64_t bytes = length * out.width();
  for (int64_t i = 0; i < std::ssize(places.rows); ++i) {
    char* to = out.data + places.rows[i] * bytes;
    char* from = source.data + i * bytes;
    if (merge) {
      const auto row = [&](char* data) { return Array{out.dtype, {length}, {1}, data}; };
      Copy(Combine(*merge, row(to), row(from), out.dtype), row(to));
    } else {
      std::memcpy(to, from, static_cast<size_t>(bytes));
    }
  }
  return out;
}

}  // namespace

Array SliceAll(const Array& x, llvm::ArrayRef<SliceRange> ranges) {
  Array out = x;
  for (int64_t axis = 0; axis < std::ssize(ranges); ++axis) {
    out = Slice(out, axis, ranges[axis].start, ranges[axis].count, ranges[axis].step);
  }
  return out;
}

Array Reverse(const Array& x, Axes axes) {
  const auto listed = Must(AxisMask(axes, x.dims.size()));
  Array out = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (listed[axis]) out = Slice(out, axis, x.dims[axis] - 1, x.dims[axis], -1);
  }
  return out;
}

Array ReverseSequences(const Array& x, const Array& lengths, int64_t time_axis,
                       int64_t batch_axis) {
  Array out = Clone(x, x.dtype);
  int64_t batch = 0;
  for (const int64_t length : lengths.Ints()) {
    const auto part = [&](const Array& all) {
      return Slice(Slice(all, batch_axis, batch, 1), time_axis, 0, length);
    };
    Copy(Reverse(part(x), {time_axis}), part(out));
    ++batch;
  }
  return out;
}

Array Concat(llvm::ArrayRef<Array> parts, int64_t axis) {
  Types types;
  for (const Array& part : parts) types.push_back(part.type());
  Type type = Must(ConcatType(types, axis));
  for (const Array& part : parts) {
    if (BitWidth(part.dtype) > BitWidth(type.dtype)) type.dtype = part.dtype;
  }
  Array out = Array::Empty(type.dtype, type.dims);
  int64_t start = 0;
  for (const Array& part : parts) {
    Copy(part, Slice(out, axis, start, part.dim(axis)));
    start += part.dim(axis);
  }
  return out;
}

Array Stack(llvm::ArrayRef<Array> parts, int64_t axis) {
  std::vector<Array> slices;
  slices.reserve(parts.size());
  for (const Array& part : parts) slices.push_back(AddAxis(part, axis));
  return Concat(slices, axis);
}

Array Tile(const Array& x, Axes dims) {
  Require(dims.size() == x.dims.size(), "needs a count for each axis");
  Dims once;
  Dims repeated;
  for (const auto& [from, to] : llvm::zip(x.dims, dims)) {
    once.append({1, from});
    repeated.append({from == 0 ? 1 : to / from, from});
  }
  return Reshape(Expand(Reshape(x, once), repeated), dims);
}

Array KeepBand(const Array& x, int64_t below, int64_t above) {
  const Array diagonal = Combine(Arithmetic::kSub, Range(x.dim(-1), 0, 1),
                                 AddAxis(Range(x.dim(-2), 0, 1), 1), DType::kFp64);
  const Array held = Map({"clip", -static_cast<double>(below), static_cast<double>(above)},
                         diagonal, DType::kFp64);
  return Select(Combine(Arithmetic::kEqual, diagonal, held, DType::kBool), x,
                Array::Full(x.dtype, {}, 0), x.dtype);
}

Array DepthToSpace(const Array& x, int64_t block, bool channel_first) {
  Require(x.rank() == 4 && block > 0, "needs an input of rank 4, and a positive block size");
  const int64_t n = x.dims[0];
  const int64_t h = x.dims[2];
  const int64_t w = x.dims[3];
  const Array moved = channel_first
                          ? Transpose(Reshape(x, {n, -1, block, block, h, w}), {0, 1, 4, 2, 5, 3})
                          : Transpose(Reshape(x, {n, block, block, -1, h, w}), {0, 3, 4, 1, 5, 2});
  return Reshape(moved, {n, moved.dims[1], h * block, w * block});
}

Array SpaceToDepth(const Array& x, int64_t block, bool channel_first) {
  Require(x.rank() == 4 && block > 0, "needs an input of rank 4, and a positive block size");
  const int64_t h = x.dims[2] / block;
  const int64_t w = x.dims[3] / block;
  const Array blocks = Reshape(x, {x.dims[0], x.dims[1], h, block, w, block});
  const Dims perm = channel_first ? Dims{0, 1, 3, 5, 2, 4} : Dims{0, 3, 5, 1, 2, 4};
  return Reshape(Transpose(blocks, perm), {x.dims[0], -1, h, w});
}

int64_t BorderIndex(Border border, int64_t at, int64_t size) {
  if (at >= 0 && at < size) return at;
  if (border == Border::kConstant) return -1;
  if (border == Border::kReplicate || size == 1) return at < 0 ? 0 : size - 1;
  const int64_t period = border == Border::kWrap      ? size
                         : border == Border::kReflect ? 2 * size - 2
                                                      : 2 * size;
  const int64_t phase = (at % period + period) % period;
  return phase < size ? phase : period - phase - (border == Border::kSymmetric ? 1 : 0);
}

Array Pad(const Array& x, Axes before, Axes after, Border border, double constant) {
  Require(before.size() == x.dims.size() && after.size() == x.dims.size(),
          "needs two amounts for each axis");
  Dims dims;
  for (size_t i = 0; i < x.dims.size(); ++i) {
    dims.push_back(Must(PadDim(x.dims[i], before[i], after[i])));
  }
  Array out = Array::Empty(x.dtype, dims);
  if (out.size() == 0) return out;
  Array kept = x;
  Array inside = out;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t cut = std::max<int64_t>(-before[axis], 0);
    const int64_t count =
        std::max<int64_t>(x.dims[axis] - cut + std::min<int64_t>(after[axis], 0), 0);
    kept = Slice(kept, axis, cut, count);
    inside = Slice(inside, axis, before[axis] + cut, count);
  }
  if (border == Border::kConstant) {
    Copy(Array::Full(x.dtype, {}, constant), out);
    Copy(kept, inside);
    return out;
  }
  Require(kept.size() > 0, "cannot extend the border of an empty tensor");
  Copy(kept, inside);
  // Along each axis in turn, so that a corner is a copy of what an earlier axis has filled.
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t first = std::max<int64_t>(before[axis], 0);
    Array filled = out;
    for (int64_t later = axis + 1; later < x.rank(); ++later) {
      filled = Slice(filled, later, std::max<int64_t>(before[later], 0), kept.dims[later]);
    }
    for (int64_t at = 0; at < dims[axis]; ++at) {
      const int64_t from = first + BorderIndex(border, at - first, kept.dims[axis]);
      if (from != at) Copy(Pick(filled, axis, from), Pick(filled, axis, at));
    }
  }
  return out;
}

Array Gather(const Array& x, const Array& indices, int64_t axis, int64_t batch_dims) {
  return Take(x, PlacesAlong(x, indices, axis, batch_dims));
}

Array GatherElements(const Array& x, const Array& indices, int64_t axis) {
  return Take(x, PlacesOfElements(x, indices, axis));
}

Array GatherNd(const Array& x, const Array& indices, int64_t batch_dims) {
  return Take(x, PlacesOfTuples(x, indices, batch_dims));
}

Array Scatter(const Array& x, const Array& indices, const Array& updates, int64_t axis,
              Merge merge) {
  return Put(x, PlacesAlong(x, indices, axis, 0), updates, merge);
}

Array ScatterElements(const Array& x, const Array& indices, const Array& updates, int64_t axis,
                      Merge merge) {
  return Put(x, PlacesOfElements(x, indices, axis), updates, merge);
}

Array ScatterNd(const Array& x, const Array& indices, const Array& updates, Merge merge) {
  return Put(x, PlacesOfTuples(x, indices, 0), updates, merge);
}

Array NonZero(const Array& x) {
  const Array flags = Convert(x, DType::kBool);
  std::vector<int64_t> coordinates;
  int64_t count = 0;
  Dims at(x.dims.size(), 0);
  for (int64_t n = 0, size = x.size(); n < size; ++n) {
    if (flags.data[n] != 0) {
      llvm::append_range(coordinates, at);
      ++count;
    }
    StepIndex(at, x.dims);
  }
  return Array::OfInts({count, x.rank()}, coordinates);
}

Array OneHot(const Array& indices, int64_t depth, int64_t axis, const Array& on, const Array& off,
             DType dtype) {
  const Array classes = Along(Range(depth, 0, 1), axis, indices.rank() + 1);
  return Select(Combine(Arithmetic::kEqual, AddAxis(indices, axis), classes, DType::kBool), on, off,
                dtype);
}

Array Range(int64_t count, double start, double step) {
  Array out = Array::Empty(DType::kFp64, {count});
  for (int64_t i = 0; i < count; ++i) out.as<double>()[i] = start + static_cast<double>(i) * step;
  return out;
}

}  // namespace seamline::eval
