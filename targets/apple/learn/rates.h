// From recorded estimates and cost weights to the rates that produce them.
#pragma once

#include <vector>

#include "targets/apple/cost/cost_table.h"
#include "targets/apple/learn/observation.h"

namespace seamline::apple {

// Only the rates that `cases` show. `known` is a whole table: it turns cost weights, which are
// shares, into ms, and its steps remain beyond the range of the samples.
CostTable LearnRates(const std::vector<Case>& cases, const CostTable& known);

// To five significant digits, as rates are stored.
double Rounded(double value);

}  // namespace seamline::apple
