// The routines of simd.h, for whichever instructions the including file has turned on. They are
// local to that file, which is therefore never compiled together with another.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <cstring>
#include <unsupported/Eigen/SpecialFunctions>

#include "ir/eval/simd/simd.h"

namespace seamline::eval {
namespace {

template <int kOrder>
using Strided = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, kOrder>;
template <typename Matrix>
using Mapped = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

template <int kOrderOfB>
void MultiplyAs(const Gemm& p) {
  using Stride = Eigen::OuterStride<>;
  const Mapped<const Strided<Eigen::RowMajor>> a(p.a, p.rows, p.depth, Stride(p.a_stride));
  const Mapped<const Strided<kOrderOfB>> b(p.b, p.depth, p.columns, Stride(p.b_stride));
  Mapped<Strided<Eigen::RowMajor>> c(p.c, p.rows, p.columns, Stride(p.c_stride));
  c.noalias() += a * b;
}

inline void Multiply(const Gemm& p) {
  if (p.b_transposed) return MultiplyAs<Eigen::ColMajor>(p);
  MultiplyAs<Eigen::RowMajor>(p);
}

// One of the processor's vectors. GCC does not inline Eigen's small expressions under a pragma.
constexpr int64_t kLanes = Eigen::internal::packet_traits<float>::size;
// NOLINTNEXTLINE(modernize-use-using): only a typedef lowers the alignment in both compilers
typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

inline void Filter(const float* in, const int64_t* offsets, const float* weights, int64_t taps,
                   float bias, float* out, int64_t count) {
  static_assert(kFilterBlock % (4 * kLanes) == 0);
  // Four sums in registers, so that one multiply-add need not wait for the last.
  for (int64_t i = 0; i < count; i += 4 * kLanes) {
    Lanes s0 = Lanes{} + bias;
    Lanes s1 = s0;
    Lanes s2 = s0;
    Lanes s3 = s0;
    for (int64_t t = 0; t < taps; ++t) {
      const Lanes* from = reinterpret_cast<const Lanes*>(in + offsets[t] + i);
      s0 += weights[t] * from[0];
      s1 += weights[t] * from[1];
      s2 += weights[t] * from[2];
      s3 += weights[t] * from[3];
    }
    Lanes* to = reinterpret_cast<Lanes*>(out + i);
    to[0] = s0;
    to[1] = s1;
    to[2] = s2;
    to[3] = s3;
  }
}

// Eigen treats the elements before an aligned address, and those after the last whole vector, with
// other formulas. Whole blocks make a result the same wherever its element lies in memory.
using Block = Eigen::Array<float, 16, 1>;

template <void (*kApply)(Block&)>
[[gnu::flatten]] void InBlocks(const float* in, float* out, int64_t count) {
  Block block;
  int64_t i = 0;
  for (; i + block.size() <= count; i += block.size()) {
    block = Block::Map(in + i);
    kApply(block);
    Block::Map(out + i) = block;
  }
  if (i == count) return;
  const size_t rest = static_cast<size_t>(count - i) * sizeof(float);
  block.setZero();
  std::memcpy(block.data(), in + i, rest);
  kApply(block);
  std::memcpy(out + i, block.data(), rest);
}

inline void ExpOfBlock(Block& block) { block = block.exp(); }
inline void TanhOfBlock(Block& block) { block = block.tanh(); }
inline void ErfOfBlock(Block& block) { block = block.erf(); }

// Eigen stops at the smallest normal number, but a masked score must weigh exactly nothing.
inline void Exp(const float* in, float* out, int64_t count) {
  InBlocks<ExpOfBlock>(in, out, count);
  for (int64_t i = 0; i < count; ++i) {
    const float power = out[i];
    out[i] = in[i] < -87.3F ? 0 : power;
  }
}

// Keeps NaN.
inline void Clip(const float* in, float* out, int64_t count, float low, float high) {
  for (int64_t i = 0; i < count; ++i) {
    const float raised = in[i] < low ? low : in[i];
    out[i] = raised > high ? high : raised;
  }
}

inline void FromHalf(const char* in, float* out, int64_t count) {
  int64_t i = 0;
#ifdef EIGEN_VECTORIZE_AVX2
  for (; i + 8 <= count; i += 8) {
    __m128i halves;
    std::memcpy(&halves, in + 2 * i, sizeof halves);
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(halves));
  }
#endif
  for (; i < count; ++i) {
    uint16_t bits = 0;
    std::memcpy(&bits, in + 2 * i, sizeof bits);
    out[i] = Eigen::numext::bit_cast<Eigen::half>(bits);
  }
}

inline void ToHalf(const float* in, char* out, int64_t count) {
  int64_t i = 0;
#ifdef EIGEN_VECTORIZE_AVX2
  for (; i + 8 <= count; i += 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
    std::memcpy(out + 2 * i, &halves, sizeof halves);
  }
#endif
  for (; i < count; ++i) {
    const auto bits = Eigen::numext::bit_cast<uint16_t>(Eigen::half(in[i]));
    std::memcpy(out + 2 * i, &bits, sizeof bits);
  }
}

constexpr Simd kRoutines = {Multiply, Filter,   Exp,   InBlocks<TanhOfBlock>, InBlocks<ErfOfBlock>,
                            Clip,     FromHalf, ToHalf};

}  // namespace
}  // namespace seamline::eval
