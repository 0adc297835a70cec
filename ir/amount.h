// A count or size that may be unknown.
#pragma once

#include <optional>

namespace seamline {

// Reads like a std::optional<T>, in half the room: amounts are never negative, so a negative one
// stands for unknown. For the figures that a plan keeps for each op.
template <typename T>
class Amount {
 public:
  Amount() = default;
  Amount(T value) : value_(value) {}
  Amount(std::optional<T> value) : value_(value.value_or(-1)) {}

  bool has_value() const { return value_ >= 0; }
  explicit operator bool() const { return has_value(); }
  T operator*() const { return value_; }
  T value_or(T fallback) const { return has_value() ? value_ : fallback; }
  operator std::optional<T>() const { return optional(); }
  std::optional<T> optional() const { return has_value() ? std::optional(value_) : std::nullopt; }

 private:
  T value_ = -1;
};

}  // namespace seamline
