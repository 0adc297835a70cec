// The one way to fail: a value, or an error that says where and why.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "ir/support/fmt.h"

namespace seamline {

// A message for the user, outermost place first: "m.mlpackage: op 7: 'x' is not defined".
struct Error {
  std::string message;

  // The same error, inside `place` (a file, a function, an op).
  Error In(std::string_view place) const { return {std::string(place) + ": " + message}; }
};

template <typename... Args>
Error Fail(fmt::format_string<Args...> format, Args&&... args) {
  return {fmt::format(format, std::forward<Args>(args)...)};
}

template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
    requires std::is_convertible_v<U&&, T>
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return value_.has_value(); }
  const Error& error() const { return error_; }

  // These require ok().
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Error error_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return !error_.has_value(); }
  const Error& error() const { return *error_; }

 private:
  std::optional<Error> error_;
};

// Success is `return {};`.
using Status = Result<void>;

}  // namespace seamline

// Returns from the enclosing function if `expression`, a Result, holds an error.
#define SL_TRY(expression)                                \
  do {                                                    \
    if (auto sl_result = (expression); !sl_result.ok()) { \
      return sl_result.error();                           \
    }                                                     \
  } while (false)

// SL_ASSIGN(auto module, LoadModel(path)): as SL_TRY, and keeps the value.
#define SL_ASSIGN(target, expression) \
  SL_ASSIGN_VIA(SL_JOIN(sl_result_, __LINE__), target, expression)

#define SL_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                     \
  if (!result.ok()) return result.error();        \
  target = *std::move(result)
#define SL_JOIN(a, b) SL_JOIN_EXPANDED(a, b)
#define SL_JOIN_EXPANDED(a, b) a##b
