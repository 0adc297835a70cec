// seamline diff: the prediction against a recorded placement.
#include "passes/diff.h"

#include <memory>
#include <string>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/jobs.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"
#include "tools/report/diff_json.h"
#include "tools/report/diff_text.h"
#include "tools/report/plan_files.h"

namespace seamline {
namespace {

struct DiffFlags {
  std::string model;
  std::string recorded;
  bool all_ops = false;
  PlanningFlags planning;
  OutputFlags output;
  ViewFlags view;
};

std::vector<std::string> Extensions() { return ReportExtensions({".json"}); }

Result<Exit> RunDiff(const DiffFlags& flags) {
  std::vector<std::string> inputs = InputFiles(flags.planning, flags.model);
  inputs.push_back(flags.recorded);
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, Extensions(), inputs));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  SL_ASSIGN(const Diff diff, DiffModel(flags.model, flags.recorded, flags.planning));
  SL_TRY(WriteOutputs(
      outputs, [&](std::string_view extension) { return RenderDiff(diff, extension, view); }));
  SL_TRY(
      Print(flags.output.json ? DiffJson(diff) : DiffText(diff, StyleForStdout(), flags.all_ops)));
  return diff.summary.differs ? Exit::kDifferent : Exit::kSuccess;
}

}  // namespace

void AddDiffCommand(Command& root) {
  const auto flags = std::make_shared<DiffFlags>();
  Command command = root.AddCommand("diff", "The prediction against a recorded placement");
  command.Argument("MODEL", flags->model, "The model");
  command.Argument("RECORDED", flags->recorded,
                   "A capture, Xcode .mlperf, analytics.mil, another tool's JSON or log, or Vela's "
                   "output. Its chip, OS and compute units are used unless you give them");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, Extensions());
  AddViewFlags(command, flags->view);
  command.Flag("--ops", flags->all_ops, "List every op that differs");
  command.Examples({"seamline diff model.mlpackage capture.json",
                    "seamline diff model.mlpackage model.mlperf -o diff.svg",
                    "seamline diff model.tflite model_vela.tflite --target ethos-u55-128"});
  command.Run([flags] { return RunDiff(*flags); });
}

}  // namespace seamline
