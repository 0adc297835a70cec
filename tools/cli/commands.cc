#include "tools/cli/commands.h"

#include <string_view>

namespace seamline {
namespace {

struct Entry {
  std::string_view name;
  void (*declare)(Command& root);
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
int RunSeamline(int argc, const char* const* argv) {
  for (const Entry& command : kCommands) {
    if (argc > 1 && command.name == argv[1]) return RunCommandLine(argc, argv, command.declare);
  }
  return RunCommandLine(argc, argv, DeclareAll);
}

}  // namespace seamline
