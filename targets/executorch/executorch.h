// ExecuTorch programs. The file says which ops each delegate took, so this target predicts nothing
// of that: it shows the split, gives the partitioners' reasons for it, and hands each Core ML
// delegate to an Apple target.
#pragma once

#include "targets/family.h"

namespace seamline {

TargetFamily ExecuTorchFamily();

}  // namespace seamline
