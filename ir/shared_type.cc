#include "ir/shared_type.h"

#include <array>
#include <mutex>
#include <unordered_map>

namespace seamline {
namespace {

struct TypeHash {
  size_t operator()(const Type& type) const {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    uint64_t hash = (static_cast<uint64_t>(type.kind) << 9U) |
                    (static_cast<uint64_t>(type.dtype) << 1U) | (type.ranked ? 1U : 0U);
    for (const int64_t dim : type.dims) {
      hash = ((hash ^ (hash >> 32U)) * kOdd) + static_cast<uint64_t>(dim);
    }
    return (hash * kOdd) >> 32U;
  }
};

}  // namespace

uint32_t SharedType::Intern(const Type& type) {
  // So that threads seldom meet at the lock.
  thread_local std::array<uint32_t, 512> recent = {};
  uint32_t& guess = recent[TypeHash()(type) % recent.size()];
  if (guess != 0 && *Numbered<Entry>::At(guess).type == type) return guess;

  static std::mutex mutex;
  static auto* const ids = new std::unordered_map<Type, uint32_t, TypeHash>();
  const std::scoped_lock lock(mutex);
  auto& [kept, id] = *ids->try_emplace(type, 0).first;
  if (id == 0) {
    id = Numbered<Entry>::Add({&kept, type.elements().value_or(-1), type.bytes().value_or(-1)});
  }
  return guess = id;
}

}  // namespace seamline
