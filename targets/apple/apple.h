// Core ML on Apple silicon: which ops the CPU, GPU and ANE take, and what Core ML thinks they cost.
#pragma once

#include <memory>
#include <vector>

#include "targets/apple/chips.h"
#include "targets/apple/profile.h"
#include "targets/family.h"

namespace seamline {

TargetFamily AppleFamily();

namespace apple {

// Later profiles override earlier ones. Of `options`, the OS and the units count.
Result<std::unique_ptr<Target>> MakeAppleTarget(Chip chip, const std::vector<Profile>& profiles,
                                                const TargetOptions& options);

// Core ML's estimate on one of the target's backends.
double EstimateOn(const Backend& backend, const CostTable& costs, const CostFeatures& features);

}  // namespace apple
}  // namespace seamline
