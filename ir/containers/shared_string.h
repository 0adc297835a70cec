// What a model calls a value or a layer. A name is held by the value, its layer and every plan, so
// copies share their text. Unlike a Symbol's, that text is freed with the last of them.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <array>
#include <atomic>
#include <bit>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace seamline {

// Reads like a constant std::string, in eight bytes. A view of it lasts until it moves or changes.
class SharedString {
 public:
  SharedString() = default;
  SharedString(std::string_view text);
  SharedString(const std::string& text) : SharedString(std::string_view(text)) {}
  SharedString(const char* text) : SharedString(std::string_view(text)) {}
  SharedString(const SharedString& other) : bytes_(other.bytes_) {
    if (!is_in_place()) heap()->owners.fetch_add(1, std::memory_order_relaxed);
  }
  SharedString(SharedString&& other) noexcept : bytes_(std::exchange(other.bytes_, kEmpty)) {}
  SharedString& operator=(SharedString other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~SharedString() {
    if (!is_in_place()) Release();
  }

  std::string_view str() const {
    if (is_in_place()) return {&bytes_[1], static_cast<size_t>(bytes_[0] / 2)};
    return {reinterpret_cast<const char*>(heap() + 1), heap()->size};
  }
  operator std::string_view() const { return str(); }
  operator llvm::StringRef() const { return str(); }
  operator std::string() const { return std::string(str()); }
  bool empty() const { return bytes_[0] == kEmpty[0]; }
  size_t size() const { return str().size(); }

  friend bool operator==(const SharedString& a,
                         const std::convertible_to<std::string_view> auto& b) {
    return a.str() == std::string_view(b);
  }
  friend bool operator==(const SharedString& a, const SharedString& b) {
    return a.str() == b.str();
  }
  friend auto operator<=>(const SharedString& a, const SharedString& b) {
    return a.str() <=> b.str();
  }
  friend std::string operator+(const SharedString& a, const char* b) { return std::string(a) + b; }
  friend std::string operator+(const char* a, const SharedString& b) { return a + std::string(b); }

 private:
  // The text follows it.
  struct Heap {
    std::atomic<uint32_t> owners;
    uint32_t size;
  };
  // A pointer, which is even; or twice the size plus one, and then up to seven characters.
  using Bytes = std::array<char, sizeof(void*)>;
  static_assert(std::endian::native == std::endian::little);
  static constexpr Bytes kEmpty = {1};

  bool is_in_place() const { return (bytes_[0] & 1) != 0; }
  Heap* heap() const { return std::bit_cast<Heap*>(bytes_); }
  void Release();

  alignas(void*) Bytes bytes_ = kEmpty;
};

}  // namespace seamline
