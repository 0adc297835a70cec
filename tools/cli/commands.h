// The commands, one file each.
#pragma once

#include "tools/cli/command.h"

namespace seamline {

// The whole program; gives its exit status.
int RunSeamline(int argc, const char* const* argv);

// What adds the command of this name; for any other word, what adds them all.
Declare DeclarationOf(std::string_view name);

// Each adds its command to `root`.
void AddPlanCommand(Command& root);
void AddExplainCommand(Command& root);
void AddDiffCommand(Command& root);
void AddCompareCommand(Command& root);
void AddCheckCommand(Command& root);
void AddInspectCommand(Command& root);
void AddOptCommand(Command& root);
void AddRunCommand(Command& root);
void AddVerifyCommand(Command& root);
void AddSplitCommand(Command& root);
void AddWhatIfCommand(Command& root);
void AddProbeCommand(Command& root);
void AddLearnCommand(Command& root);
void AddCompletionCommand(Command& root);
void AddTargetsCommand(Command& root);
void AddFixCommand(Command& root);

}  // namespace seamline
