// The op chart of an Apple target, with what was recorded on its chip.
#pragma once

#include <string>
#include <vector>

#include "ir/support/result.h"
#include "targets/op_chart.h"

namespace seamline::apple {

// Adds the sample counts of the built-in records, and then the facts of the `profiles` files.
Result<OpChart> MakeAppleChart(const Target& target, const std::vector<std::string>& profiles);

}  // namespace seamline::apple
