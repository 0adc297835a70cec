// Rates that no record states, but that recorded placements bound.
#pragma once

#include <map>
#include <vector>

#include "passes/target/target.h"
#include "targets/apple/cost/cost_table.h"
#include "targets/apple/learn/observation.h"

namespace seamline {

// Scales, one at a time and as little as will do, the rates that `learnt` has no samples for, until
// the recorded paths are shortest ones. `known` is the whole table that `learnt` is laid over, and
// `infos` has the target under each case's units.
void TuneRates(const std::vector<apple::Case>& cases,
               const std::map<apple::Units, TargetInfo>& infos, apple::CostTable known,
               apple::CostTable& learnt);

}  // namespace seamline
