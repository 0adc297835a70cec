// The flags of `seamline fix`.
#include "tools/jobs/fix.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddFixCommand(Command& root) {
  const auto flags = std::make_shared<Flags<FixRequest>>();
  Command command =
      root.AddCommand("fix", "Rank the rewrites that help, and write the fixed model");
  command.Argument("MODEL", flags->model, "The model", false);
  command.Flag("--list", flags->list, "List the rewrites, with their conditions and recipes");
  command.Option("--with", "A,B", flags->with,
                 "Apply these too. Lossy ones, and those that rest on your word, must be named");
  command.Option("--only", "A,B", flags->only, "Apply these, and look for no others");
  command.Option("--without", "A,B", flags->without, "Never apply these");
  command.Option("--set", "NAME=VALUE", flags->settings, "Give a rewrite's parameter a value");
  command.Flag("--no-verify", flags->no_verify, "Write the model without running it first");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddViewFlags(command, flags->output);
  command.Flag("--no-weights", flags->no_weights,
               "Leave large constants' values out of the text IR");
  command.Examples({"seamline fix model.mlpackage --units cpu-and-ne",
                    "seamline fix model.mlpackage --with fp32_to_fp16 -o fixed.mlpackage"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
