// seamline split: cut an ML Program into packages that load alone.
#include "passes/split.h"

#include <filesystem>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

#include "ir/files.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/strings.h"
#include "passes/planner.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/split.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

struct SplitFlags {
  std::string model;
  std::string folder;
  std::vector<std::string> cuts;
  bool json = false;
  PlanningFlags planning;
};

Result<std::vector<Plan>> PlanAlone(const SplitFlags& flags, const SplitModel& split,
                                    const PlanOptions& whole) {
  const PlanOptions options = {.allow = whole.allow, .deny = whole.deny};
  std::map<Units, std::unique_ptr<Target>> targets;
  std::vector<Plan> plans;
  for (const Piece& piece : split.pieces) {
    const Units units = UnitsFor(piece.devices);
    if (!targets.contains(units)) {
      PlanningFlags planning = flags.planning;
      planning.units = {std::string(UnitsName(units))};
      SL_ASSIGN(targets[units], MakeOneTarget(planning, piece.module.format));
    }
    SL_ASSIGN(plans.emplace_back(), MakePlan(piece.module, *targets[units], options));
  }
  return plans;
}

Result<Exit> RunSplit(const SplitFlags& flags) {
  if (flags.folder.empty()) return Fail("-o DIR is required\nSee `seamline split --help`.");
  SL_ASSIGN(const Output output,
            Output::Folder(flags.folder, InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, module.format));
  if (target->info().family != "apple") {
    return Fail("split makes Core ML packages, so it needs an Apple chip as its --target, not {}",
                target->info().name);
  }
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags.planning, flags.model));
  std::vector<std::vector<std::string>> cuts;
  cuts.reserve(flags.cuts.size());
  for (const std::string& cut : flags.cuts) cuts.push_back(Split(cut, ','));
  const Result<SplitModel> split = SplitProgram(module, *target, options, cuts);
  if (!split.ok()) return split.error().In(flags.model);

  SplitView view = {*split, FileName(flags.model)};
  SL_ASSIGN(view.alone, PlanAlone(flags, *split, options));
  const std::string manifest = SplitJson(view);
  SL_TRY(output.Fill([&](const fs::path& folder) -> Status {
    for (size_t i = 0; i < split->pieces.size(); ++i) {
      const std::string name = PieceFileName(*split, i);
      const Status status =
          coreml::WritePart(split->pieces[i].module, flags.model, (folder / name).string());
      if (!status.ok()) return status.error().In(name);
    }
    return PutFile((folder / kSplitManifest).string(), manifest);
  }));
  SL_TRY(Print(flags.json ? manifest : SplitText(view, flags.folder, StyleForStdout())));
  return Exit::kSuccess;
}

}  // namespace

void AddSplitCommand(Command& root) {
  const auto flags = std::make_shared<SplitFlags>();
  Command command = root.AddCommand("split", "Cut an ML Program into one package per segment");
  command.Argument("MODEL", flags->model, "The model");
  command.Option(
      "--at", "A,B", flags->cuts,
      "End a piece with these tensors, instead of at each segment. Repeat for more cuts");
  AddPlanningFlags(command, flags->planning);
  command.Group("Output");
  command.Option("-o,--output", "DIR", flags->folder, "The folder for the pieces and split.json");
  command.Flag("--json", flags->json, "Print the manifest, and nothing else");
  command.Examples({"seamline split model.mlpackage --target a18-pro -o pieces",
                    "seamline split model.mlpackage --at encoder_out -o pieces"});
  command.Run([flags] { return RunSplit(*flags); });
}

}  // namespace seamline
