#include "ir/eval/array.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>

#include "ir/eval/parallel.h"
#include "ir/eval/rows.h"
#include "ir/ops/shapes.h"

namespace seamline::eval {
namespace {

Dims DenseStrides(Axes dims) {
  Dims strides(dims.size(), Product(dims) == 0 ? 0 : 1);
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

// Elements of 1 to 7 bits, packed from the least significant bit.
Array Unpacked(const Type& type, std::string_view bytes) {
  Array out = Array::Empty(StorageOf(type.dtype), type.dims);
  const int bits = BitWidth(type.dtype);
  const int sign = IsSignedInteger(type.dtype) ? 1 << (bits - 1) : 0;
  ParallelFor(out.size(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const auto at = static_cast<size_t>(i * bits / 8);
      const auto shift = static_cast<int>(i * bits % 8);
      int word = static_cast<uint8_t>(bytes[at]);
      if (shift + bits > 8) word |= static_cast<uint8_t>(bytes[at + 1]) << 8;
      out.data[i] = static_cast<char>((((word >> shift) & ((1 << bits) - 1)) ^ sign) - sign);
    }
  });
  return out;
}

template <typename T>
Array FromValues(Axes dims, llvm::ArrayRef<T> values) {
  Array out = Array::Empty(kDTypeOf<T>, dims);
  Require(std::cmp_equal(out.size(), values.size()), "the values do not fill their shape");
  llvm::copy(values, out.as<T>());
  return out;
}

template <typename T>
std::vector<T> ValuesOf(const Array& x) {
  const Array dense = Convert(x, kDTypeOf<T>);
  return {dense.as<T>(), dense.as<T>() + dense.size()};
}

template <typename T>
void ConvertRows(const Array& from, const Array& to) {
  ForEachRow({from, to}, [](const Row* rows, int64_t count) {
    T buffer[kRowLength];
    StoreRow(LoadRow(rows[0], count, OutputRow(rows[1], buffer)), count, rows[1]);
  });
}

// Whether a float holds every value of this type.
bool FitsFloat(DType dtype) { return dtype == DType::kFp32 || BitWidth(dtype) <= 16; }

}  // namespace

DType StorageOf(DType dtype) {
  if (!IsInteger(dtype) || BitWidth(dtype) >= 8) return dtype;
  return IsSignedInteger(dtype) ? DType::kInt8 : DType::kUint8;
}

bool IsWhole(DType dtype) { return IsInteger(dtype) || dtype == DType::kBool; }
bool IsHalf(DType dtype) { return dtype == DType::kFp16 || dtype == DType::kBf16; }

bool IsNumeric(DType dtype) {
  return IsWhole(dtype) || IsHalf(dtype) || dtype == DType::kFp32 || dtype == DType::kFp64;
}

Dims Iota(int64_t begin, int64_t end) {
  Dims list(static_cast<size_t>(std::max<int64_t>(end - begin, 0)));
  std::iota(list.begin(), list.end(), begin);
  return list;
}

Dims Joined(std::initializer_list<Axes> lists) {
  Dims joined;
  for (const Axes list : lists) llvm::append_range(joined, list);
  return joined;
}

Array Array::Empty(DType dtype, Axes dims) {
  Array out = {StorageOf(dtype), Dims(dims.begin(), dims.end())};
  if (out.width() == 0) Throw("cannot compute in {}", DTypeName(dtype));
  // An empty tensor can claim any size for free, but some loops walk its other axes.
  double claimed = 1;
  for (const int64_t dim : dims) claimed *= static_cast<double>(std::max<int64_t>(dim, 1));
  if (out.size() < 0 || claimed > (out.size() == 0 ? 0x1p28 : 0x1p38)) {
    Throw("cannot compute a tensor of shape {}", FormatDims(dims));
  }
  out.strides = DenseStrides(dims);
  out.data = static_cast<char*>(::operator new(static_cast<size_t>(out.size() * out.width())));
  out.owner = std::shared_ptr<void>(out.data, [](void* data) { ::operator delete(data); });
  return out;
}

Array Array::Full(DType dtype, Axes dims, double value) {
  return Expand(Convert(OfDoubles({}, {value}), dtype), dims);
}

Array Array::OfInts(Axes dims, llvm::ArrayRef<int64_t> values) { return FromValues(dims, values); }
Array Array::OfDoubles(Axes dims, llvm::ArrayRef<double> values) {
  return FromValues(dims, values);
}

Array Array::Of(TensorPtr tensor) {
  const Type& type = tensor->type();
  const std::string_view bytes = Must(tensor->Bytes());
  if (StorageOf(type.dtype) != type.dtype) return Unpacked(type, bytes);
  if (BitWidth(type.dtype) < 8 || bytes.empty()) return Empty(type.dtype, type.dims);
  return {type.dtype, type.dims, DenseStrides(type.dims), const_cast<char*>(bytes.data()),
          std::move(tensor)};
}

size_t Array::axis(int64_t axis) const {
  if (axis >= -rank() && axis < rank()) return static_cast<size_t>(axis < 0 ? axis + rank() : axis);
  throw Fault{NormalizeAxis(axis, dims.size()).error()};
}

bool Array::dense() const {
  if (size() == 0) return true;
  int64_t expected = 1;
  for (size_t i = dims.size(); i-- > 0; expected *= dims[i]) {
    if (dims[i] != 1 && strides[i] != expected) return false;
  }
  return true;
}

std::vector<int64_t> Array::Ints() const { return ValuesOf<int64_t>(*this); }
std::vector<double> Array::Doubles() const { return ValuesOf<double>(*this); }

double Array::Number() const {
  if (size() != 1) Throw("expected one number, found {}", type().ToString());
  return Doubles()[0];
}

Array Reshape(const Array& x, Axes dims) {
  Dims sizes(dims.begin(), dims.end());
  if (auto* open = llvm::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    *open = x.size() / std::max<int64_t>(Product(sizes), 1);
  }
  if (Product(sizes) != x.size()) {
    Throw("cannot reshape {} to {}", FormatDims(x.dims), FormatDims(sizes));
  }
  if (x.size() == 0) return Array::Empty(x.dtype, sizes);
  // It stays a view if each new axis lies within a run of old ones that step evenly.
  Dims strides(sizes.size(), 0);
  size_t old = x.dims.size();
  int64_t left = 1;
  int64_t stride = 0;
  for (size_t i = sizes.size(); i-- > 0;) {
    while (left % sizes[i] != 0) {
      if (x.dims[--old] == 1) continue;
      if (left == 1) stride = x.strides[old];
      if (x.strides[old] != stride * left) return Reshape(Clone(x, x.dtype), sizes);
      left *= x.dims[old];
    }
    strides[i] = stride;
    stride *= sizes[i];
    left /= sizes[i];
  }
  return {x.dtype, sizes, strides, x.data, x.owner};
}

Array Transpose(const Array& x, Axes perm) {
  Array out = x;
  out.dims = Must(TransposeType(x.type(), perm)).dims;
  for (size_t i = 0; i < perm.size(); ++i) out.strides[i] = x.strides[x.axis(perm[i])];
  return out;
}

Array MoveAxis(const Array& x, int64_t from, int64_t to) {
  Dims perm = Iota(0, x.rank());
  perm.erase(perm.begin() + x.axis(from));
  perm.insert(perm.begin() + x.axis(to), from);
  return Transpose(x, perm);
}

Array Slice(const Array& x, int64_t axis, int64_t start, int64_t count, int64_t step) {
  const size_t at = x.axis(axis);
  const int64_t size = x.dims[at];
  Array out = x;
  out.dims[at] = count;
  if (count == 0) return out;
  if (count == 1) step = 1;
  if (count < 0 || start < 0 || start >= size || step == 0 ||
      count - 1 > (step > 0 ? size - 1 - start : -start) / step) {
    Throw("a slice of {} from {} does not fit an axis of {}", count, start, size);
  }
  if (x.size() > 0) out.data += start * x.strides[at] * x.width();
  out.strides[at] *= step;
  return out;
}

Array Pick(const Array& x, int64_t axis, int64_t index) {
  Array out = Slice(x, axis, index, 1);
  out.dims.erase(out.dims.begin() + x.axis(axis));
  out.strides.erase(out.strides.begin() + x.axis(axis));
  return out;
}

Array AddAxis(const Array& x, int64_t axis) {
  const size_t at = Must(NormalizeAxis(axis, x.dims.size() + 1));
  Array out = x;
  out.dims.insert(out.dims.begin() + at, 1);
  out.strides.insert(out.strides.begin() + at, 0);
  return out;
}

Array Expand(const Array& x, Axes dims) {
  Require(static_cast<bool>(x), "an operand is missing");
  Array out = {x.dtype, Dims(dims.begin(), dims.end()), Dims(dims.size(), 0), x.data, x.owner};
  bool fits = x.dims.size() <= dims.size() && out.size() >= 0;
  for (size_t back = 1; fits && back <= x.dims.size(); ++back) {
    const size_t from = x.dims.size() - back;
    if (x.dims[from] == 1) continue;
    fits = x.dims[from] == dims[dims.size() - back];
    out.strides[dims.size() - back] = x.strides[from];
  }
  if (!fits) Throw("{} does not broadcast to {}", FormatDims(x.dims), FormatDims(dims));
  return out;
}

Array Along(const Array& vector, int64_t axis, int64_t rank) {
  if (!vector) return vector;
  if (vector.size() == 1) return Reshape(vector, {});
  Dims dims(static_cast<size_t>(rank), 1);
  dims[Must(NormalizeAxis(axis, dims.size()))] = vector.size();
  return Reshape(vector, dims);
}

void Copy(const Array& from, const Array& to) {
  const Array source = Expand(from, to.dims);
  if (from.dtype == to.dtype) {
    return ForEachRow({source, to},
                      [](const Row* rows, int64_t count) { MoveRow(rows[0], count, rows[1]); });
  }
  if (IsWhole(from.dtype) && IsWhole(to.dtype)) return ConvertRows<int64_t>(source, to);
  if (FitsFloat(from.dtype) && FitsFloat(to.dtype)) return ConvertRows<float>(source, to);
  ConvertRows<double>(source, to);
}

Array Convert(const Array& x, DType dtype) {
  return x && x.dtype == StorageOf(dtype) && x.dense() && x.aligned() ? x : Clone(x, dtype);
}

Array Clone(const Array& x, DType dtype) {
  Array out = Array::Empty(dtype, x.dims);
  Copy(x, out);
  return out;
}

Tensor ToTensor(const Array& x, DType dtype) {
  Type type = Type::Tensor(dtype, x.dims);
  if (StorageOf(dtype) != dtype) return Tensor::FromInts(std::move(type), x.Ints());
  const Array dense = Convert(x, dtype);
  const std::string_view bytes(dense.data, static_cast<size_t>(dense.size() * dense.width()));
  return Tensor::FromView(std::move(type), {bytes, dense.owner});
}

}  // namespace seamline::eval
