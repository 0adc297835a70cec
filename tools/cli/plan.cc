// seamline plan: where each op runs, why, and where the devices switch.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/BuryPointer.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "ir/files.h"
#include "ir/formats/load.h"
#include "ir/strings.h"
#include "passes/planner.h"
#include "passes/sweep.h"
#include "tools/cli/batch.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/recorded.h"
#include "tools/cli/view_flags.h"
#include "tools/report/batch.h"
#include "tools/report/matrix.h"
#include "tools/report/plan_files.h"
#include "tools/report/plan_json.h"
#include "tools/report/plan_tables.h"
#include "tools/report/plan_text.h"

namespace seamline {
namespace {

struct PlanFlags {
  std::vector<std::string> models;
  std::string model;  // the one being planned
  std::string recorded;
  PlanningFlags planning;
  SweepScope sweep;
  bool all_ops = false;
  std::string by;
  OutputFlags output;
  ViewFlags view;
};

std::vector<std::string> Extensions() { return ReportExtensions({".json"}); }

Result<Matrix> PlanRecorded(const PlanFlags& flags, const Module& module) {
  if (flags.sweep.functions || flags.sweep.shapes) {
    return Fail(
        "a record is of one case, so --recorded goes with neither --all-shapes nor "
        "--all-functions");
  }
  SL_ASSIGN(RecordedRun run, ReadRecordedRun(flags.recorded, module, flags.model, flags.planning));
  SL_ASSIGN(Plan plan, PlanAsRecorded(module, std::move(run)));
  return Matrix{{"recorded"}, {std::move(plan)}};
}

enum class Afterwards : uint8_t { kKeepModule, kDropModule };

Result<Matrix> PlanAll(const PlanFlags& flags, Module& module, Afterwards afterwards) {
  if (!flags.recorded.empty()) return PlanRecorded(flags, module);
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags.planning, flags.model));
  SL_ASSIGN(const std::vector<TargetOptions> targets,
            ReadTargetOptions(flags.planning, module.format));
  const std::vector<SweepCase> cases = ListCases(module, options, flags.sweep);
  Matrix matrix;
  for (const TargetOptions& choice : targets) {
    SL_ASSIGN(const std::unique_ptr<Target> target, MakeTarget(choice));
    for (const SweepCase& one : cases) {
      const bool is_last_use = afterwards == Afterwards::kDropModule &&
                               &choice == &targets.back() && &one == &cases.back();
      SL_ASSIGN(Plan plan, is_last_use ? MakePlan(InPlace{module}, *target, one.options)
                                       : MakePlan(module, *target, one.options));
      std::vector<std::string> words = {plan.target};
      if (plan.has_units) words.emplace_back(UnitsName(plan.units));
      if (!one.label.empty()) words.push_back(one.label);
      matrix.labels.push_back(Join(words, " "));
      matrix.plans.push_back(std::move(plan));
    }
  }
  return matrix;
}

// The page lets its reader try the other compute units too.
Result<std::string> PageWithAllUnits(const PlanFlags& flags, Module& module, const Plan& plan,
                                     const ViewOptions& view) {
  PlanFlags wider = flags;
  wider.planning.units.clear();
  for (const Units units : kAllUnits) {
    if (units != plan.units) wider.planning.units.emplace_back(UnitsName(units));
  }
  SL_ASSIGN(const Matrix others, PlanAll(wider, module, Afterwards::kKeepModule));
  std::vector<Side> sides(std::size(kAllUnits));
  const auto add = [&](const Plan& one) {
    sides[static_cast<size_t>(one.units)] = {&one, std::string(UnitsName(one.units))};
  };
  add(plan);
  for (const Plan& other : others.plans) add(other);
  return RenderPlansPage("Compute units", sides, static_cast<size_t>(plan.units), view);
}

// In pieces: the whole text would take more memory than the plan.
Status PrintPlanJson(const Plan& plan) {
  Status printed;
  const auto print = [&](std::string_view piece) {
    if (printed.ok()) printed = Print(piece);
  };
  print(PlanJson(plan, print));
  return printed;
}

Status ReportOne(const PlanFlags& flags, const std::vector<Output>& outputs, Module& module,
                 const Plan& plan, const ViewOptions& view) {
  SL_TRY(WriteOutputs(outputs, [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".html" && plan.has_units && !plan.recorded) {
      return PageWithAllUnits(flags, module, plan, view);
    }
    return RenderPlan(plan, extension, view);
  }));
  if (flags.output.json) return PrintPlanJson(plan);
  const auto text = flags.by.empty() ? PlanText : PlanTextByModule;
  return Print(text(plan, StyleForStdout(), flags.all_ops));
}

