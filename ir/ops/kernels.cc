#include "ir/ops/kernels.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

namespace seamline {
namespace {

using Lists = std::vector<std::vector<int64_t>>;
constexpr int64_t kOutside = -1;

bool IsWhole(DType dtype) { return IsInteger(dtype) || dtype == DType::kBool; }

Result<size_t> Count(llvm::ArrayRef<int64_t> dims) {
  const int64_t count = Product(dims);
  // Axes are walked even if another is empty, and an empty tensor can claim any size for free.
  const int64_t most = int64_t{1} << (count == 0 ? 16 : 31);
  if (count < 0 || count > most || llvm::any_of(dims, [&](int64_t dim) { return dim > most; })) {
    return Fail("cannot compute a constant of shape {}", FormatDims(dims));
  }
  return static_cast<size_t>(count);
}

Dims Strides(llvm::ArrayRef<int64_t> dims) {
  Dims strides(dims.size(), 1);
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = MultiplyDims(strides[i], dims[i]);
  return strides;
}

std::vector<int64_t> Steps(int64_t count, int64_t start, int64_t step) {
  std::vector<int64_t> steps(static_cast<size_t>(count));
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = start + static_cast<int64_t>(i) * step;
  return steps;
}

// Every sum of one offset per axis, in row-major order; kOutside where any of them is.
std::vector<int64_t> Sums(const Lists& offsets) {
  if (llvm::any_of(offsets, [](const auto& axis) { return axis.empty(); })) return {};
  std::vector<int64_t> sums = {0};
  for (const std::vector<int64_t>& axis : offsets) {
    std::vector<int64_t> next;
    next.reserve(sums.size() * axis.size());
    for (const int64_t sum : sums) {
      for (const int64_t offset : axis)
        next.push_back(sum < 0 || offset < 0 ? kOutside : sum + offset);
    }
    sums = std::move(next);
  }
  return sums;
}

// Where each element of a tensor of shape `to` comes from, when one of shape `from` is repeated.
Result<std::vector<int64_t>> RepeatPositions(llvm::ArrayRef<int64_t> from,
                                             llvm::ArrayRef<int64_t> to) {
  SL_ASSIGN(const size_t count, Count(to));
  if (count == 0) return std::vector<int64_t>();
  if (from.size() > to.size() || Product(from) <= 0) {
    return Fail("cannot repeat {} to {}", FormatDims(from), FormatDims(to));
  }
  Dims padded(to.size() - from.size(), 1);
  llvm::append_range(padded, from);
  const Dims strides = Strides(padded);
  Lists offsets;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    for (int64_t& at : offsets.emplace_back(Steps(to[axis], 0, 1))) {
      at = at % padded[axis] * strides[axis];
    }
  }
  return Sums(offsets);
}

template <typename T>
std::optional<T> Compare(Arithmetic operation, T a, T b) {
  using enum Arithmetic;
  switch (operation) {
      // clang-format off
    case kMin: return std::isnan(b) ? b : std::min(a, b);
    case kMax: return std::isnan(b) ? b : std::max(a, b);
    case kEqual: return a == b;
    case kNotEqual: return a != b;
    case kLess: return a < b;
    case kLessEqual: return a <= b;
    case kGreater: return a > b;
    case kGreaterEqual: return a >= b;
    case kAnd: return a != 0 && b != 0;
    case kOr: return a != 0 || b != 0;
    case kXor: return (a != 0) != (b != 0);
    default: return std::nullopt;
      // clang-format on
  }
}

std::optional<double> Apply(Arithmetic operation, double a, double b) {
  using enum Arithmetic;
  switch (operation) {
      // clang-format off
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kPow: return std::pow(a, b);
    case kDiv: return a / b;
    case kFloorDiv: return std::floor(a / b);
    // clang-format on
    case kMod: {
      const double rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    default:
      return Compare(operation, a, b);
  }
}

// Sums and products wrap.
std::optional<int64_t> Apply(Arithmetic operation, int64_t a, int64_t b) {
  using enum Arithmetic;
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (operation == kAdd) return static_cast<int64_t>(x + y);
  if (operation == kSub) return static_cast<int64_t>(x - y);
  if (operation == kMul) return static_cast<int64_t>(x * y);
  if (operation == kPow) {
    const double power = std::pow(static_cast<double>(a), static_cast<double>(b));
    return std::abs(power) < 0x1p53 ? std::optional(static_cast<int64_t>(power)) : std::nullopt;
  }
  if (operation != kDiv && operation != kFloorDiv && operation != kMod) {
    return Compare(operation, a, b);
  }
  if (b == 0) return std::nullopt;
  if (b == -1) return operation == kMod ? 0 : static_cast<int64_t>(0 - x);
  const bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
  if (operation == kMod) return a % b + (rounds_up ? b : 0);
  return a / b - (operation == kFloorDiv && rounds_up ? 1 : 0);
}

template <typename T>
Result<std::vector<T>> Combine(Arithmetic operation, const Result<std::vector<T>>& a,
                               llvm::ArrayRef<int64_t> from_a, const Result<std::vector<T>>& b,
                               llvm::ArrayRef<int64_t> from_b) {
  if (!a.ok()) return a.error();
  if (!b.ok()) return b.error();
  std::vector<T> values(from_a.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<T> value = Apply(operation, (*a)[from_a[i]], (*b)[from_b[i]]);
    if (!value) return Fail("the result is not an integer");
    values[i] = *value;
  }
  return values;
}

// Elements narrower than a byte are moved as a byte each.
Result<Tensor> TakeNarrow(llvm::ArrayRef<const Tensor*> sources, llvm::ArrayRef<int64_t> dims,
                          llvm::ArrayRef<int64_t> positions) {
  std::vector<int64_t> all;
  for (const Tensor* source : sources) {
    SL_ASSIGN(const std::vector<int64_t> values, source->Ints());
    llvm::append_range(all, values);
  }
  const Tensor wide =
      Tensor::FromInts(Type::Tensor(DType::kInt8, {static_cast<int64_t>(all.size())}), all);
  SL_ASSIGN(const Tensor taken, TakeElements({&wide}, dims, positions));
  return CastTensor(taken, sources[0]->type().dtype);
}

}  // namespace

Result<Tensors> Single(Result<Tensor> tensor) {
  if (!tensor.ok()) return tensor.error();
  return Tensors{*std::move(tensor)};
}

Result<const Tensor*> Need(const OpView& op, std::string_view name) {
  const Tensor* tensor = op.Constant(name);
  if (tensor == nullptr) return Fail("'{}' is not a constant", name);
  return tensor;
}

Result<std::vector<const Tensor*>> NeedAll(const OpView& op, std::string_view name) {
  std::vector<const Tensor*> tensors;
  for (const ValueId value : op.Inputs(name)) tensors.push_back(op.Contents(value));
  if (tensors.empty() || llvm::is_contained(tensors, nullptr)) {
    return Fail("'{}' is not a constant", name);
  }
  return tensors;
}

Result<Tensors> EvaluateRetype(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, op.info()->params.front().name.str()));
  return Single(ReshapeTensor(*x, op.ResultType().dims));
}

