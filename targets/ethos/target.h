// Arm Ethos-U NPUs, as the Vela compiler uses them.
#pragma once

#include "targets/family.h"

namespace seamline {

TargetFamily EthosFamily();

}  // namespace seamline
