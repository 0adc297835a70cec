// Running the parts of one op on all cores.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>

namespace seamline::eval {

// Calls `body` on ranges that together cover 0 to `count`. `cost` is roughly how many elements one
// item touches: small jobs, and jobs inside another, stay on the calling thread. An item's result
// must not depend on the range that it falls in. An exception reaches the caller.
//
// It uses the cores that the process may run on, or as many as OMP_NUM_THREADS says if fewer.
void ParallelFor(int64_t count, int64_t cost,
                 llvm::function_ref<void(int64_t begin, int64_t end)> body);

}  // namespace seamline::eval
