// From accepted and refused ops to the fewest facts that explain them.
#pragma once

#include <string>
#include <vector>

#include "targets/apple/learn/observation.h"
#include "targets/apple/profile.h"

namespace seamline::apple {

// A refusal is put down to the first of these that no accepted op contradicts: an element type, a
// limit on one size, the op's run-time operands. What none explains is added to `conflicts`, and
// counts as accepted.
DeviceFacts LearnSupport(const std::vector<Case>& cases, Device device,
                         std::vector<std::string>& conflicts);

}  // namespace seamline::apple
