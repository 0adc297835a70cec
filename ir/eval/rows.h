// Walking arrays of any type and layout a short row at a time.
//
// A kernel is written once, for contiguous floats, doubles or 64-bit integers. A row that is stored
// in another way passes through a small buffer, so no tensor is ever widened as a whole.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <type_traits>

#include "ir/eval/array.h"

namespace seamline::eval {

inline constexpr int64_t kRowLength = 2048;

template <typename T>
inline constexpr DType kDTypeOf = std::is_same_v<T, float>    ? DType::kFp32
                                  : std::is_same_v<T, double> ? DType::kFp64
                                                              : DType::kInt64;

struct Row {
  char* data;
  int64_t stride;  // in elements
  DType dtype;

  template <typename T>
  bool holds() const {
    return dtype == kDTypeOf<T> && stride == 1 &&
           reinterpret_cast<uintptr_t>(data) % sizeof(T) == 0;
  }
};

// The elements of `x` from `offset` on, `stride` apart.
inline Row RowAt(const Array& x, int64_t offset, int64_t stride = 1) {
  return {x.data + offset * x.width(), stride, x.dtype};
}

// Calls `body`, on all cores, with the same row of each array. All have one shape, and no row is
// longer than kRowLength.
void ForEachRow(llvm::ArrayRef<Array> arrays,
                llvm::function_ref<void(const Row* rows, int64_t count)> body);

// The row itself if it holds contiguous T, and else `buffer`, filled.
template <typename T>
const T* LoadRow(const Row& row, int64_t count, T* buffer);
// Always into `buffer`.
template <typename T>
void ReadRow(const Row& row, int64_t count, T* buffer);

// Where to compute what StoreRow will then put in `row`: the row itself, if it can be.
template <typename T>
T* OutputRow(const Row& row, T* buffer) {
  return row.holds<T>() ? reinterpret_cast<T*>(row.data) : buffer;
}
template <typename T>
void StoreRow(const T* values, int64_t count, const Row& row);

// Between rows of one type, whatever it is.
void MoveRow(const Row& from, int64_t count, const Row& to);

}  // namespace seamline::eval
