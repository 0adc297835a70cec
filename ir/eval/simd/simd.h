// The few loops that decide a run's speed, compiled once for each family of vector instructions.
// A portable x86-64 build has only SSE2, so the family is chosen when the program runs.
#pragma once

#include <cstdint>

namespace seamline::eval {

// c[rows, columns] += a[rows, depth] * b[depth, columns]. Each matrix is row-major with its own
// distance between rows; a transposed `b` is stored as [columns, depth].
struct Gemm {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  const float* a = nullptr;
  int64_t a_stride = 0;
  const float* b = nullptr;
  int64_t b_stride = 0;
  bool b_transposed = false;
  float* c = nullptr;
  int64_t c_stride = 0;
};

// Simd::filter works on this many elements at a time, so its buffers need as many to spare.
inline constexpr int64_t kFilterBlock = 64;

struct Simd {
  void (*gemm)(const Gemm& product);
  // out[i] = bias + the sum over t of weights[t] * in[offsets[t] + i].
  void (*filter)(const float* in, const int64_t* offsets, const float* weights, int64_t taps,
                 float bias, float* out, int64_t count);
  // `in` and `out` must not overlap.
  void (*exp)(const float* in, float* out, int64_t count);
  void (*tanh)(const float* in, float* out, int64_t count);
  void (*erf)(const float* in, float* out, int64_t count);
  void (*clip)(const float* in, float* out, int64_t count, float low, float high);
  // The halves need not be aligned.
  void (*from_half)(const char* in, float* out, int64_t count);
  void (*to_half)(const float* in, char* out, int64_t count);
};

// The fastest that this processor has.
const Simd& BestSimd();

// Each only where the processor has its instructions.
Simd PortableSimd();
Simd Avx2Simd();
Simd Avx512Simd();

}  // namespace seamline::eval
