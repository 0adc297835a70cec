// seamline compare: two exports, saved plans or captures, and what got better or worse.
#include <llvm/ADT/STLExtras.h>

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "ir/files.h"
#include "ir/formats/load.h"
#include "passes/capture_plan.h"
#include "passes/comparison.h"
#include "passes/planner.h"
#include "targets/record.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"
#include "tools/report/comparison_report.h"
#include "tools/report/plan_files.h"
#include "tools/report/saved_plan.h"

namespace seamline {
namespace {

struct CompareFlags {
  std::array<std::string, 2> paths;
  bool markdown = false;
  bool all = false;
  PlanningFlags planning;
  OutputFlags output;
  ViewFlags view;
};

// A model that is still to be planned, or a finished plan.
struct Subject {
  std::optional<Module> module;
  Plan plan;
  std::string note;
};

std::vector<std::string> Extensions() { return ReportExtensions({".json", ".md"}); }

// Of a baseline's plans, the first that is of the target and function asked for.
Result<Plan> ChoosePlan(std::vector<Plan> plans, const std::string& path,
                        const PlanningFlags& flags) {
  if (plans.size() == 1) return std::move(plans.front());
  SL_ASSIGN(const std::unique_ptr<Target> target, MakeOneTarget(flags, plans.front().format));
  for (Plan& plan : plans) {
    if ((flags.targets.empty() || plan.target == target->info().name) &&
        (flags.units.empty() || plan.units == target->info().units) &&
        (flags.function.empty() || llvm::is_contained(plan.functions, flags.function))) {
      return std::move(plan);
    }
  }
  return Fail("{}: none of its plans is of this target, these units and this function", path);
}

Result<Subject> ReadSubject(const std::string& path, const PlanningFlags& flags) {
  Result<Module> module = LoadModel(path);
  // An analytics.mil is a program too, but it is given for the placement that it records.
  if (module.ok() && Extension(path) != ".mil") return Subject{*std::move(module)};
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (!is_folder && !module.ok()) {
    SL_ASSIGN(std::vector<Plan> plans, ReadSavedPlans(path));
    if (!plans.empty()) {
      const size_t count = plans.size();
      SL_ASSIGN(Plan plan, ChoosePlan(std::move(plans), path, flags));
      const std::string note = fmt::format(
          "{} holds {} plans, of which the first that fits is compared; choose with --target, "
          "--units and --function.",
          FileName(path), count);
      return Subject{.plan = std::move(plan), .note = count > 1 ? note : ""};
    }
  }
  const Result<Record> record = ReadRecord(path);
  if (record.ok()) {
    SL_ASSIGN(Plan plan, PlanFromRecord(*record, flags.function));
    return Subject{.plan = std::move(plan)};
  }
  if (module.ok()) return Subject{*std::move(module)};
  const bool meant_as_record =
      llvm::is_contained(std::array{".json", ".mlperf", ".csv", ".txt", ".log"}, Extension(path));
  return meant_as_record ? record.error() : module.error();
}

// A model is planned as its counterpart was, unless the flags say otherwise.
Status PlanSubject(Subject& side, const Subject& other, const std::string& path,
                   PlanningFlags flags) {
  if (!side.module) return {};
  if (!other.module) {
    AdoptTarget(other.plan, flags);
    const std::vector<std::string>& functions = other.plan.functions;
    if (flags.function.empty() && functions.size() == 1 &&
        side.module->FindFunction(functions.front()).valid()) {
      flags.function = functions.front();
    }
  }
  SL_ASSIGN(const std::unique_ptr<Target> target, MakeOneTarget(flags, side.module->format));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags, path));
  SL_ASSIGN(side.plan, MakePlan(*side.module, *target, options));
  return {};
}

Result<Comparison> Compare(const CompareFlags& flags) {
  SL_ASSIGN(Subject before, ReadSubject(flags.paths[0], flags.planning));
  SL_ASSIGN(Subject after, ReadSubject(flags.paths[1], flags.planning));
  PlanningFlags unmapped = flags.planning;
  unmapped.source_map.clear();  // a map is of one export: the new one
  SL_TRY(PlanSubject(before, after, flags.paths[0], unmapped));
  SL_TRY(PlanSubject(after, before, flags.paths[1], flags.planning));
  if (before.plan.model == after.plan.model) {
    before.plan.model = flags.paths[0];
    after.plan.model = flags.paths[1];
  }
  Comparison comparison = ComparePlans(std::move(before.plan), std::move(after.plan));
  for (const std::string& note : {before.note, after.note}) {
    if (!note.empty()) comparison.notes.push_back(note);
  }
  return comparison;
}

Result<Exit> RunCompare(const CompareFlags& flags) {
  if (flags.markdown && flags.output.json) return Fail("give --markdown or --json, not both");
  std::vector<std::string> inputs = InputFiles(flags.planning, flags.paths[0]);
  inputs.push_back(flags.paths[1]);
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, Extensions(), inputs));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view));
  SL_ASSIGN(const Comparison comparison, Compare(flags));
  const auto render = [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".json") return ComparisonJson(comparison);
    if (extension == ".md") return ComparisonMarkdown(comparison, flags.all);
    return RenderPair({&comparison.before, "Before", OpsOf(comparison.fixed), "fixed"},
                      {&comparison.after, "After", OpsOf(comparison.introduced), "new fallback"},
                      extension, view);
  };
  SL_TRY(WriteOutputs(outputs, render));
  SL_TRY(Print(flags.output.json ? ComparisonJson(comparison)
               : flags.markdown  ? ComparisonMarkdown(comparison, flags.all)
                                 : ComparisonText(comparison, StyleForStdout(), flags.all)));
  return Exit::kSuccess;
}

}  // namespace

void AddCompareCommand(Command& root) {
  const auto flags = std::make_shared<CompareFlags>();
  Command command =
      root.AddCommand("compare", "Two exports, plans or captures: what got better or worse");
  command.Argument("A", flags->paths[0], "Before: a model, a plan saved as JSON, or a capture");
  command.Argument("B", flags->paths[1], "After: likewise");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, Extensions());
  AddViewFlags(command, flags->view);
  command.Flag("--markdown", flags->markdown, "Print Markdown, as for a pull request");
  command.Flag("--ops", flags->all, "Leave no change out");
  command.Examples({"seamline compare old.mlpackage new.mlpackage -o changes.svg",
                    "seamline compare baseline.json new.mlpackage --markdown"});
  command.Run([flags] { return RunCompare(*flags); });
}

}  // namespace seamline
