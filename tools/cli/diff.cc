// The flags of `seamline diff`.
#include "tools/jobs/diff.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddDiffCommand(Command& root) {
  const auto flags = std::make_shared<Flags<DiffRequest>>();
  Command command = root.AddCommand("diff", "The prediction against a recorded placement");
  command.Argument("MODEL", flags->model, "The model");
  command.Argument("RECORDED", flags->recorded,
                   "A capture, Xcode .mlperf, analytics.mil, another tool's JSON or log, or Vela's "
                   "output. Its chip, OS and compute units are used unless you give them");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddViewFlags(command, flags->output);
  command.Flag("--ops", flags->output.all_ops, "List every op that differs");
  command.Examples({"seamline diff model.mlpackage capture.json",
                    "seamline diff model.mlpackage model.mlperf -o diff.svg",
                    "seamline diff model.tflite model_vela.tflite --target ethos-u55-128"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
