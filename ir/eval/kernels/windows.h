// Convolutions and pools over one to three axes, which follow the batch and the channels.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <array>
#include <cstdint>

#include "ir/eval/array.h"
#include "ir/ops/shapes.h"

namespace seamline::eval {

// One for each spatial axis, with its padding spelt out.
using Windows = llvm::SmallVector<Window, 3>;

// The spatial sizes of a convolution's weight.
Axes KernelOf(const Array& weight);

// Pads so that `count` windows cover an axis of `size`. An odd amount is larger at the end, or with
// `more_before` at the start.
void PadToCover(Window& window, int64_t size, int64_t count, bool more_before);

// `dims` is the shape of the result. `bias`, a vector, may be left out.
Array Convolve(const Array& x, const Array& weight, const Array& bias, const Windows& windows,
               int64_t groups, Axes dims, DType dtype);
Array ConvolveTransposed(const Array& x, const Array& weight, const Array& bias,
                         const Windows& windows, int64_t groups, Axes dims, DType dtype);

enum class Pooling : uint8_t { kMax, kMean, kMeanWithPadding, kL1, kL2 };
Array Pool(Pooling pooling, const Array& x, const Windows& windows, Axes dims, DType dtype);

}  // namespace seamline::eval
