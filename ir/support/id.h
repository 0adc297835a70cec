// Dense, typed ids, and the containers that they index.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace seamline {

// A position in one of a module's tables. A default id refers to nothing.
template <typename Tag>
struct Id {
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  constexpr Id() = default;
  constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
  constexpr bool valid() const { return index != kNone; }
  friend constexpr auto operator<=>(const Id&, const Id&) = default;

  uint32_t index = kNone;
};

using ValueId = Id<struct ValueTag>;
using OpId = Id<struct OpTag>;
using BlockId = Id<struct BlockTag>;
using FunctionId = Id<struct FunctionTag>;
using LayerId = Id<struct LayerTag>;

// A side table with one entry per id.
template <typename Key, typename T>
class IdMap {
 public:
  IdMap() = default;
  explicit IdMap(size_t size, const T& initial = T()) : items_(size, initial) {}

  decltype(auto) operator[](Key key) { return items_[key.index]; }
  decltype(auto) operator[](Key key) const { return items_[key.index]; }
  bool covers(Key key) const { return key.index < items_.size(); }
  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  void resize(size_t size, const T& initial = T()) { items_.resize(size, initial); }

 private:
  std::vector<T> items_;
};

// A table that hands out ids. Growing it never moves an entry, so references stay good.
template <typename Key, typename T>
class IdTable {
 public:
  IdTable() = default;
  IdTable(const IdTable& other) {
    for (size_t i = 0; i < other.size_; ++i) Add(other[Key(i)]);
  }
  IdTable(IdTable&& other) noexcept
      : slabs_(std::move(other.slabs_)),
        chunks_(std::move(other.chunks_)),
        size_(std::exchange(other.size_, 0)) {}
  IdTable& operator=(IdTable other) noexcept {
    slabs_.swap(other.slabs_);
    chunks_.swap(other.chunks_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~IdTable() = default;

  Key Add(T item) {
    if (size_ == chunks_.size() * kChunk) AddChunk();
    slabs_.back().push_back(std::move(item));
    return Key(size_++);
  }
  T& operator[](Key key) { return chunks_[key.index / kChunk][key.index % kChunk]; }
  const T& operator[](Key key) const { return chunks_[key.index / kChunk][key.index % kChunk]; }
  size_t size() const { return size_; }

  void Truncate(size_t size) {
    for (; size_ > size; --size_) {
      slabs_.back().pop_back();
      if (slabs_.back().empty()) slabs_.pop_back();
    }
    chunks_.resize((size_ + kChunk - 1) / kChunk);
  }
  // Frees what it can of the entries before `key`. They are not to be read or copied again.
  void ForgetBefore(Key key) {
    size_t end = size_;
    for (auto slab = slabs_.rbegin(); slab != slabs_.rend(); ++slab) {
      const size_t count = slab->size();
      if (end <= key.index) *slab = std::vector<T>();
      end -= count;
    }
  }

 private:
  static constexpr size_t kChunk = 256;
  static constexpr size_t kLargestSlab = 1024 * kChunk;

  // Slabs double, so that a large table is a few blocks that can go back to the system.
  void AddChunk() {
    if (slabs_.empty() || slabs_.back().capacity() - slabs_.back().size() < kChunk) {
      slabs_.emplace_back().reserve(std::clamp(size_, kChunk, kLargestSlab));
    }
    chunks_.push_back(slabs_.back().data() + slabs_.back().size());
  }

  std::vector<std::vector<T>> slabs_;
  std::vector<T*> chunks_;
  size_t size_ = 0;
};

}  // namespace seamline
