#include "ir/eval/kernels/random.h"

#include <cmath>
#include <numbers>
#include <random>

namespace seamline::eval {
namespace {

template <typename Draw>
Array Drawn(uint64_t seed, Axes dims, Draw draw) {
  std::mt19937_64 bits(seed);
  const auto unit = [&] { return static_cast<double>(bits() >> 40) * 0x1p-24; };
  Array out = Array::Empty(DType::kFp32, dims);
  for (int64_t i = 0, size = out.size(); i < size; ++i) {
    out.as<float>()[i] = static_cast<float>(draw(unit));
  }
  return out;
}

}  // namespace

Array Uniform(uint64_t seed, Axes dims, double low, double high) {
  return Drawn(seed, dims, [&](const auto& unit) { return low + (high - low) * unit(); });
}

// Box and Muller's transform.
Array Normal(uint64_t seed, Axes dims, double mean, double deviation) {
  return Drawn(seed, dims, [&](const auto& unit) {
    const double radius = std::sqrt(-2 * std::log(1 - unit()));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * unit());
  });
}

}  // namespace seamline::eval
