// Reading a tensor between its elements. A position counts elements: 0 is the centre of the first.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <vector>

#include "ir/eval/array.h"
#include "ir/eval/kernels/movement.h"

namespace seamline::eval {

enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };

struct Resizing {
  Interpolation interpolation = Interpolation::kLinear;
  double cubic = -0.75;          // the coefficient of Keys' kernel
  bool exclude_outside = false;  // taps beyond the ends weigh nothing, instead of repeating the end
};

// Gives one axis `count` elements, the i-th from `position(i)`. kNearest rounds down.
Array ResizeAxis(const Array& x, int64_t axis, int64_t count,
                 llvm::function_ref<double(double)> position, const Resizing& how);

struct Sampling {
  bool nearest = false;  // rounds half to even; else bilinear
  Border border = Border::kConstant;
  double constant = 0;
};

// x[N, C, H, W] at the positions in rows[N, H2, W2] and columns, which broadcast to one shape.
Array SampleImage(const Array& x, const Array& rows, const Array& columns, const Sampling& how,
                  DType dtype);
// From coordinates in which -1 and 1 are the ends of an axis: the centres of its outer elements
// with `align_corners`, else their outer edges.
Array Unnormalised(const Array& coordinates, int64_t size, bool align_corners);

// Greedy non-maximum suppression. `boxes` has four numbers each: two opposite corners. Gives the
// kept ones among `candidates`, which come best first; only those of one `classes` entry compete.
std::vector<int64_t> Suppress(llvm::ArrayRef<double> boxes, llvm::ArrayRef<int64_t> candidates,
                              llvm::ArrayRef<int64_t> classes, double overlap, int64_t most);
// From [..., (x, y, width, height)].
Array CornersOf(const Array& centred);

}  // namespace seamline::eval
