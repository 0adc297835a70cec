#include "ir/eval/rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ir/eval/parallel.h"
#include "ir/eval/simd/simd.h"

namespace seamline::eval {
namespace {

// How elements are stored, where no plain C++ type says it.
struct StoredHalf {
  uint16_t bits;
};
struct StoredBrain {
  uint16_t bits;
};
struct StoredBool {
  uint8_t byte;
};

template <typename Visit>
void WithStorage(DType dtype, Visit visit) {
  switch (dtype) {
      // clang-format off
    case DType::kBool: return visit(StoredBool());
    case DType::kFp16: return visit(StoredHalf());
    case DType::kBf16: return visit(StoredBrain());
    // NOLINTNEXTLINE(bugprone-branch-clone): the branches differ in type.
    case DType::kFp32: return visit(float());
    case DType::kFp64: return visit(double());
    case DType::kInt8: return visit(int8_t());
    case DType::kInt16: return visit(int16_t());
    case DType::kInt32: return visit(int32_t());
    case DType::kInt64: return visit(int64_t());
    case DType::kUint8: return visit(uint8_t());
    case DType::kUint16: return visit(uint16_t());
    case DType::kUint32: return visit(uint32_t());
    case DType::kUint64: return visit(uint64_t());
    default: Throw("cannot compute in {}", DTypeName(dtype));
      // clang-format on
  }
}

template <typename To, typename From>
To Converted(From value) {
  if constexpr (std::is_same_v<From, StoredHalf>) {
    return Converted<To>(HalfToDouble(value.bits));
  } else if constexpr (std::is_same_v<From, StoredBrain>) {
    return Converted<To>(std::bit_cast<float>(uint32_t{value.bits} << 16));
  } else if constexpr (std::is_same_v<From, StoredBool>) {
    return value.byte != 0 ? 1 : 0;
  } else if constexpr (std::is_same_v<To, StoredHalf>) {
    return {DoubleToHalf(static_cast<double>(value))};
  } else if constexpr (std::is_same_v<To, StoredBrain>) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    const uint32_t rounded = bits + 0x7FFF + ((bits >> 16) & 1);
    return {static_cast<uint16_t>(std::isnan(value) ? 0x7FC0 : rounded >> 16)};
  } else if constexpr (std::is_same_v<To, StoredBool>) {
    return {value != 0};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr double kLargest = 0x1.fffffffffffffp62;
    if (std::isnan(value)) return 0;
    return static_cast<To>(static_cast<int64_t>(std::clamp<double>(value, -0x1p63, kLargest)));
  } else {
    return static_cast<To>(value);
  }
}

template <size_t kWidth>
void MoveElements(const Row& from, int64_t count, const Row& to) {
  constexpr auto kStep = static_cast<int64_t>(kWidth);
  const char* in = from.data;
  char* out = to.data;
  const int64_t in_step = from.stride * kStep;
  const int64_t out_step = to.stride * kStep;
  if (from.stride == 1 && to.stride == 1) {
    std::memcpy(out, in, static_cast<size_t>(count) * kWidth);
    return;
  }
  for (int64_t i = 0; i < count; ++i) std::memcpy(out + i * out_step, in + i * in_step, kWidth);
}

// Halves go through the processor's own conversion, which wants them side by side.
template <typename T>
void ReadHalves(const Row& row, int64_t count, T* out) {
  char halves[2 * kRowLength];
  float floats[kRowLength];
  for (int64_t done = 0; done < count; done += kRowLength) {
    const int64_t part = std::min(count - done, kRowLength);
    const Row from = {row.data + 2 * done * row.stride, row.stride, row.dtype};
    if (row.stride != 1) MoveElements<2>(from, part, {halves, 1, row.dtype});
    const char* in = row.stride == 1 ? from.data : halves;
    if constexpr (std::is_same_v<T, float>) {
      BestSimd().from_half(in, out + done, part);
    } else {
      BestSimd().from_half(in, floats, part);
      std::transform(floats, floats + part, out + done, Converted<T, float>);
    }
  }
}

}  // namespace

