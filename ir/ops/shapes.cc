#include "ir/ops/shapes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace seamline {
namespace {

// Sizes and paddings beyond this count as unknown, so that sums of a few cannot overflow.
constexpr int64_t kHuge = int64_t{1} << 60;

bool IsModest(int64_t amount) { return amount > -kHuge && amount < kHuge; }

// How far a dilated kernel reaches.
Result<int64_t> Extent(const Window& window) {
  if (window.stride < 1 || window.dilation < 1 || window.kernel == 0) {
    return Fail("kernel {}, stride {} and dilation {} must all be positive", window.kernel,
                window.stride, window.dilation);
  }
  if (window.kernel < 0) return kUnknownDim;
  return AddDims(MultiplyDims(window.kernel - 1, window.dilation), 1);
}

// A vector as a matrix, and a transposed matrix the right way round.
Dims AsMatrix(const Type& type, bool transpose, bool is_left) {
  Dims dims = type.dims;
  if (dims.size() == 1) {
    dims.insert(is_left ? dims.begin() : dims.end(), 1);
  } else if (transpose) {
    std::swap(dims[dims.size() - 1], dims[dims.size() - 2]);
  }
  return dims;
}

}  // namespace

Result<Types> Single(Result<Type> type) {
  if (!type.ok()) return type.error();
  return Types{*std::move(type)};
}

Type UnknownSizes(const Type& type) {
  Type result = type;
  std::ranges::fill(result.dims, kUnknownDim);
  return result;
}

int64_t DimAt(const Type& type, int64_t axis) {
  const auto rank = static_cast<int64_t>(type.dims.size());
  if (axis < -rank || axis >= rank) return kUnknownDim;
  return type.dims[static_cast<size_t>(axis < 0 ? axis + rank : axis)];
}

Type Common(const Type& a, const Type& b) {
  if (a.kind != b.kind) return {};
  Type common = {a.kind, a.dtype == b.dtype ? a.dtype : DType::kUnknown};
  if (!a.ranked || a.rank() != b.rank()) return common;
  common.ranked = true;
  for (size_t i = 0; i < a.dims.size(); ++i) {
    common.dims.push_back(a.dims[i] == b.dims[i] ? a.dims[i] : kUnknownDim);
  }
  return common;
}

Result<int64_t> SameDim(int64_t a, int64_t b, const char* what) {
  if (a >= 0 && b >= 0 && a != b) return Fail("{} differ: {} and {}", what, a, b);
  return std::max({a, b, kUnknownDim});
}

Result<int64_t> DivideDim(int64_t size, int64_t divisor) {
  if (size < 0 || divisor < 0) return kUnknownDim;
  if (divisor == 0 || size % divisor != 0) {
    return Fail("a size of {} does not divide by {}", size, divisor);
  }
  return size / divisor;
}

Result<int64_t> PadDim(int64_t size, std::optional<int64_t> before, std::optional<int64_t> after) {
  if (size < 0 || !before || !after) return kUnknownDim;
  if (!IsModest(size) || !IsModest(*before) || !IsModest(*after)) return kUnknownDim;
  const int64_t padded = size + *before + *after;
  if (padded < 0) return Fail("cannot take {} from a size of {}", size - padded, size);
  return padded;
}

Result<size_t> NormalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return Fail("there is no axis {} at rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Result<llvm::SmallVector<bool, 8>> AxisMask(llvm::ArrayRef<int64_t> axes, size_t rank) {
  llvm::SmallVector<bool, 8> listed(rank, false);
  for (const int64_t axis : axes) {
    SL_ASSIGN(const size_t position, NormalizeAxis(axis, rank));
    listed[position] = true;
  }
  return listed;
}

