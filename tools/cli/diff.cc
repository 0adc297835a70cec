// seamline diff: the prediction against a recorded placement.
#include "passes/diff.h"

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ir/embedded.h"
#include "ir/formats/load.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/recorded.h"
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

// A record without a chip may differ only because the default chip is not its own. The verdict
// stays that of the default: choosing the chip that fits would flatter the prediction.
void SuggestChip(const DiffFlags& flags, const Module& module, Diff& diff) {
  if (!diff.summary.differs || !diff.record.chip.empty() || !flags.planning.targets.empty() ||
      !diff.predicted.has_units) {
    return;
  }
  Agreement best = diff.summary.ops;
  std::string best_chip;
  for (const EmbeddedFile& rates : EmbeddedFilesUnder("targets/apple/data/fitted/")) {
    PlanningFlags planning = flags.planning;
    planning.targets = {std::filesystem::path(rates.path).stem().string()};
    Result<RecordedRun> run = ReadRecordedRun(flags.recorded, module, flags.model, planning);
    if (!run.ok()) continue;
    const Result<Diff> other = MakeDiff(module, *run->target, run->options, std::move(run->record));
    if (!other.ok() || other->summary.ops.agreed <= best.agreed) continue;
    best = other->summary.ops;
    best_chip = planning.targets.front();
  }
  if (best_chip.empty()) return;
  diff.notes.push_back(
      fmt::format("Of the chips with rates of their own, {} fits best: {} of {} ops agree.",
                  best_chip, best.agreed, best.total));
}

Result<Exit> RunDiff(const DiffFlags& flags) {
  std::vector<std::string> inputs = InputFiles(flags.planning, flags.model);
  inputs.push_back(flags.recorded);
  SL_TRY(CheckOutputs(flags.output, Extensions(), inputs));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  SL_ASSIGN(RecordedRun run, ReadRecordedRun(flags.recorded, module, flags.model, flags.planning));
  SL_ASSIGN(Diff diff, MakeDiff(module, *run.target, run.options, std::move(run.record)));
  SuggestChip(flags, module, diff);
  SL_TRY(WriteOutputs(flags.output, [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".json") return DiffJson(diff);
    return RenderDiff(diff, extension, view);
  }));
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
