#include "tools/cli/commands.h"

#include <string_view>

namespace seamline {
namespace {

struct Entry {
  std::string_view name;
  Declare declare;
};

constexpr Entry kCommands[] = {
    {"plan", AddPlanCommand},       {"explain", AddExplainCommand}, {"diff", AddDiffCommand},
    {"compare", AddCompareCommand}, {"check", AddCheckCommand},     {"inspect", AddInspectCommand},
    {"opt", AddOptCommand},         {"split", AddSplitCommand},     {"fix", AddFixCommand},
    {"run", AddRunCommand},         {"verify", AddVerifyCommand},   {"what-if", AddWhatIfCommand},
    {"probe", AddProbeCommand},     {"learn", AddLearnCommand},     {"targets", AddTargetsCommand},
};

void DeclareAll(Command& root) {
  for (const Entry& command : kCommands) command.declare(root);
  AddCompletionCommand(root);
}

}  // namespace

// Declaring every command's options would take a sixth of a small plan's time.
Declare DeclarationOf(std::string_view name) {
  for (const Entry& command : kCommands) {
    if (command.name == name) return command.declare;
  }
  return DeclareAll;
}

int RunSeamline(int argc, const char* const* argv) {
  return RunCommandLine(argc, argv, DeclarationOf(argc > 1 ? argv[1] : ""));
}

}  // namespace seamline
