#include "tools/jobs/compare.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "passes/analyses/capture_plan.h"
#include "passes/analyses/compare.h"
#include "passes/plan/saved_plan.h"
#include "passes/planner.h"
#include "tools/report/commands/compare.h"

namespace seamline {
namespace {

// A model that is still to be planned, or a finished plan.
struct Subject {
  std::optional<Module> module;
  Plan plan;
  std::string note;
};

// Of a baseline's plans, the first that is of the target and function asked for.
Result<Plan> ChoosePlan(const std::vector<Plan>& plans, const std::string& path,
                        const PlanningFlags& flags) {
  if (plans.size() == 1) return plans.front();
  SL_ASSIGN(const std::unique_ptr<Target> target,
            MakeOneTarget(flags, TargetSubject(plans.front().format)));
  const auto found = llvm::find_if(plans, [&](const Plan& plan) {
    return (flags.targets.empty() || plan.target == target->info().name) &&
           (flags.units.empty() || plan.units_name() == target->info().units_name()) &&
           (flags.function.empty() || llvm::is_contained(plan.functions, flags.function));
  });
  if (found == plans.end()) {
    return Fail("{}: none of its plans is of this target, these units and this function", path);
  }
  std::vector<const Plan*> of_model;
  for (const Plan& plan : plans) {
    if (plan.model == found->model) of_model.push_back(&plan);
  }
  Plan chosen = *found;
  chosen.interface = InterfaceOf(of_model);
  return chosen;
}

Result<Subject> ReadSubject(const std::string& path, const PlanningFlags& flags) {
  Result<Module> module = LoadModel(path, flags.etrecord);
  if (!module.ok() && !flags.etrecord.empty()) return module.error();
  // An analytics.mil is a program too, but it is given for the placement that it records.
  if (module.ok() && Extension(path) != ".mil") return Subject{*std::move(module)};
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (!is_folder && !module.ok()) {
    SL_ASSIGN(std::vector<Plan> plans, ReadSavedPlans(path));
    if (!plans.empty()) {
      const size_t count = plans.size();
      SL_ASSIGN(Plan plan, ChoosePlan(plans, path, flags));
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
  SL_ASSIGN(const std::unique_ptr<Target> target, MakeOneTarget(flags, *side.module));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags, path));
  SL_ASSIGN(side.plan, MakePlan(*side.module, *target, options));
  return {};
}

Result<Comparison> CompareSubjects(const CompareRequest& request) {
  // A map or an ETRecord is of one export: the new one.
  PlanningFlags unmapped = request.planning;
  unmapped.source_map.clear();
  unmapped.etrecord = request.before_etrecord;
  SL_ASSIGN(Subject before, ReadSubject(request.paths[0], unmapped));
  SL_ASSIGN(Subject after, ReadSubject(request.paths[1], request.planning));
  SL_TRY(PlanSubject(before, after, request.paths[0], unmapped));
  SL_TRY(PlanSubject(after, before, request.paths[1], request.planning));
  if (before.plan.model == after.plan.model) {
    before.plan.model = request.paths[0];
    after.plan.model = request.paths[1];
  }
  Comparison comparison = ComparePlans(std::move(before.plan), std::move(after.plan));
  for (const std::string& note : {before.note, after.note}) {
    if (!note.empty()) comparison.notes.push_back(note);
  }
  return comparison;
}

}  // namespace

JobFiles FilesOf(const CompareRequest& request) {
  JobFiles files{InputFiles(request.planning, request.paths[0]),
                 ReportExtensions({".json", ".md"})};
  files.inputs.push_back(request.paths[1]);
  if (!request.before_etrecord.empty()) files.inputs.push_back(request.before_etrecord);
  return files;
}

Result<Report> RunJob(const CompareRequest& request) {
  SL_ASSIGN(Comparison result, CompareSubjects(request));
  const auto found = std::make_shared<const Comparison>(std::move(result));
  const auto render = [found, all_ops = request.all_ops](
                          std::string_view extension,
                          const ViewOptions& view) -> Result<std::string> {
    if (extension == ".json") return ComparisonJson(*found);
    if (extension == ".md") return ComparisonDocument(*found, all_ops).Markdown();
    return RenderPair({&found->before, "Before", OpsOf(found->fixed), "fixed"},
                      {&found->after, "After", OpsOf(found->introduced), "new fallback"}, extension,
                      view);
  };
  return Report{
      .files = FilesOf(request),
      .text = [found](const Style& style,
                      bool all_ops) { return ComparisonDocument(*found, all_ops).Text(style); },
      .render = Whole(render)};
}

}  // namespace seamline
