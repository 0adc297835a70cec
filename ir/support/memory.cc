#include "ir/support/memory.h"

#include <llvm/Support/ErrorHandling.h>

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

void ThrowWhenMemoryRunsOut() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
}

}  // namespace seamline
