// A target for experiments: a CPU that runs everything, and an NPU that supports nothing until
// --allow or a rule file says so.
#pragma once

#include "targets/registry.h"

namespace seamline {

TargetFamily BareFamily();

}  // namespace seamline
