#include "ir/containers/shared_string.h"

#include <algorithm>
#include <limits>
#include <new>

namespace seamline {

SharedString::SharedString(std::string_view text) {
  if (text.size() < bytes_.size()) {
    bytes_[0] = static_cast<char>((2 * text.size()) + 1);
    std::ranges::copy(text, &bytes_[1]);
    return;
  }
  if (text.size() > std::numeric_limits<uint32_t>::max()) throw std::bad_alloc();
  Heap* own =
      new (::operator new(sizeof(Heap) + text.size())) Heap{1, static_cast<uint32_t>(text.size())};
  std::ranges::copy(text, reinterpret_cast<char*>(own + 1));
  bytes_ = std::bit_cast<Bytes>(own);
}

void SharedString::Release() {
  if (heap()->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(heap());
}

}  // namespace seamline
