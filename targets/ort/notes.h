// What the reader of a plan should know about how the provider is set up.
#pragma once

#include "ir/support/result.h"
#include "passes/plan_state.h"
#include "targets/ort/settings.h"

namespace seamline::ort {

// Notes dynamic sizes, overridable initializers, and what an ML Program would give if no format was
// chosen. The state's module must be as the provider sees it: optimised, with its sizes as
// declared.
Status AddProviderNotes(const Settings& settings, PlanState& state);

}  // namespace seamline::ort
