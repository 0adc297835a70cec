// Interned names, for the small vocabulary of op types, parameters and functions.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/containers/numbered.h"

namespace seamline {

// A string that compares in one step and lives as long as the process. Safe across threads.
// Making one costs a hash look-up: keep it in a static where that matters.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);

  std::string_view str() const { return {entry().text, entry().size}; }
  bool empty() const { return id_ == 0; }
  // Small and dense, for indexing. It depends on what was interned before: never order by it.
  uint32_t id() const { return id_; }

  // "mil" and "conv" for "mil.conv". Only the first dot separates.
  std::string_view dialect() const { return {entry().text, entry().base - (entry().base != 0)}; }
  std::string_view base() const {
    return {entry().text + entry().base, entry().size - entry().base};
  }

  friend bool operator==(Symbol a, Symbol b) { return a.id_ == b.id_; }
  friend bool operator==(Symbol a, std::string_view b) { return a.str() == b; }

 private:
  struct Entry {
    const char* text;
    uint32_t size;
    uint32_t base;  // just after the first dot, or 0
  };

  const Entry& entry() const { return Numbered<Entry>::At(id_); }

  uint32_t id_ = 0;
};

}  // namespace seamline
