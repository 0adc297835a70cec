// What passes Vela's checks and then stops its compilation. Unlike the blockers in the rule files,
// these depend on where ops run: Vela has no way back to the CPU once it has accepted one.
#pragma once

#include <vector>

#include "patterns/verdict.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/hardware.h"

namespace seamline::ethos {

std::vector<Finding> FindAborts(const Flow& flow, const Accelerator& npu, bool legacy);

}  // namespace seamline::ethos
