// The flags of `seamline opt`.
#include "tools/jobs/opt.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddOptCommand(Command& root) {
  const auto flags = std::make_shared<Flags<OptRequest>>();
  Command command = root.AddCommand("opt", "Run passes and rules, and show before and after");
  command.Argument("MODEL", flags->model, "The model", false);
  command.Option("--passes", "A,B,C", flags->passes, "The pipeline. Default: the target's own");
  command.Option("--try", "FILE", flags->tried,
                 "A rule file to try. Those of --rules then describe the target, before and after");
  command.Flag("--list", flags->list, "List the passes");
  command.Option("--set", "NAME=VALUE", flags->settings, "Give a rewrite's parameter a value");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddViewFlags(command, flags->output);
  command.Option("--print-after", "PASS", flags->print_after,
                 "Print the IR after this pass, or after all");
  command.Flag("--time", flags->times, "Show each pass's time, as a terminal always does");
  command.Flag("--ops", flags->output.all_ops, "List every source layer");
  command.Flag("--no-weights", flags->no_weights,
               "Leave large constants' values out of the text IR");
  command.Flag("--no-outline", flags->no_outline, "Keep regions inline in the text IR");
  command.Examples({"seamline opt model.mlpackage --target bnns --merge-regions -o fused.slir",
                    "seamline opt model.mlpackage --try attention.rules",
                    "seamline opt model.slir --passes fold-constants,dead-code --print-after all"});
  command.Run([flags](Host& host) -> Result<Exit> {
    if (flags->output.json && !flags->print_after.empty()) {
      return Fail("--json prints only JSON, so it excludes --print-after");
    }
    flags->print = [&host](std::string_view text) { return host.Print(text); };
    flags->times_in_text = host.IsInteractive();
    return Deliver(*flags, host);
  });
}

}  // namespace seamline
