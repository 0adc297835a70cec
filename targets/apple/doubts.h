// What may be wrong in a plan for an Apple chip: its rates, its verdicts, and the ANE's
// compilation.
#pragma once

#include <vector>

#include "passes/target/target.h"
#include "targets/apple/chips.h"

namespace seamline::apple {

std::vector<Doubt> ListDoubts(const Graph& graph, const SupportTable& support, const Chip& chip,
                              const TargetInfo& info);

}  // namespace seamline::apple
