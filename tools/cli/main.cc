#include <cstdlib>
#include <new>

#include "ir/support/memory.h"
#include "tools/cli/commands.h"

// The command's tables go in huge pages. A library leaves that choice to its host, and a sanitizer
// has an allocator of its own.
#if defined(__linux__) && !defined(SEAMLINE_SANITIZE)
void* operator new(size_t bytes) {
  constexpr size_t kLarge = size_t{2} << 20U;
  void* block = std::malloc(bytes == 0 ? 1 : bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (bytes >= kLarge) seamline::PreferHugePages(block, bytes);
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }
#endif

int main(int argc, char** argv) {
  seamline::StartHeapInHugePages();
  return seamline::RunSeamline(argc, argv);
}
