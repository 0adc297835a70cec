#include "ir/support/memory.h"

#include <llvm/Support/ErrorHandling.h>

#include <sys/mman.h>

#include <cstdlib>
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

void StartHeapInHugePages() {
#ifdef __GLIBC__
  // Freeing a mapped block raises the size from which blocks are mapped, so the second of these
  // extends the heap. The heap then keeps up to twice that size.
  constexpr size_t kBytes = size_t{16} << 20U;
  for (int turn = 0; turn < 2; ++turn) {
    void* volatile block = std::malloc(kBytes);
    if (block != nullptr) PreferHugePages(block, kBytes);
    std::free(block);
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