Result<int64_t> WindowedSize(int64_t size, const Window& window) {
  SL_ASSIGN(const int64_t extent, Extent(window));
  if (size < 0) return kUnknownDim;
  if (window.same) return size / window.stride + (size % window.stride != 0 ? 1 : 0);
  SL_ASSIGN(const int64_t padded, PadDim(size, window.before, window.after));
  if (padded < 0 || extent < 0 || !IsModest(window.stride)) return kUnknownDim;
  const int64_t room = padded - extent + (window.ceil ? window.stride - 1 : 0);
  if (room < 0) return Fail("a window of {} does not fit a padded size of {}", extent, padded);
  const int64_t last = room / window.stride;
  const bool starts_in_padding = window.ceil && last * window.stride >= size + window.before;
  return starts_in_padding ? last : last + 1;
}

Result<int64_t> TransposedWindowedSize(int64_t size, const Window& window) {
  SL_ASSIGN(const int64_t extent, Extent(window));
  if (window.same || size <= 0) return MultiplyDims(size, window.stride);
  if (!IsModest(window.before) || !IsModest(window.after)) return kUnknownDim;
  return PadDim(AddDims(MultiplyDims(size - 1, window.stride), extent), -window.before,
                -window.after);
}

Result<SliceRange> SliceAxis(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
                             int64_t step) {
  if (step == 0) return Fail("a slice cannot have a step of 0");
  step = std::clamp(step, -kHuge, kHuge);
  if (size < 0 || !IsModest(size)) return SliceRange{0, step, kUnknownDim};
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto place = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, lowest, highest);
  };
  const int64_t start = begin ? place(*begin) : step > 0 ? lowest : highest;
  const int64_t stop = end ? place(*end) : step > 0 ? highest : lowest;
  const int64_t span = step > 0 ? stop - start : start - stop;
  return SliceRange{start, step, span <= 0 ? 0 : (span - 1) / std::abs(step) + 1};
}

Result<Type> ShapedType(DType dtype, const std::optional<PartialInts>& shape) {
  if (!shape) return Type::Unranked(dtype);
  Type type = Type::Scalar(dtype);
  for (const std::optional<int64_t> size : *shape) {
    if (size && *size < 0) return Fail("a size cannot be {}", *size);
    type.dims.push_back(size.value_or(kUnknownDim));
  }
  return type;
}

Result<Type> BroadcastType(DType dtype, const Type& a, const Type& b) {
  if (!a.ranked || !b.ranked) return Type::Unranked(dtype);
  const std::optional<Dims> dims = Broadcast(a.dims, b.dims);
  if (!dims) return Fail("{} and {} do not broadcast", FormatDims(a.dims), FormatDims(b.dims));
  return Type::Tensor(dtype, *dims);
}

Result<Type> ReshapeType(const Type& x, const std::optional<PartialInts>& shape, bool zero_copies) {
  if (!shape) return Type::Unranked(x.dtype);
  Type result = Type::Scalar(x.dtype);
  // A copied axis is on both sides, so it cancels whether or not its size is known.
  Dims source = x.dims;
  Dims stated;
  llvm::SmallVector<size_t, 2> open;
  for (size_t i = 0; i < shape->size(); ++i) {
    const int64_t size = (*shape)[i].value_or(kUnknownDim);
    if (size < -1) return Fail("a size cannot be {}", size);
    if (size == 0 && zero_copies) {
      if (x.ranked && i >= x.dims.size()) return Fail("there is no axis {} to copy", i);
      result.dims.push_back(DimAt(x, static_cast<int64_t>(i)));
      if (x.ranked) source[i] = 1;
      continue;
    }
    result.dims.push_back(size);
    if (size < 0) {
      open.push_back(i);
    } else {
      stated.push_back(size);
    }
  }
  const int64_t total = x.ranked ? Product(source) : kUnknownDim;
  const int64_t part = Product(stated);
  if (total < 0 || part < 0 || (part == 0 && total == 0)) return result;
  if (open.empty() ? part != total : part == 0 || total % part != 0) {
    return Fail("cannot reshape {} to {}", FormatDims(x.dims), FormatDims(result.dims));
  }
  if (open.size() == 1 || total == part) {
    for (const size_t axis : open) result.dims[axis] = total / part;
  }
  return result;
}

