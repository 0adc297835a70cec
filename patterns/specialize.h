// Works out, when a rule is loaded, the parts of it that depend on the chip and on no op.
#pragma once

#include "patterns/library.h"

namespace seamline::rules {

// Drops conditions that always hold, marks a rule that can have no say as inactive, and fills the
// chip's values into the texts and the evidence of its info.
void Specialize(Rule& rule);

}  // namespace seamline::rules
