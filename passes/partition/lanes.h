// A figure in each of 64 scenarios, and the arithmetic of a shortest path on all of them at once.
// With AVX2 it is quicker, and gives the very same figures.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <array>
#include <cstdint>

namespace seamline {

inline constexpr int kScenarios = 64;
using Scenarios = uint64_t;  // a set of them, a bit each

struct alignas(32) Lanes : std::array<double, kScenarios> {};

// A time that each scenario multiplies by a factor of its own.
struct ScaledTime {
  double ms;
  const Lanes& factors;
};

struct LaneRoutines {
  // Lowers `reached` to `least` plus `entry` where that is less, and then adds `step`. Returns the
  // scenarios in which it was not lowered.
  Scenarios (*advance)(Lanes& reached, const Lanes& least, ScaledTime entry, ScaledTime step);
  // Sets `least` to the least of `reached`, and each of `cheapest` to the scenarios in which that
  // one is the last to have it.
  void (*find_cheapest)(llvm::ArrayRef<Lanes> reached, Lanes& least, Scenarios* cheapest);
};

LaneRoutines PortableLaneRoutines();
// The fastest that this processor has.
LaneRoutines BestLaneRoutines();

}  // namespace seamline
