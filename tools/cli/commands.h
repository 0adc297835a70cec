// The commands, one file each. Each function adds its command to `root`.
#pragma once

#include "tools/cli/command.h"

namespace seamline {

void AddPlanCommand(Command& root);
void AddExplainCommand(Command& root);
void AddDiffCommand(Command& root);
void AddCompareCommand(Command& root);
void AddCheckCommand(Command& root);
void AddInspectCommand(Command& root);
void AddOptCommand(Command& root);
void AddSplitCommand(Command& root);
void AddWhatIfCommand(Command& root);
void AddProbeCommand(Command& root);
void AddLearnCommand(Command& root);
void AddCompletionCommand(Command& root);
void AddTargetsCommand(Command& root);
void AddFixCommand(Command& root);

}  // namespace seamline
