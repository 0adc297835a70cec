// How far one tensor is from another, and in what way.
#pragma once

#include <cmath>
#include <cstdint>

#include "ir/eval/array.h"

namespace seamline {

// The smallest normal fp16 number. Below it, digits are lost.
inline constexpr double kSmallestHalf = 0x1p-14;
inline constexpr double kLargestHalf = 65504;

// Of the elements that are not NaN.
struct ValueRange {
  bool empty() const { return low > high; }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
};

struct Difference {
  // The largest difference over the largest expected magnitude. Infinite if only one side of some
  // element is infinite or NaN.
  double error() const { return broken() ? HUGE_VAL : finite_error(); }
  // The same, of the elements that are finite on both sides.
  double finite_error() const;
  bool broken() const { return overflowed > 0 || nans > 0; }
  double share(int64_t part) const {
    return static_cast<double>(part) / static_cast<double>(count > 0 ? count : 1);
  }
  void Merge(const Difference& other);

  int64_t count = 0;
  int64_t unequal = 0;
  int64_t overflowed = 0;       // infinite on one side
  int64_t overflowed_down = 0;  // those of them that are -inf
  int64_t nans = 0;             // NaN on one side
  int64_t shared_nans = 0;
  int64_t underflowed = 0;  // expected below kSmallestHalf, and off by more than a twentieth
  double largest_gap = 0;
  double expected_at_gap = 0;  // the magnitude there
  double magnitude = 0;        // the largest finite one that is expected
  double actual_magnitude = 0;
  ValueRange actual;
  ValueRange expected;
};

// For numeric arrays of one shape.
Difference Compare(const eval::Array& actual, const eval::Array& expected);

}  // namespace seamline
