// Interned names, for the small vocabulary of op types, parameters and functions.
#pragma once

#include <cstdint>
#include <string_view>

namespace seamline {

// A string that compares in one step and lives as long as the process. Safe across threads.
// Making one costs a hash look-up: keep it in a static where that matters.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);

  std::string_view str() const { return entry_ != nullptr ? entry_->text : std::string_view(); }
  bool empty() const { return entry_ == nullptr; }
  // Small and dense, for indexing. It depends on what was interned before: never order by it.
  uint32_t id() const { return entry_ != nullptr ? entry_->id : 0; }

  // "mil" and "conv" for "mil.conv". Only the first dot separates.
  std::string_view dialect() const;
  std::string_view base() const;

  friend bool operator==(Symbol a, Symbol b) { return a.entry_ == b.entry_; }
  friend bool operator==(Symbol a, std::string_view b) { return a.str() == b; }

 private:
  struct Entry {
    std::string_view text;
    uint32_t id = 0;
  };

  const Entry* entry_ = nullptr;
};

}  // namespace seamline
