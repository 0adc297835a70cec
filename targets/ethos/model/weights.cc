#include "targets/ethos/model/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <vector>

#include "targets/ethos/model/hardware.h"

namespace seamline::ethos {
namespace {

constexpr size_t kPaletteSize = 32;
constexpr int kLongestQuotient = 31;
constexpr double kHeaderBits = 40;
constexpr double kUnusable = std::numeric_limits<double>::infinity();

struct Symbol {
  int index;
  double count;
};

// The non-zero values, and zero if `zeros` is not 0, numbered by magnitude with the sign last.
std::vector<Symbol> SymbolsOf(const WeightProfile& profile, double scale, double zeros) {
  std::vector<Symbol> symbols;
  if (zeros > 0) symbols.push_back({0, zeros});
  for (int value = -WeightProfile::kLargest; value <= WeightProfile::kLargest; ++value) {
    if (value != 0 && profile.count(value) > 0) {
      symbols.push_back({2 * std::abs(value) + (value < 0), profile.count(value) * scale});
    }
  }
  return symbols;
}

// Renumbers for a palette: the commonest values first, and the others after them by magnitude.
void ApplyPalette(std::vector<Symbol>& symbols) {
  std::ranges::sort(symbols, [](const Symbol& a, const Symbol& b) {
    return a.count != b.count ? a.count > b.count : a.index < b.index;
  });
  const size_t listed = std::min(symbols.size(), kPaletteSize);
  int skipped = kLongestQuotient;  // Small magnitudes that are all in the palette need no index.
  for (size_t i = listed; i < symbols.size(); ++i) skipped = std::min(skipped, symbols[i].index);
  for (size_t i = 0; i < symbols.size(); ++i) {
    symbols[i].index = static_cast<int>(i < listed ? i : symbols[i].index - skipped + listed);
  }
}

// The cheapest of the Rice codes, their forms truncated to three quotients, and a fixed width.
double ShortestCodeBits(const std::vector<Symbol>& symbols) {
  int largest = 0;
  double total = 0;
  for (const Symbol& symbol : symbols) {
    largest = std::max(largest, symbol.index);
    total += symbol.count;
  }
  double best = total * std::bit_width(static_cast<unsigned>(largest));
  for (int shift = 0; shift <= 5; ++shift) {
    const int longest = largest >> shift;
    if (longest > kLongestQuotient) continue;
    double bits = 0;
    for (const Symbol& symbol : symbols) {
      const int unary = (symbol.index >> shift) + 1;
      bits += symbol.count * (shift + (longest <= 2 ? std::min(unary, 2) : unary));
    }
    best = std::min(best, bits);
  }
  return best;
}

double ValueBits(std::vector<Symbol> symbols) {
  const double direct = ShortestCodeBits(symbols);
  ApplyPalette(symbols);
  const double palette = 8.0 * static_cast<double>(std::min(symbols.size(), kPaletteSize));
  return std::min(direct, ShortestCodeBits(symbols) + palette);
}

// One run length per non-zero value. Scattered zeros make runs of geometric length; the padding
// comes in long runs, which only add to the quotients.
double ZeroRunBits(double nonzeros, double scattered, double padding) {
  const double zero_share = scattered / (scattered + nonzeros + 1);
  double best = kUnusable;
  for (int shift = 0; shift <= 3; ++shift) {
    const double longer = std::pow(zero_share, 1 << shift);
    best = std::min(best, (nonzeros + 1) * (shift + 1 / (1 - longer)) + padding / (1 << shift));
  }
  return best;
}

bool IsTwoOfFour(std::span<const int16_t> values, int64_t depth) {
  int nonzeros = 0;
  int64_t channel = 0;
  for (const int16_t value : values) {
    if (channel % 4 == 0) nonzeros = 0;
    nonzeros += value != 0;
    if (nonzeros > 2 || std::abs(value) > 127) return false;
    if (++channel == depth) channel = 0;
  }
  return true;
}

}  // namespace

int64_t WeightProfile::total() const {
  return std::accumulate(counts.begin(), counts.end(), int64_t{0});
}

int WeightProfile::distinct() const {
  return static_cast<int>(std::ranges::count_if(counts, [](uint32_t n) { return n > 0; }));
}

WeightProfile ProfileWeights(std::span<const int16_t> values, int64_t depth) {
  WeightProfile profile;
  for (const int value : values) {
    ++profile.count(std::clamp(value, -WeightProfile::kLargest, WeightProfile::kLargest));
  }
  profile.two_of_four = IsTwoOfFour(values, depth);
  return profile;
}

int64_t CompressedBytes(const WeightProfile& profile, int64_t weights, int64_t padding) {
  const double scale =
      static_cast<double>(weights) / static_cast<double>(std::max<int64_t>(profile.total(), 1));
  const double scattered = profile.count(0) * scale;
  const double zeros = scattered + static_cast<double>(padding);
  const std::vector<Symbol> nonzero = SymbolsOf(profile, scale, 0);
  double commonest = 0;
  for (const Symbol& symbol : nonzero) commonest = std::max(commonest, symbol.count);

  const double bits =
      zeros > 4 * commonest
          ? ValueBits(nonzero) + ZeroRunBits(static_cast<double>(weights) - scattered, scattered,
                                             static_cast<double>(padding))
          : ValueBits(SymbolsOf(profile, scale, zeros));
  return RoundUp(std::llround((bits + kHeaderBits) / 8), 16);
}

int64_t FixedWidthBytes(const WeightProfile& profile, int64_t padded_weights) {
  const int distinct = profile.distinct();
  const int64_t bits = distinct <= 4 ? 2 : distinct <= 16 ? 4 : 8;
  return RoundUp(32 + padded_weights * bits / 8, 16);
}

}  // namespace seamline::ethos