void ForEachRow(llvm::ArrayRef<Array> arrays, llvm::function_ref<void(const Row*, int64_t)> body) {
  if (arrays[0].size() == 0) return;
  // Innermost first. Axes along which every array steps evenly become one.
  Dims sizes;
  llvm::SmallVector<Dims, 5> strides(arrays.size());
  for (size_t axis = arrays[0].dims.size(); axis-- > 0;) {
    const int64_t size = arrays[0].dims[axis];
    if (size == 1) continue;
    bool joins = !sizes.empty();
    for (size_t i = 0; joins && i < arrays.size(); ++i) {
      joins = arrays[i].strides[axis] == strides[i].back() * sizes.back();
    }
    if (joins) {
      sizes.back() *= size;
      continue;
    }
    sizes.push_back(size);
    for (size_t i = 0; i < arrays.size(); ++i) strides[i].push_back(arrays[i].strides[axis]);
  }
  if (sizes.empty()) {
    sizes = {1};
    for (Dims& steps : strides) steps = {1};
  }
  const int64_t length = sizes[0];
  llvm::SmallVector<Row, 5> first;
  for (size_t i = 0; i < arrays.size(); ++i) {
    first.push_back({arrays[i].data, strides[i][0], arrays[i].dtype});
    strides[i][0] *= kRowLength;
    for (int64_t& stride : strides[i]) stride *= arrays[i].width();
  }
  // From here on the innermost axis counts rows, and strides count bytes.
  sizes[0] = (length + kRowLength - 1) / kRowLength;
  ParallelFor(Product(sizes), std::min(length, kRowLength), [&](int64_t begin, int64_t end) {
    llvm::SmallVector<Row, 5> rows = first;
    Dims at(sizes.size(), 0);
    const auto move = [&](size_t axis, int64_t steps) {
      at[axis] += steps;
      for (size_t i = 0; i < rows.size(); ++i) rows[i].data += steps * strides[i][axis];
    };
    int64_t rest = begin;
    for (size_t axis = 0; axis < sizes.size(); rest /= sizes[axis++]) {
      move(axis, rest % sizes[axis]);
    }
    for (int64_t row = begin;;) {
      body(rows.data(), std::min(length - at[0] * kRowLength, kRowLength));
      if (++row == end) break;
      size_t axis = 0;
      for (; at[axis] + 1 == sizes[axis]; ++axis) move(axis, -at[axis]);
      move(axis, 1);
    }
  });
}

template <typename T>
void ReadRow(const Row& row, int64_t count, T* buffer) {
  if (count == 0) return;
  if (row.stride == 0 && count > 1) {
    ReadRow({row.data, 1, row.dtype}, 1, buffer);
    std::fill(buffer + 1, buffer + count, T{buffer[0]});
    return;
  }
  if (row.dtype == kDTypeOf<T>) {
    return MoveElements<sizeof(T)>(row, count, {reinterpret_cast<char*>(buffer), 1, row.dtype});
  }
  if (row.dtype == DType::kFp16) return ReadHalves(row, count, buffer);
  WithStorage(row.dtype, [=, in = row.data, stride = row.stride](auto stored) {
    const int64_t step = stride * static_cast<int64_t>(sizeof stored);
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&stored, in + i * step, sizeof stored);
      buffer[i] = Converted<T>(stored);
    }
  });
}

template <typename T>
const T* LoadRow(const Row& row, int64_t count, T* buffer) {
  if (row.holds<T>()) return reinterpret_cast<const T*>(row.data);
  ReadRow(row, count, buffer);
  return buffer;
}

template <typename T>
void StoreRow(const T* values, int64_t count, const Row& row) {
  char* bytes = const_cast<char*>(reinterpret_cast<const char*>(values));
  if (bytes == row.data) return;
  if (row.dtype == kDTypeOf<T>) return MoveElements<sizeof(T)>({bytes, 1, row.dtype}, count, row);
  if constexpr (std::is_same_v<T, float>) {
    if (row.dtype == DType::kFp16 && row.stride == 1) {
      return BestSimd().to_half(values, row.data, count);
    }
  }
  WithStorage(row.dtype, [=, out = row.data, stride = row.stride](auto stored) {
    const int64_t step = stride * static_cast<int64_t>(sizeof stored);
    for (int64_t i = 0; i < count; ++i) {
      stored = Converted<decltype(stored)>(values[i]);
      std::memcpy(out + i * step, &stored, sizeof stored);
    }
  });
}

void MoveRow(const Row& from, int64_t count, const Row& to) {
  switch (BitWidth(from.dtype)) {
      // clang-format off
    case 8: return MoveElements<1>(from, count, to);
    case 16: return MoveElements<2>(from, count, to);
    case 32: return MoveElements<4>(from, count, to);
    case 64: return MoveElements<8>(from, count, to);
    default: return MoveElements<16>(from, count, to);
      // clang-format on
  }
}

template void ReadRow(const Row&, int64_t, float*);
template void ReadRow(const Row&, int64_t, double*);
template void ReadRow(const Row&, int64_t, int64_t*);
template const float* LoadRow(const Row&, int64_t, float*);
template const double* LoadRow(const Row&, int64_t, double*);
template const int64_t* LoadRow(const Row&, int64_t, int64_t*);
template void StoreRow(const float*, int64_t, const Row&);
template void StoreRow(const double*, int64_t, const Row&);
template void StoreRow(const int64_t*, int64_t, const Row&);

}  // namespace seamline::eval
