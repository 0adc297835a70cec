// What a what-if starts from: the changes as the user typed them, and the model as it was planned.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/what_if.h"

namespace seamline::ethos {

// Each pruning alone, each clustering alone, and then each pair.
Result<std::vector<WeightChange>> ReadWeightChanges(const std::vector<std::string>& prune,
                                                    const std::vector<std::string>& cluster);

Flow FlowOfPlan(const Module& module, const Plan& plan);

}  // namespace seamline::ethos
