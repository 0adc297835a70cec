// Why each mispredicted op of a Diff went where it did.
#pragma once

#include "passes/analyses/diff.h"
#include "passes/target/target.h"

namespace seamline {

// Needs the plans, the record and each op's two devices. Sets the ops' causes, the groups, and
// DiffSummary::cpu_fallback.
void ExplainMismatches(const TargetInfo& target, Diff& diff);

}  // namespace seamline
