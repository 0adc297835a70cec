// Entries that last as long as the process, by a small number: what interning needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

namespace seamline {

// There is one table for each type of entry. Its first entry is a default one. Entries never move,
// so reading takes no lock; those who add must hold one.
template <typename Entry>
class Numbered {
 public:
  static const Entry& At(uint32_t number) { return chunks_[number / kChunk][number % kChunk]; }

  static uint32_t Add(const Entry& entry) {
    if (size_ == kChunk * kMostChunks) throw std::bad_alloc();
    if (size_ % kChunk == 0) chunks_[size_ / kChunk] = new Entry[kChunk];
    chunks_[size_ / kChunk][size_ % kChunk] = entry;
    return size_++;
  }

 private:
  static constexpr uint32_t kChunk = 4096;
  static constexpr uint32_t kMostChunks = 1 << 14;

  // All are constants at first, so that other statics may use the table as they are made.
  static constinit inline std::array<Entry, kChunk> first_ = {};
  static constinit inline std::array<Entry*, kMostChunks> chunks_ = {first_.data()};
  static constinit inline uint32_t size_ = 1;
};

}  // namespace seamline
