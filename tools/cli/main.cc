#include "tools/cli/commands.h"

namespace {

void DeclareCommands(seamline::Command& root) {
  AddPlanCommand(root);
  AddExplainCommand(root);
  AddDiffCommand(root);
  AddCompareCommand(root);
  AddCheckCommand(root);
  AddInspectCommand(root);
  AddOptCommand(root);
  AddSplitCommand(root);
  AddFixCommand(root);
  AddWhatIfCommand(root);
  AddProbeCommand(root);
  AddLearnCommand(root);
  AddCompletionCommand(root);
  AddTargetsCommand(root);
}

}  // namespace

int main(int argc, char** argv) { return seamline::RunCommandLine(argc, argv, DeclareCommands); }
