// Finding repetition in a sequence, so that 24 like blocks can be shown once.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace seamline {

// `count` copies in a row of `period` items, from `start` on.
struct Repeat {
  size_t start = 0;
  size_t period = 1;
  size_t count = 1;

  size_t end() const { return start + period * count; }
  friend bool operator==(const Repeat&, const Repeat&) = default;
};

// Covers `keys` from left to right; an item that starts no repetition is a Repeat of its own.
// Periods are bounded, which keeps the time linear.
//
//   x a b a b a b y   ->   x, (a b) × 3, y
std::vector<Repeat> FindRepeats(llvm::ArrayRef<uint64_t> keys);

// Mixes `value` into a key. The same on every machine and in every run.
inline uint64_t MixKey(uint64_t key, uint64_t value) {
  key = (key ^ value) * 0x9e3779b97f4a7c15 + 1;
  return key ^ (key >> 29);
}

}  // namespace seamline
