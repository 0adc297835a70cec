// Target `bnns`: TVM's offload to Apple's BNNS library, with its pipeline, rules and composites.
#pragma once

#include "targets/registry.h"

namespace seamline {

TargetFamily BnnsFamily();

}  // namespace seamline
