// How small the NPU's weight compression makes a tensor, estimated from its distribution of values.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace seamline::ethos {

// All that the estimate needs to know of a weight tensor.
struct WeightProfile {
  static constexpr int kLargest = 255;

  // How often each value occurs once its zero point is subtracted, from -kLargest up.
  std::array<uint32_t, 2 * kLargest + 1> counts{};
  // At most two of every four consecutive input channels are non-zero. A U85 skips the others.
  bool two_of_four = false;

  uint32_t& count(int value) { return counts[value + kLargest]; }
  uint32_t count(int value) const { return counts[value + kLargest]; }
  int64_t total() const;
  int distinct() const;
};

// `values` have their zero point subtracted; each run of `depth` holds one tap's input channels.
WeightProfile ProfileWeights(std::span<const int16_t> values, int64_t depth);

// Bytes of a stream of `weights` values drawn from `profile`, and `padding` zeros.
//
// The hardware's code maps the 32 commonest values to the smallest indices, writes indices with a
// Golomb-Rice code, and writes run lengths in place of zeros when those dominate. The estimate is
// the length of the best such code for the whole tensor.
int64_t CompressedBytes(const WeightProfile& profile, int64_t weights, int64_t padding);

// Bytes in the U85's fixed-width format, which decodes faster: 2, 4 or 8 bits per value.
int64_t FixedWidthBytes(const WeightProfile& profile, int64_t padded_weights);

}  // namespace seamline::ethos
