#include "ir/support/memory.h"

#include <llvm/Support/ErrorHandling.h>

#include <sys/mman.h>

#include <memory>
#include <mutex>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace seamline {

void ReleaseFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void PreferHugePages([[maybe_unused]] void* block, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, block, bytes) != nullptr) {
    madvise(block, bytes - (bytes % kHugePage), MADV_HUGEPAGE);
  }
#endif
}

void ThrowWhenMemoryRunsOut() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
}

}  // namespace seamline
