// Working through many models, or the many cases of one, on all cores.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "passes/analyses/sweep.h"
#include "targets/family.h"

namespace seamline {

// Calls `work` with the position of each path, from several threads, and returns how each call
// went. A failure stops nothing else. Shows progress on standard error if that is a terminal.
std::vector<Status> ForEachModel(const std::vector<std::string>& paths,
                                 const std::function<Status(size_t)>& work);

// The plan of each case for the first target, then for the second, and so on; or the first error
// in that order.
Result<std::vector<Plan>> PlanSweep(const Module& module, const std::vector<TargetOptions>& targets,
                                    const std::vector<SweepCase>& cases);

}  // namespace seamline
