#include "passes/partition/lanes.h"

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace seamline {
namespace {

// The scenarios in which `a` is at most `b`. Compilers do not vectorise this by themselves.
Scenarios AtMost(const Lanes& a, const Lanes& b) {
  using Pair = double __attribute__((vector_size(16)));
  using Bits = Scenarios __attribute__((vector_size(16)));
  Bits some = {0, 0};
  Bits bits = {1, 2};
  for (int i = 0; i < kScenarios; i += 2, bits <<= 2) {
    some |= bits & std::bit_cast<Bits>(Pair{a[i], a[i + 1]} <= Pair{b[i], b[i + 1]});
  }
  return some[0] | some[1];
}

Scenarios AdvanceLanes(Lanes& reached, const Lanes& least, ScaledTime entry, ScaledTime step) {
  Lanes next;
  for (int i = 0; i < kScenarios; ++i) next[i] = least[i] + (entry.ms * entry.factors[i]);
  const Scenarios stays = AtMost(reached, next);
  for (int i = 0; i < kScenarios; ++i) {
    next[i] = (next[i] < reached[i] ? next[i] : reached[i]) + (step.ms * step.factors[i]);
  }
  reached = next;
  return stays;
}

void FindCheapestLanes(llvm::ArrayRef<Lanes> reached, Lanes& least, Scenarios* cheapest) {
  Lanes lowest = reached[0];
  for (const Lanes& other : reached.drop_front()) {
    for (int i = 0; i < kScenarios; ++i) lowest[i] = std::min(lowest[i], other[i]);
  }
  least = lowest;
  Scenarios open = ~Scenarios{0};
  for (size_t at = reached.size(); at-- > 0;) {
    cheapest[at] = open != 0 ? AtMost(reached[at], least) & open : 0;
    open &= ~cheapest[at];
  }
}

#ifdef __x86_64__
// These leave out FMA, which would round differently.
// NOLINTBEGIN(portability-simd-intrinsics)
[[gnu::target("avx2")]] inline Scenarios AtMostFour(__m256d a, __m256d b) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ)));
}

[[gnu::target("avx2")]] Scenarios AdvanceByFours(Lanes& reached, const Lanes& least,
                                                 ScaledTime entry, ScaledTime step) {
  Scenarios stays = 0;
#pragma GCC unroll 16
  for (int i = 0; i < kScenarios; i += 4) {
    const __m256d staying = _mm256_load_pd(&reached[i]);
    const __m256d entering =
        _mm256_load_pd(&least[i]) + (entry.ms * _mm256_load_pd(&entry.factors[i]));
    stays |= AtMostFour(staying, entering) << i;
    _mm256_store_pd(&reached[i], _mm256_min_pd(entering, staying) +
                                     (step.ms * _mm256_load_pd(&step.factors[i])));
  }
  return stays;
}

[[gnu::target("avx2")]] void FindCheapestByFours(llvm::ArrayRef<Lanes> reached, Lanes& least,
                                                 Scenarios* cheapest) {
  // Half of the lanes fit the registers.
  for (int half = 0; half < kScenarios; half += kScenarios / 2) {
    __m256d lowest[8];
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) lowest[i] = _mm256_load_pd(&reached[0][half + (4 * i)]);
    for (const Lanes& other : reached.drop_front()) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        lowest[i] = _mm256_min_pd(lowest[i], _mm256_load_pd(&other[half + (4 * i)]));
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) _mm256_store_pd(&least[half + (4 * i)], lowest[i]);
  }
  Scenarios open = ~Scenarios{0};
  for (size_t at = reached.size(); at-- > 0;) {
    Scenarios here = 0;
    if (open != 0) {
#pragma GCC unroll 16
      for (int i = 0; i < kScenarios; i += 4) {
        here |= AtMostFour(_mm256_load_pd(&reached[at][i]), _mm256_load_pd(&least[i])) << i;
      }
    }
    cheapest[at] = here & open;
    open &= ~here;
  }
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

LaneRoutines PortableLaneRoutines() { return {AdvanceLanes, FindCheapestLanes}; }

LaneRoutines BestLaneRoutines() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return {AdvanceByFours, FindCheapestByFours};
#endif
  return PortableLaneRoutines();
}

}  // namespace seamline
