// The flags of `seamline plan`.
#include "tools/jobs/plan.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddPlanCommand(Command& root) {
  const auto flags = std::make_shared<Flags<PlanRequest>>();
  Command command =
      root.AddCommand("plan", "Where each op runs, why, and where the devices switch");
  command.Argument(
      "MODEL", flags->models,
      "A Core ML, ONNX, TFLite or ExecuTorch model, or text IR; several give one table");
  AddPlanningFlags(command, flags->planning);
  command.Flag("--all-shapes", flags->sweep.shapes,
               "Compare every enumerated shape, and both ends of each range");
  command.Flag("--all-functions", flags->sweep.functions, "Compare every function");
  command.Option("--recorded", "FILE", flags->recorded,
                 "Show the placement that this record holds, not the predicted one");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  AddViewFlags(command, flags->output);
  command.Option("--by", "WHAT", flags->by,
                 "module: group cost and devices by the network's modules; case or model: give the "
                 "table of several, even of one");
  command.Flag("--ops", flags->output.all_ops, "List every op");
  command.Examples(
      {"seamline plan model.mlpackage --target m4-pro -o plan.svg",
       "seamline plan model.mlpackage --target iphone12,iphone15-pro --units cpu-and-ne",
       "seamline plan model.tflite --target ethos-u85-256 --ops"});
  command.Run([flags](Host& host) {
    flags->planning.is_shared = flags->models.size() > 1;
    flags->all_ops = flags->output.all_ops;
    return Deliver(*flags, host);
  });
}

}  // namespace seamline
