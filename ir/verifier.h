// The invariants that importers and passes must keep, and that everything else relies on.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// Checks that each value is defined once, before its uses and in their scope; that ops, blocks and
// values agree on who holds whom; and that callees and origins exist.
Status Verify(const Module& module);

}  // namespace seamline