Result<Tensor> ShapeTensor(const Type& type, DType dtype) {
  if (!type.ranked) return Fail("the rank is unknown");
  const int64_t largest = BitWidth(dtype) >= 64 ? INT64_MAX : INT32_MAX;
  Dims dims = type.dims;
  for (int64_t& dim : dims) dim = dim > largest ? kUnknownDim : dim;
  return Tensor::FromInts(Type::Tensor(dtype, {type.rank()}), dims);
}

Result<Tensor> TakeElements(llvm::ArrayRef<const Tensor*> sources, llvm::ArrayRef<int64_t> dims,
                            llvm::ArrayRef<int64_t> positions) {
  const DType dtype = sources.front()->type().dtype;
  if (llvm::any_of(sources, [&](const Tensor* x) { return x->type().dtype != dtype; })) {
    return Fail("the element types differ");
  }
  if (BitWidth(dtype) % 8 != 0) return TakeNarrow(sources, dims, positions);
  std::string all;
  for (const Tensor* source : sources) {
    SL_ASSIGN(const std::string_view bytes, source->Bytes());
    all += bytes;
  }
  const auto width = static_cast<size_t>(BitWidth(dtype) / 8);
  std::string bytes(positions.size() * width, '\0');
  for (size_t i = 0; i < positions.size(); ++i) {
    const auto position = static_cast<size_t>(positions[i]);
    if (position >= all.size() / width) return Fail("an index is out of range");
    std::memcpy(&bytes[i * width], &all[position * width], width);
  }
  return Tensor::FromBytes(Type::Tensor(dtype, dims), std::move(bytes));
}

