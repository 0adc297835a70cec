// Declaring the options that every command which plans a model shares.
#pragma once

#include "tools/cli/command.h"
#include "tools/jobs/common/planning_flags.h"

namespace seamline {

void AddPlanningFlags(Command& command, PlanningFlags& flags);

}  // namespace seamline
