// Bounds that hold for a model in any format. docs/reference/limits.md lists all of them.
#pragma once

#include <cstddef>

namespace seamline {

// Rules look at each axis, some at each pair, and a chain of gathers doubles the rank at each step.
inline constexpr size_t kMaxTensorRank = 32;

// Text is held in memory whole. A million ops take about 100 MiB as MIL text.
inline constexpr size_t kMaxTextBytes = size_t{512} << 20;

}  // namespace seamline