Result<Tensor> TakeGrid(const Tensor& x, llvm::ArrayRef<std::vector<int64_t>> coordinates,
                        const Tensor* outside) {
  const Dims& from = x.type().dims;
  SL_ASSIGN(const size_t count, Count(from));
  if (coordinates.size() != from.size()) return Fail("expected rank {}", coordinates.size());
  const Dims strides = Strides(from);
  Lists offsets(coordinates.begin(), coordinates.end());
  Dims dims;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    dims.push_back(static_cast<int64_t>(offsets[axis].size()));
    for (int64_t& at : offsets[axis]) {
      if (at < kOutside || at >= from[axis]) return Fail("an index is out of range");
      if (at != kOutside) at *= strides[axis];
    }
  }
  SL_TRY(Count(dims));
  std::vector<int64_t> positions = Sums(offsets);
  if (outside == nullptr) return TakeElements({&x}, dims, positions);
  std::ranges::replace(positions, kOutside, static_cast<int64_t>(count));
  return TakeElements({&x, outside}, dims, positions);
}

Result<Tensor> ReshapeTensor(const Tensor& x, llvm::ArrayRef<int64_t> dims) {
  if (x.type().elements() != Product(dims)) {
    return Fail("cannot reshape {} to {}", FormatDims(x.type().dims), FormatDims(dims));
  }
  return x.Retyped(Type::Tensor(x.type().dtype, dims));
}

Result<Tensor> TransposeTensor(const Tensor& x, llvm::ArrayRef<int64_t> perm) {
  SL_ASSIGN(const Type type, TransposeType(x.type(), perm));
  SL_TRY(Count(type.dims));
  const Type strides = Type::Tensor(type.dtype, Strides(x.type().dims));
  Lists offsets;
  for (size_t i = 0; i < perm.size(); ++i) {
    offsets.push_back(Steps(type.dims[i], 0, DimAt(strides, perm[i])));
  }
  return TakeElements({&x}, type.dims, Sums(offsets));
}

Result<Tensor> SliceTensor(const Tensor& x, llvm::ArrayRef<SliceRange> ranges) {
  Dims dims;
  for (const SliceRange& range : ranges) dims.push_back(range.count);
  SL_TRY(Count(dims));
  Lists coordinates;
  for (const SliceRange& range : ranges) {
    coordinates.push_back(Steps(range.count, range.start, range.step));
  }
  return TakeGrid(x, coordinates);
}

Result<Tensor> ConcatTensors(llvm::ArrayRef<const Tensor*> parts, int64_t axis) {
  llvm::SmallVector<Type, 4> types;
  for (const Tensor* part : parts) types.push_back(part->type());
  SL_ASSIGN(const Type type, ConcatType(types, axis));
  SL_ASSIGN(const size_t count, Count(type.dims));
  SL_ASSIGN(const Type flat, FlattenType(type, axis));
  const int64_t rows = count == 0 ? 0 : flat.dims[0];
  std::vector<int64_t> positions;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t first = 0;
    for (const Type& part : types) {
      const int64_t length = Product(part.dims) / rows;
      llvm::append_range(positions, Steps(length, first + row * length, 1));
      first += rows * length;
    }
  }
  return TakeElements(parts, type.dims, positions);
}

Result<Tensor> GatherTensor(const Tensor& x, const Tensor& indices, int64_t axis) {
  SL_TRY(Count(x.type().dims));
  SL_ASSIGN(const Type type, GatherType(x.type(), indices.type(), axis));
  SL_ASSIGN(const size_t position, NormalizeAxis(axis, x.type().dims.size()));
  Lists coordinates;
  for (const int64_t dim : x.type().dims) coordinates.push_back(Steps(dim, 0, 1));
  SL_ASSIGN(coordinates[position], indices.Ints());
  for (int64_t& index : coordinates[position]) index += index < 0 ? x.type().dims[position] : 0;
  SL_ASSIGN(const Tensor taken, TakeGrid(x, coordinates));
  return ReshapeTensor(taken, type.dims);
}