Result<Type> TransposeType(const Type& x, llvm::ArrayRef<int64_t> perm) {
  SL_ASSIGN(const auto listed, AxisMask(perm, x.ranked ? x.dims.size() : perm.size()));
  if (listed.size() != perm.size() || llvm::is_contained(listed, false)) {
    return Fail("the permutation must list each of {} axes once", listed.size());
  }
  Type result = Type::Scalar(x.dtype);
  for (const int64_t axis : perm) result.dims.push_back(DimAt(x, axis));
  return result;
}

Result<Type> SqueezeType(const Type& x, std::optional<llvm::ArrayRef<int64_t>> axes) {
  if (!x.ranked || (!axes && !x.is_static())) return Type::Unranked(x.dtype);
  SL_ASSIGN(const auto listed, AxisMask(axes.value_or(llvm::ArrayRef<int64_t>()), x.dims.size()));
  Type result = Type::Scalar(x.dtype);
  for (size_t i = 0; i < x.dims.size(); ++i) {
    if (listed[i] && x.dims[i] >= 0 && x.dims[i] != 1) {
      return Fail("cannot squeeze axis {} of {}", i, FormatDims(x.dims));
    }
    if (axes ? !listed[i] : x.dims[i] != 1) result.dims.push_back(x.dims[i]);
  }
  return result;
}

Result<Type> ExpandDimsType(const Type& x, llvm::ArrayRef<int64_t> axes) {
  if (!x.ranked) return Type::Unranked(x.dtype);
  SL_ASSIGN(const auto added, AxisMask(axes, x.dims.size() + axes.size()));
  if (std::cmp_not_equal(llvm::count(added, true), axes.size())) {
    return Fail("an axis is listed twice");
  }
  Type result = Type::Scalar(x.dtype);
  size_t next = 0;
  for (const bool is_new : added) result.dims.push_back(is_new ? 1 : x.dims[next++]);
  return result;
}

Result<Type> FlattenType(const Type& x, int64_t axis) {
  if (!x.ranked) return Type::Tensor(x.dtype, {kUnknownDim, kUnknownDim});
  size_t cut = x.dims.size();
  if (axis != x.rank()) {
    SL_ASSIGN(cut, NormalizeAxis(axis, x.dims.size()));
  }
  const llvm::ArrayRef<int64_t> dims = x.dims;
  return Type::Tensor(x.dtype, {Product(dims.take_front(cut)), Product(dims.drop_front(cut))});
}

Result<Type> ReduceType(const Type& x, llvm::ArrayRef<int64_t> axes, bool keep_dims) {
  if (!x.ranked) return Type::Unranked(x.dtype);
  SL_ASSIGN(const auto reduced, AxisMask(axes, x.dims.size()));
  Type result = Type::Scalar(x.dtype);
  for (size_t i = 0; i < x.dims.size(); ++i) {
    if (!reduced[i] || keep_dims) result.dims.push_back(reduced[i] ? 1 : x.dims[i]);
  }
  return result;
}

Result<Type> WithDim(const Type& x, int64_t axis, int64_t size) {
  if (!x.ranked) return Type::Unranked(x.dtype);
  SL_ASSIGN(const size_t position, NormalizeAxis(axis, x.dims.size()));
  Type result = Type::Tensor(x.dtype, x.dims);
  result.dims[position] = std::max(size, kUnknownDim);
  return result;
}

Result<Type> ConcatType(llvm::ArrayRef<Type> parts, int64_t axis) {
  if (parts.empty()) return Fail("there is nothing to join");
  Type rest = Type::Unranked(parts[0].dtype);
  int64_t total = 0;
  for (const Type& part : parts) {
    SL_ASSIGN(Type other, WithDim(part, axis, kUnknownDim));
    other.dtype = rest.dtype;
    const std::optional<Type> both = Refine(rest, other);
    if (!both) {
      return Fail("cannot join {} and {} along axis {}", FormatDims(parts[0].dims),
                  FormatDims(part.dims), axis);
    }
    rest = *both;
    total = AddDims(total, DimAt(part, axis));
  }
  return WithDim(rest, axis, total);
}

