// A vector for the short lists that every op has. It takes eight bytes with one id in it, where a
// SmallVector takes 24.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace seamline {

// Holds up to N items in place. Its first word is then odd, and tells their number; otherwise it
// begins with a pointer to the heap.
template <typename T, size_t N>
class CompactVector {
  static_assert(std::is_trivially_copyable_v<T> && (N == 0 || alignof(T) <= sizeof(uint32_t)));
  static_assert(std::endian::native == std::endian::little);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  CompactVector() { SetTag(0); }
  template <std::forward_iterator It>
  CompactVector(It first, It last) : CompactVector() {
    append(first, last);
  }
  CompactVector(std::initializer_list<T> items) : CompactVector(items.begin(), items.end()) {}
  CompactVector(const llvm::SmallVectorImpl<T>& items)
      : CompactVector(items.begin(), items.end()) {}
  CompactVector(const CompactVector& other) : CompactVector(other.begin(), other.end()) {}
  CompactVector(CompactVector&& other) noexcept {
    std::memcpy(bytes_, other.bytes_, sizeof bytes_);
    other.SetTag(0);
  }
  CompactVector& operator=(CompactVector other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~CompactVector() {
    if (!is_in_place()) ::operator delete(heap());
  }

  size_t size() const { return is_in_place() ? tag() / 2 : heap()->size; }
  bool empty() const { return size() == 0; }
  const T* data() const {
    return is_in_place() ? reinterpret_cast<const T*>(bytes_ + kFirst)
                         : reinterpret_cast<const T*>(heap() + 1);
  }
  T* data() { return const_cast<T*>(std::as_const(*this).data()); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  const T& operator[](size_t i) const { return data()[i]; }
  T& operator[](size_t i) { return data()[i]; }
  const T& front() const { return *begin(); }
  T& front() { return *begin(); }
  const T& back() const { return end()[-1]; }
  T& back() { return end()[-1]; }
  operator llvm::ArrayRef<T>() const { return {data(), size()}; }

  void reserve(size_t count) {
    if (count > capacity()) Grow(count);
  }
  void push_back(T item) {
    const size_t old = size();
    if (old == capacity()) Grow((2 * old) + 1);
    std::construct_at(data() + old, item);
    SetSize(old + 1);
  }
  // The items must not be this vector's own.
  template <std::forward_iterator It>
  void append(It first, It last) {
    const size_t total = size() + static_cast<size_t>(std::distance(first, last));
    if (total > capacity()) Grow(std::max(total, 2 * size()));
    std::uninitialized_copy(first, last, end());
    SetSize(total);
  }
  template <std::forward_iterator It>
  void assign(It first, It last) {
    *this = CompactVector(first, last);
  }
  template <std::forward_iterator It>
  T* insert(const T* before, It first, It last) {
    const std::ptrdiff_t at = before - begin();
    const size_t old = size();
    append(first, last);
    std::rotate(begin() + at, begin() + old, end());
    return begin() + at;
  }
  T* insert(const T* before, T item) { return insert(before, &item, &item + 1); }
  T* erase(T* first, T* last) {
    SetSize(static_cast<size_t>(std::copy(last, end(), first) - begin()));
    return first;
  }
  T* erase(T* item) { return erase(item, item + 1); }
  void resize(size_t count, T filler = T()) {
    reserve(count);
    if (count > size()) std::uninitialized_fill(end(), begin() + count, filler);
    SetSize(count);
  }
  void pop_back() { SetSize(size() - 1); }
  void clear() { SetSize(0); }

  friend bool operator==(const CompactVector& a, const CompactVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  // The items follow it.
  struct alignas(8) Heap {
    uint32_t size;
    uint32_t capacity;
  };
  static constexpr size_t kFirst = N == 0 ? 0 : sizeof(uint32_t);

  uint32_t tag() const {
    uint32_t word = 0;
    std::memcpy(&word, bytes_, sizeof word);
    return word;
  }
  void SetTag(size_t count) {
    const auto word = static_cast<uint32_t>((2 * count) + 1);
    std::memcpy(bytes_, &word, sizeof word);
  }
  bool is_in_place() const { return tag() % 2 != 0; }
  Heap* heap() const {
    void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), bytes_, sizeof pointer);
    return static_cast<Heap*>(pointer);
  }
  size_t capacity() const { return is_in_place() ? N : heap()->capacity; }
  void SetSize(size_t count) {
    if (is_in_place()) return SetTag(count);
    heap()->size = static_cast<uint32_t>(count);
  }
  [[gnu::noinline]] void Grow(size_t count) {
    void* room = ::operator new(sizeof(Heap) + (count * sizeof(T)));
    Heap* grown = new (room) Heap{static_cast<uint32_t>(size()), static_cast<uint32_t>(count)};
    std::uninitialized_copy(begin(), end(), reinterpret_cast<T*>(grown + 1));
    if (!is_in_place()) ::operator delete(heap());
    std::memcpy(bytes_, static_cast<const void*>(&room), sizeof room);
  }

  alignas(8) std::byte bytes_[std::max(sizeof(void*), kFirst + (N * sizeof(T)))] = {};
};

}  // namespace seamline
