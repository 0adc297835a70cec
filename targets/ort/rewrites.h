// The rewrites in targets/ort/rewrites, which `fix` offers for what the Core ML provider refuses.
#pragma once

#include "ir/support/result.h"
#include "passes/target/target.h"
#include "targets/ort/settings.h"

namespace seamline::ort {

// For ort-coreml, and for any target that the provider stands in front of.
Status AddRewrites(const Settings& settings, Target& target);

}  // namespace seamline::ort