Result<Type> StackType(llvm::ArrayRef<Type> parts, int64_t axis) {
  llvm::SmallVector<Type, 4> expanded;
  for (const Type& part : parts) {
    SL_ASSIGN(Type type, ExpandDimsType(part, {axis}));
    expanded.push_back(std::move(type));
  }
  SL_ASSIGN(const Type joined, ConcatType(expanded, axis));
  return WithDim(joined, axis, static_cast<int64_t>(parts.size()));
}

Result<Type> TileType(const Type& x, const std::optional<PartialInts>& repeats) {
  if (!repeats || !x.ranked) return UnknownSizes(x);
  if (repeats->size() != x.dims.size()) {
    return Fail("has {} repeat counts for rank {}", repeats->size(), x.rank());
  }
  SL_ASSIGN(Type result, ShapedType(x.dtype, repeats));
  for (size_t i = 0; i < x.dims.size(); ++i) {
    result.dims[i] = MultiplyDims(result.dims[i], x.dims[i]);
  }
  return result;
}

Result<Type> GatherType(const Type& x, const Type& indices, int64_t axis, int64_t batch_dims) {
  if (!x.ranked || !indices.ranked) return Type::Unranked(x.dtype);
  SL_ASSIGN(const size_t position, NormalizeAxis(axis, x.dims.size()));
  if (batch_dims < 0 || batch_dims > indices.rank()) {
    return Fail("indices of rank {} cannot have {} batch axes", indices.rank(), batch_dims);
  }
  const llvm::ArrayRef<int64_t> dims = x.dims;
  Type result = Type::Tensor(x.dtype, dims.take_front(position));
  result.dims.append(indices.dims.begin() + batch_dims, indices.dims.end());
  llvm::append_range(result.dims, dims.drop_front(position + 1));
  return result;
}

Result<Type> GatherNdType(const Type& x, const Type& indices, int64_t batch_dims) {
  const int64_t depth = DimAt(indices, -1);
  if (!x.ranked || depth < 0) return Type::Unranked(x.dtype);
  if (batch_dims < 0 || depth > x.rank() - batch_dims) {
    return Fail("cannot index {} axes after {} at rank {}", depth, batch_dims, x.rank());
  }
  Type result = Type::Tensor(x.dtype, llvm::ArrayRef<int64_t>(indices.dims).drop_back());
  result.dims.append(x.dims.begin() + batch_dims + depth, x.dims.end());
  return result;
}

Result<Type> MatmulType(const Type& a, const Type& b, bool transpose_a, bool transpose_b) {
  if (!a.ranked || !b.ranked) return Type::Unranked(a.dtype);
  if (a.dims.empty() || b.dims.empty()) return Fail("cannot multiply a scalar as a matrix");
  Dims left = AsMatrix(a, transpose_a, true);
  Dims right = AsMatrix(b, transpose_b, false);
  const int64_t columns = right.pop_back_val();
  SL_TRY(SameDim(left.pop_back_val(), right.pop_back_val(), "the inner sizes"));
  const int64_t rows = left.pop_back_val();
  SL_ASSIGN(Type result,
            BroadcastType(a.dtype, Type::Tensor(a.dtype, left), Type::Tensor(b.dtype, right)));
  if (a.rank() > 1) result.dims.push_back(rows);
  if (b.rank() > 1) result.dims.push_back(columns);
  return result;
}

Result<int64_t> RangeCount(std::optional<double> start, std::optional<double> end,
                           std::optional<double> step) {
  if (step == 0.0) return Fail("a range cannot have a step of 0");
  if (!start || !end || !step) return kUnknownDim;
  const double count = std::ceil((*end - *start) / *step);
  if (!(count < static_cast<double>(kHuge))) return kUnknownDim;
  return static_cast<int64_t>(std::max(count, 0.0));
}

}  // namespace seamline