Status ReportSeveral(const PlanFlags& flags, const std::vector<Output>& outputs,
                     const Matrix& matrix, const ViewOptions& view) {
  if (!flags.by.empty()) return Fail("--by module shows one case; plan it alone");
  SL_TRY(WriteOutputs(outputs, [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".csv") return MatrixCsv(matrix);
    if (extension == ".json") return MatrixJson(matrix);
    if (extension != ".html") {
      return Fail("several cases go only in .html, .json or .csv; to draw one, plan it alone");
    }
    std::vector<Side> sides;
    sides.reserve(matrix.plans.size());
    for (size_t i = 0; i < matrix.plans.size(); ++i)
      sides.push_back({&matrix.plans[i], matrix.labels[i]});
    return RenderPlansPage("Case", sides, 0, view);
  }));
  return Print(flags.output.json ? MatrixJson(matrix)
                                 : MatrixText(matrix, StyleForStdout(), flags.all_ops));
}

Result<Exit> PlanManyModels(const PlanFlags& flags) {
  if (!flags.recorded.empty() || !flags.by.empty() || flags.all_ops) {
    return Fail("--recorded, --by and --ops take one model");
  }
  std::vector<std::string> inputs = InputFiles(flags.planning, flags.model);
  llvm::append_range(inputs, flags.models);
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, {".json", ".csv"}, inputs));
  // A slip in the flags is one error, not one per model.
  SL_TRY(ReadPlanOptions(flags.planning, ""));
  SL_ASSIGN(const auto targets, ReadTargetOptions(flags.planning, ""));
  for (size_t i = 0; i < targets.size() && !flags.planning.targets.empty(); ++i)
    SL_TRY(MakeTarget(targets[i]));

  std::vector<BatchEntry> entries(flags.models.size());
  const std::vector<Status> outcomes = ForEachModel(flags.models, [&](size_t i) -> Status {
    PlanFlags one = flags;
    entries[i].path = one.model = flags.models[i];
    SL_ASSIGN(Module module, LoadModel(one.model));
    SL_ASSIGN(const Matrix matrix, PlanAll(one, module, Afterwards::kDropModule));
    entries[i].cases = SummariseCases(matrix);
    return {};
  });
  std::vector<std::string> errors;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!outcomes[i].ok()) errors.push_back(entries[i].error = outcomes[i].error().message);
  }
  SL_TRY(WriteOutputs(outputs, [&](std::string_view extension) {
    return extension == ".csv" ? BatchCsv(entries) : BatchJson(entries);
  }));
  SL_TRY(Print(flags.output.json ? BatchJson(entries) : BatchText(entries, StyleForStdout())));
  if (errors.empty()) return Exit::kSuccess;
  return Fail("{} of {} models could not be planned\n{}", errors.size(), entries.size(),
              Join(errors, "\n"));
}

Result<Exit> PlanOneModel(const PlanFlags& flags) {
  std::vector<std::string> inputs = InputFiles(flags.planning, flags.model);
  if (!flags.recorded.empty()) inputs.push_back(flags.recorded);
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, Extensions(), inputs));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  if (!flags.by.empty() && flags.by != "module")
    return Fail("--by: only 'module' is known, not {}", Quote(flags.by));
  SL_ASSIGN(Module module, LoadModel(flags.model));
  const bool plans_again = llvm::any_of(  // for PageWithAllUnits
      flags.output.files, [](const std::string& file) { return Extension(file) == ".html"; });
  SL_ASSIGN(
      Matrix matrix,
      PlanAll(flags, module, plans_again ? Afterwards::kKeepModule : Afterwards::kDropModule));
  // The document's shape follows from the command line alone, not from the model.
  const bool several = matrix.plans.size() > 1 || flags.sweep.functions || flags.sweep.shapes;
  SL_TRY(several ? ReportSeveral(flags, outputs, matrix, view)
                 : ReportOne(flags, outputs, module, matrix.plans.front(), view));
  // The process ends now, and taking these apart first would add a twentieth to its time.
  llvm::BuryPointer(
      std::make_unique<std::pair<Module, Matrix>>(std::move(module), std::move(matrix)));
  return Exit::kSuccess;
}

}  // namespace

void AddPlanCommand(Command& root) {
  const auto flags = std::make_shared<PlanFlags>();
  Command command =
      root.AddCommand("plan", "Where each op runs, why, and where the devices switch");
  command.Argument("MODEL", flags->models,
                   "A Core ML, ONNX or TFLite model, or text IR; several give one table");
  AddPlanningFlags(command, flags->planning);
  command.Flag("--all-shapes", flags->sweep.shapes,
               "Compare every enumerated shape, and both ends of each range");
  command.Flag("--all-functions", flags->sweep.functions, "Compare every function");
  command.Option("--recorded", "FILE", flags->recorded,
                 "Show the placement that this record holds, not the predicted one");
  AddOutputFlags(command, flags->output, Extensions());
  AddViewFlags(command, flags->view);
  command.Option("--by", "module", flags->by, "Group cost and devices by the network's modules");
  command.Flag("--ops", flags->all_ops, "List every op");
  command.Examples(
      {"seamline plan model.mlpackage --target m4-pro -o plan.svg",
       "seamline plan model.mlpackage --target iphone12,iphone15-pro --units cpu-and-ne",
       "seamline plan model.tflite --target ethos-u85-256 --ops"});
  command.Run([flags] {
    flags->model = flags->models.front();
    return flags->models.size() > 1 ? PlanManyModels(*flags) : PlanOneModel(*flags);
  });
}

}  // namespace seamline
