// The flags of `seamline probe`.
#include "tools/jobs/probe.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace seamline {

void AddProbeCommand(Command& root) {
  const auto flags = std::make_shared<Flags<ProbeRequest>>();
  Command command = root.AddCommand("probe", "Small models that test ops on real hardware");
  command.Argument("MODEL", flags->model, "The model. Default: a sweep of every op and limit",
                   false);
  command.Option("-o,--output", "DIR", flags->output.folder, "The folder to write");
  command.Option("-t,--target", "CHIP", flags->planning.targets,
                 "The chip whose estimates decide how heavy a probe is. Default: m4");
  command.Option("--profile", "FILE", flags->planning.profiles, "A profile from `seamline learn`");
  command.Option("--function", "NAME", flags->planning.function, "The function to probe");
  command.Option("--shape", "NAME=DIMS", flags->planning.shapes, "Bind a flexible input");
  command.Flag("--all", flags->all, "Also write known compile blow-ups, and weights over 64 MiB");
  command.Flag("--json", flags->output.json, "Print JSON, and nothing else");
  command.Examples({"seamline probe -o probes", "seamline probe model.mlpackage -o probes"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
