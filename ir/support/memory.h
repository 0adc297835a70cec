// Memory: running out of it as an error, not a crash, and giving it back.
#pragma once

#include <cstddef>
#include <new>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

// Returns freed pages to the system, which glibc does not do for those in the middle of its heap.
void ReleaseFreedMemory();

// Asks for huge pages for a large block that has not been touched yet. Taking a block in small ones
// can cost more than all the work that is done in it.
void PreferHugePages(void* block, size_t bytes);

// The same for the heap's first megabytes, which are all that most commands use. Call it first.
void StartHeapInHugePages();

// Makes LLVM's containers throw std::bad_alloc as the standard ones do; left alone, they abort.
void ThrowWhenMemoryRunsOut();

// What `work` gives, a Result; or an error that names `file`, if memory runs out.
template <typename Work>
auto WithinMemory(std::string_view file, Work work) -> decltype(work()) {
  ThrowWhenMemoryRunsOut();
  try {
    return work();
  } catch (const std::bad_alloc&) {
    const Error error = Fail("out of memory");
    return file.empty() ? error : error.In(file);
  }
}

}  // namespace seamline
