// The tensors that evaluators compute with: typed, strided views of shared memory.
//
// Transposing, slicing and broadcasting make another view and copy nothing, and a weight is a view
// of its mapped file. Only the code that has just made an array writes to it. Axes may count from
// the end. Whatever does not fit throws a Fault.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/eval/fault.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline::eval {

using Axes = llvm::ArrayRef<int64_t>;

struct Array {
  // Row-major, with its elements not yet set.
  static Array Empty(DType dtype, Axes dims);
  // One element, seen at every position.
  static Array Full(DType dtype, Axes dims, double value);
  static Array OfInts(Axes dims, llvm::ArrayRef<int64_t> values);
  static Array OfDoubles(Axes dims, llvm::ArrayRef<double> values);
  // A view that keeps `tensor` alive. Elements narrower than a byte are unpacked.
  static Array Of(TensorPtr tensor);

  // False for an operand that was left out.
  explicit operator bool() const { return dtype != DType::kUnknown; }
  int64_t rank() const { return static_cast<int64_t>(dims.size()); }
  int64_t size() const { return Product(dims); }
  int64_t width() const { return BitWidth(dtype) / 8; }
  size_t axis(int64_t axis) const;
  int64_t dim(int64_t at) const { return dims[axis(at)]; }
  Type type() const { return Type::Tensor(dtype, dims); }
  // Row-major, without gaps.
  bool dense() const;
  bool aligned() const { return reinterpret_cast<uintptr_t>(data) % width() == 0; }

  // The elements of what Empty or Convert gave.
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  std::vector<int64_t> Ints() const;
  std::vector<double> Doubles() const;
  double Number() const;  // the only element

  DType dtype = DType::kUnknown;  // at least a byte wide
  Dims dims;
  Dims strides;  // in elements; 0 along an axis that repeats, and negative along a reversed one
  char* data = nullptr;
  std::shared_ptr<const void> owner;
};

// The type in which an array holds elements of this type: int8 for int4, say.
DType StorageOf(DType dtype);
// Integers and bools.
bool IsWhole(DType dtype);
// Those, and floats of 16 bits or more. Arrays of other types can only be moved.
bool IsNumeric(DType dtype);
bool IsHalf(DType dtype);  // fp16 or bf16

// 0, 1, ... or from `begin`, up to but without `end`.
Dims Iota(int64_t begin, int64_t end);
// All of these lists, one after another.
Dims Joined(std::initializer_list<Axes> lists);

// Views. Reshape copies if it has to; one size may be -1.
Array Reshape(const Array& x, Axes dims);
Array Transpose(const Array& x, Axes perm);
Array MoveAxis(const Array& x, int64_t from, int64_t to);
Array Slice(const Array& x, int64_t axis, int64_t start, int64_t count, int64_t step = 1);
// The slice at `index`, without its axis.
Array Pick(const Array& x, int64_t axis, int64_t index);
Array AddAxis(const Array& x, int64_t axis);
Array Expand(const Array& x, Axes dims);
// A vector, shaped to broadcast along one axis of a tensor of that rank. Nothing for nothing.
Array Along(const Array& vector, int64_t axis, int64_t rank);

// Writes `from`, broadcast and converted, over `to`. Floats round to nearest even, integers wrap,
// and a fraction is cut off.
void Copy(const Array& from, const Array& to);
// Dense, aligned and of that type; `x` itself if it is so already.
Array Convert(const Array& x, DType dtype);
// The same, but never `x` itself, so that it can be written to.
Array Clone(const Array& x, DType dtype);

// Shares the array's memory where it can.
Tensor ToTensor(const Array& x, DType dtype);

}  // namespace seamline::eval
