// Seeded random numbers. The standard library's distributions differ between its makers, so these
// are worked out from the generator's bits.
#pragma once

#include <cstdint>

#include "ir/eval/array.h"

namespace seamline::eval {

// From `low` up to, but without, `high`.
Array Uniform(uint64_t seed, Axes dims, double low = 0, double high = 1);
Array Normal(uint64_t seed, Axes dims, double mean = 0, double deviation = 1);

}  // namespace seamline::eval
