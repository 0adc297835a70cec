// The flags of `seamline targets`.
#include "tools/jobs/targets.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace seamline {

void AddTargetsCommand(Command& root) {
  const auto flags = std::make_shared<Flags<TargetsRequest>>();
  Command command =
      root.AddCommand("targets", "The targets; for one, its chart of ops and devices");
  command.Argument("TARGET", flags->planning.targets,
                   "Several give one chart of their accelerators",
                   /*required=*/false);
  command.Option("--os", "OS", flags->planning.os, "As in ios17 (default: the newest)");
  command.Option("--profile", "FILE", flags->planning.profiles, "Add what `learn` measured");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Examples({"seamline targets", "seamline targets m4 -o m4.html",
                    "seamline targets m1 m4 iphone15-pro -o chart.md"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