Result<Tensor> RepeatTensor(const Tensor& x, llvm::ArrayRef<int64_t> dims) {
  SL_ASSIGN(const std::vector<int64_t> positions, RepeatPositions(x.type().dims, dims));
  return TakeElements({&x}, dims, positions);
}

Result<Tensor> SelectTensor(const Tensor& condition, const Tensor& a, const Tensor& b) {
  SL_ASSIGN(const Type branches, BroadcastType(a.type().dtype, a.type(), b.type()));
  SL_ASSIGN(const Type type, BroadcastType(branches.dtype, branches, condition.type()));
  SL_ASSIGN(const Tensor repeated, RepeatTensor(condition, type.dims));
  SL_ASSIGN(const std::vector<double> flags, repeated.Doubles());
  SL_ASSIGN(std::vector<int64_t> positions, RepeatPositions(a.type().dims, type.dims));
  SL_ASSIGN(const std::vector<int64_t> from_b, RepeatPositions(b.type().dims, type.dims));
  const int64_t first_of_b = Product(a.type().dims);
  for (size_t i = 0; i < positions.size(); ++i) {
    if (flags[i] == 0) positions[i] = first_of_b + from_b[i];
  }
  return TakeElements({&a, &b}, type.dims, positions);
}

Result<Tensor> CastTensor(const Tensor& x, DType dtype) {
  const Type type = Type::Tensor(dtype, x.type().dims);
  if (IsWhole(x.type().dtype) && IsWhole(dtype)) {
    SL_ASSIGN(const std::vector<int64_t> values, x.Ints());
    return Tensor::FromInts(type, values);
  }
  SL_ASSIGN(const std::vector<double> values, x.Doubles());
  Tensor result = Tensor::FromDoubles(type, values);
  if (!result.in_memory()) return Fail("cannot compute in {}", DTypeName(dtype));
  return result;
}

Result<Tensor> MapTensor(const Tensor& x, llvm::function_ref<double(double)> function) {
  SL_ASSIGN(std::vector<double> values, x.Doubles());
  for (double& value : values) value = function(value);
  return Tensor::FromDoubles(x.type(), values);
}

Result<Tensor> RangeTensor(const Type& type, double start, double step) {
  SL_ASSIGN(const size_t count, Count(type.dims));
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = start + static_cast<double>(i) * step;
  return Tensor::FromDoubles(type, values);
}

Result<Tensor> CombineTensors(Arithmetic operation, const Tensor& a, const Tensor& b) {
  const DType dtype = operation >= Arithmetic::kEqual ? DType::kBool : a.type().dtype;
  SL_ASSIGN(const Type type, BroadcastType(dtype, a.type(), b.type()));
  SL_ASSIGN(const std::vector<int64_t> from_a, RepeatPositions(a.type().dims, type.dims));
  SL_ASSIGN(const std::vector<int64_t> from_b, RepeatPositions(b.type().dims, type.dims));
  if (IsWhole(a.type().dtype) && IsWhole(b.type().dtype)) {
    SL_ASSIGN(const auto values, Combine(operation, a.Ints(), from_a, b.Ints(), from_b));
    return Tensor::FromInts(type, values);
  }
  SL_ASSIGN(const auto values, Combine(operation, a.Doubles(), from_a, b.Doubles(), from_b));
  return Tensor::FromDoubles(type, values);
}

Result<Tensor> ReduceTensor(const Tensor& x, llvm::ArrayRef<int64_t> axes, double initial,
                            llvm::function_ref<double(double, double)> step,
                            llvm::function_ref<double(double, double)> finish) {
  SL_ASSIGN(const Type type, ReduceType(x.type(), axes, true));
  SL_ASSIGN(const size_t count, Count(type.dims));
  SL_ASSIGN(const std::vector<double> values, x.Doubles());
  SL_ASSIGN(const std::vector<int64_t> slots, RepeatPositions(type.dims, x.type().dims));
  std::vector<double> totals(count, initial);
  for (size_t i = 0; i < values.size(); ++i) totals[slots[i]] = step(totals[slots[i]], values[i]);
  const double each = static_cast<double>(values.size()) / static_cast<double>(count);
  for (double& total : totals) total = finish(total, each);
  return Tensor::FromDoubles(type, totals);
}

}  // namespace seamline
