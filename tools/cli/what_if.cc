// The flags of `seamline what-if`.
#include "tools/jobs/what_if.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddWhatIfCommand(Command& root) {
  const auto flags = std::make_shared<Flags<WhatIfRequest>>();
  Command command =
      root.AddCommand("what-if", "What pruning or clustering would gain on an Ethos-U");
  command.Argument("MODEL", flags->model, "A quantised TFLite model");
  command.Option("--prune", "SHARES", flags->prune,
                 "Sparsities to try, as in 0.5,0.75, or 2:4. Default, without --cluster: 0.5");
  command.Option("--cluster", "COUNTS", flags->cluster,
                 "Numbers of values per tensor, as in 16,32. Default, without --prune: 32");
  command.Option("--layers", "NAMES", flags->layers,
                 "Change only these: a part of a name, an op type, or an index");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddPlanningFlags(command, flags->planning);
  command.Examples(
      {"seamline what-if model.tflite --prune 0.5,0.75 --cluster 16",
       "seamline what-if model.tflite --target ethos-u85-256 --prune 2:4 --layers CONV_2D"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
