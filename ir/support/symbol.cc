#include "ir/support/symbol.h"

#include <llvm/ADT/StringMap.h>

#include <mutex>

namespace seamline {

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  // Never destroyed, so symbols in other statics outlive every use.
  static auto* const table = new llvm::StringMap<Entry>();
  const std::scoped_lock lock(mutex);
  auto [slot, added] = table->try_emplace(text);
  if (added) slot->second = {slot->first(), table->size()};
  entry_ = &slot->second;
}

std::string_view Symbol::dialect() const {
  const size_t dot = str().find('.');
  return dot == std::string_view::npos ? std::string_view() : str().substr(0, dot);
}

std::string_view Symbol::base() const {
  const size_t dot = str().find('.');
  return dot == std::string_view::npos ? str() : str().substr(dot + 1);
}

}  // namespace seamline
