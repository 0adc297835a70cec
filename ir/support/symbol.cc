#include "ir/support/symbol.h"

#include <llvm/ADT/StringMap.h>

#include <mutex>

namespace seamline {

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  // Never destroyed, so symbols in other statics outlive every use.
  static auto* const ids = new llvm::StringMap<uint32_t>();
  const std::scoped_lock lock(mutex);
  auto& slot = *ids->try_emplace(text, 0).first;
  if (slot.second == 0) {
    slot.second = Numbered<Entry>::Add({slot.getKeyData(), static_cast<uint32_t>(text.size()),
                                        static_cast<uint32_t>(text.find('.') + 1)});
  }
  id_ = slot.second;
}

}  // namespace seamline
