// What would make a model faster on an Ethos-U, judged from its estimate.
#pragma once

#include <vector>

#include "patterns/verdict.h"
#include "targets/ethos/estimate.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/hardware.h"

namespace seamline::ethos {

// `segments` holds the ops that run, in order. One finding for each kind of advice that applies,
// with its costliest op first.
std::vector<Finding> Advise(const Flow& flow, const Hardware& hardware,
                            const ModelEstimate& estimate,
                            const std::vector<std::vector<OpId>>& segments);

}  // namespace seamline::ethos
