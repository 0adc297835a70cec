// The library of rewrites that `fix` tries on Apple targets.
#pragma once

#include "ir/support/result.h"
#include "patterns/rules.h"

namespace seamline::apple {

// Adds the .rules files of this folder, and the functions that they call. The chip's values must
// be set.
Status AddRewrites(RuleSet& rules);

}  // namespace seamline::apple
