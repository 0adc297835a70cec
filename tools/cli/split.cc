// The flags of `seamline split`.
#include "tools/jobs/split.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddSplitCommand(Command& root) {
  const auto flags = std::make_shared<Flags<SplitRequest>>();
  Command command = root.AddCommand("split", "Cut an ML Program into one package per segment");
  command.Argument("MODEL", flags->model, "The model");
  command.Option(
      "--at", "A,B", flags->cuts,
      "End a piece with these tensors, instead of at each segment. Repeat for more cuts");
  command.Option("--max-mb", "N", flags->max_mb,
                 "Cut by size instead: no piece has more than N million bytes of weights");
  AddPlanningFlags(command, flags->planning);
  command.Group("Output");
  command.Option("-o,--output", "DIR", flags->output.folder,
                 "The folder for the pieces and split.json");
  command.Flag("--json", flags->output.json, "Print the manifest, and nothing else");
  command.Examples({"seamline split model.mlpackage --target a18-pro -o pieces",
                    "seamline split model.mlpackage --at encoder_out -o pieces"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
