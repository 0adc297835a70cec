// The routines for any processor, and the choice among all of them.
#include "ir/eval/simd/routines.h"

namespace seamline::eval {

Simd PortableSimd() { return kRoutines; }

const Simd& BestSimd() {
  static const Simd best = [] {
#ifdef __x86_64__
    // Every processor with AVX2 and FMA also converts halves.
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      return Avx512Simd();
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Avx2Simd();
#endif
    return PortableSimd();
  }();
  return best;
}

}  // namespace seamline::eval
