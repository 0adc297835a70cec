// The flags of `seamline compare`.
#include "tools/jobs/compare.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddCompareCommand(Command& root) {
  const auto flags = std::make_shared<Flags<CompareRequest>>();
  Command command =
      root.AddCommand("compare", "Two exports, plans or captures: what got better or worse");
  command.Argument("A", flags->paths[0], "Before: a model, a plan saved as JSON, or a capture");
  command.Argument("B", flags->paths[1], "After: likewise");
  AddPlanningFlags(command, flags->planning);
  command.Option("--before-etrecord", "FILE", flags->before_etrecord,
                 "The ETRecord of the first .pte; --etrecord is that of the second");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddViewFlags(command, flags->output);
  command.Flag("--markdown", flags->output.markdown, "Print Markdown, as for a pull request");
  command.Flag("--ops", flags->output.all_ops, "Leave no change out");
  command.Examples({"seamline compare old.mlpackage new.mlpackage -o changes.svg",
                    "seamline compare baseline.json new.mlpackage --markdown"});
  command.Run([flags](Host& host) {
    flags->all_ops = flags->output.all_ops;
    return Deliver(*flags, host);
  });
}

}  // namespace seamline
