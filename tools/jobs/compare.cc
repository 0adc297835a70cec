#include "tools/jobs/compare.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "passes/analyses/baseline/baseline.h"
#include "passes/analyses/capture_plan.h"
#include "passes/analyses/compare.h"
#include "passes/planner.h"
#include "tools/report/commands/compare.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// A model that is still to be planned, or a finished plan.
struct Subject {
  std::optional<Module> module;
  MeasuredPlan measured;
  std::string note;
};

// Of `headings`, the position of the first that is of the case which the flags ask for.
Result<size_t> ChooseCase(const std::vector<const Plan*>& headings, const std::string& path,
                          const PlanningFlags& flags) {
  PlanningFlags named{.targets = flags.targets, .units = flags.units};
  AdoptTarget(*headings.front(), named);
  named.os.clear();
  std::unique_ptr<Target> target;
  if (!flags.targets.empty() || !flags.units.empty()) {
    SL_ASSIGN(target, MakeOneTarget(named, TargetSubject(headings.front()->format)));
  }
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions({.shapes = flags.shapes}, ""));
  const auto found = llvm::find_if(headings, [&](const Plan* plan) {
    const auto has_shape = [&](const auto& shape) {
      return llvm::any_of(plan->inputs, [&](int32_t input) {
        const Type& type = plan->tensors[input].type;
        return plan->tensors[input].name == shape.first && type.dims == shape.second;
      });
    };
    return (flags.targets.empty() || plan->target == target->info().name) &&
           (flags.units.empty() || plan->units_name() == target->info().units_name()) &&
           (flags.function.empty() || llvm::is_contained(plan->functions, flags.function)) &&
           llvm::all_of(options.shapes, has_shape);
  });
  if (found != headings.end()) return static_cast<size_t>(found - headings.begin());
  return Fail("{}: it has no plan of the target, units, function and shapes that you ask for",
              path);
}

// Of a baseline of several models, keeps the cases of `model`: by its path, or else by its name.
Status ChooseModel(std::vector<SavedCase>& cases, const std::string& path,
                   const std::string& model) {
  std::set<std::string> saved;
  for (const SavedCase& one : cases) saved.insert(one.heading->model);
  if (saved.size() == 1) return {};
  std::vector<std::string> fitting = {BaselineName(model)};
  if (!saved.contains(fitting.front())) {
    const std::string name = FileName(fitting.front());
    fitting.clear();
    llvm::copy_if(saved, std::back_inserter(fitting),
                  [&](const std::string& other) { return FileName(other) == name; });
  }
  if (fitting.size() != 1) {
    return Fail("{}: it holds {} models, and {} is not the path of one, such as {}", path,
                saved.size(), model, *saved.begin());
  }
  std::erase_if(cases, [&](const SavedCase& one) { return one.heading->model != fitting.front(); });
  return {};
}

Result<Subject> ChooseSaved(const std::vector<SavedCase>& cases, const std::string& path,
                            const PlanningFlags& flags) {
  std::vector<const Plan*> headings;
  headings.reserve(cases.size());
  for (const SavedCase& one : cases) headings.push_back(one.heading.get());
  Subject subject;
  if (cases.size() == 1) {
    SL_ASSIGN(subject.measured, cases.front().restore());
    return subject;
  }
  SL_ASSIGN(const size_t chosen, ChooseCase(headings, path, flags));
  SL_ASSIGN(subject.measured, cases[chosen].restore());
  Plan& plan = subject.measured.plan;
  plan.interface = InterfaceOf(headings);
  subject.note = fmt::format(
      "{} holds {} plans, of which the first that fits is compared; choose with --target, "
      "--units, --function and --shape.",
      FileName(path), cases.size());
  return subject;
}

bool LooksLike(const std::string& path, bool (*kind)(std::string_view)) {
  const auto file = MappedFile::Open(path);
  return file.ok() && kind((*file)->bytes());
}

// What a file is goes by its content, since a pipe has no extension.
Result<Subject> ReadSubject(const std::string& path, const std::string& other,
                            const PlanningFlags& flags) {
  Result<Module> module = LoadModel(path, flags.etrecord);
  if (!module.ok() && !flags.etrecord.empty()) return module.error();
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  // An analytics.mil is a program too, but it is given for the placement that it records.
  if (module.ok() && !LooksLike(path, coreml::LooksLikeMilText)) return Subject{*std::move(module)};
  if (!is_folder && !module.ok()) {
    SL_ASSIGN(std::vector<SavedCase> cases, ReadSavedCases(path));
    if (!cases.empty()) {
      SL_TRY(ChooseModel(cases, path, other));
      return ChooseSaved(cases, path, flags);
    }
  }
  const Result<Record> record = ReadRecord(path);
  if (record.ok()) {
    SL_ASSIGN(Plan plan, PlanFromRecord(*record, flags.function));
    return Subject{.measured = Measured(std::move(plan))};
  }
  if (module.ok()) return Subject{*std::move(module)};
  const auto json = [](std::string_view text) { return text.find_first_of("{[") == 0; };
  const bool meant_as_record =
      LooksLike(path, json) ||
      llvm::is_contained(std::array{".json", ".mlperf", ".csv", ".txt", ".log"}, Extension(path));
  return meant_as_record ? record.error() : module.error();
}

// A model is planned as its counterpart was, unless the flags say otherwise.
Status PlanSubject(Subject& side, const Subject& other, const std::string& path,
                   PlanningFlags flags) {
  if (!side.module) return {};
  flags.is_shared =
      other.module ? other.module->format == "onnx" : other.measured.plan.format == "onnx";
  if (!other.module) {
    AdoptTarget(other.measured.plan, flags);
    const std::vector<std::string>& functions = other.measured.plan.functions;
    if (flags.function.empty() && functions.size() == 1 &&
        side.module->FindFunction(functions.front()).valid()) {
      flags.function = functions.front();
    }
  }
  SL_ASSIGN(const std::unique_ptr<Target> target, MakeOneTarget(flags, *side.module));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags, path));
  SL_ASSIGN(Plan plan, MakePlan(*side.module, *target, options));
  side.measured = Measured(std::move(plan));
  return {};
}

// A finished plan cannot be made anew, so flags can only choose it, or say what it is.
Status CheckFlagsAreUsed(const CompareRequest& request, const Subject& before,
                         const Subject& after) {
  const PlanningFlags& flags = request.planning;
  if (!after.module && !flags.source_map.empty()) {
    return Fail("--source-map is for the second side, and {} is not a model", request.paths[1]);
  }
  if (before.module || after.module) return {};
  const auto is_given = [](const auto& setting) { return !setting.second.empty(); };
  if (!flags.os.empty() || !flags.strategy.empty() || flags.merge_regions || !flags.allow.empty() ||
      !flags.deny.empty() || !flags.rules.empty() || !flags.profiles.empty() ||
      !flags.params.empty() || llvm::any_of(flags.settings, is_given)) {
    return Fail(
        "neither side is a model, so nothing is planned; only --target, --units, --function and "
        "--shape apply, to choose among saved plans");
  }
  // One side may be chosen from many, to be held against another target's only plan.
  const Result<size_t> first = ChooseCase({&before.measured.plan}, request.paths[0], flags);
  if (first.ok() || ChooseCase({&after.measured.plan}, request.paths[1], flags).ok()) return {};
  return first.error();
}

Result<Comparison> CompareSubjects(const CompareRequest& request) {
  // A map or an ETRecord is of one export: the new one.
  PlanningFlags unmapped = request.planning;
  unmapped.source_map.clear();
  unmapped.etrecord = request.before_etrecord;
  SL_ASSIGN(Subject before, ReadSubject(request.paths[0], request.paths[1], unmapped));
  SL_ASSIGN(Subject after, ReadSubject(request.paths[1], request.paths[0], request.planning));
  SL_TRY(CheckFlagsAreUsed(request, before, after));
  SL_TRY(PlanSubject(before, after, request.paths[0], unmapped));
  SL_TRY(PlanSubject(after, before, request.paths[1], request.planning));
  if (before.measured.plan.model == after.measured.plan.model) {
    before.measured.plan.model = request.paths[0];
    after.measured.plan.model = request.paths[1];
  }
  Comparison comparison = ComparePlans(std::move(before.measured), std::move(after.measured));
  for (const std::string& note : {before.note, after.note}) {
    if (!note.empty()) comparison.notes.push_back(note);
  }
  if (after.module && request.planning.function.empty() &&
      EntryPointsOf(*after.module).size() > 1) {
    comparison.notes.push_back(fmt::format(
        "Only the function '{}' is compared; --function chooses another, and `check` covers all.",
        comparison.after.functions.front()));
  }
  if (HasOpaqueDelegates(comparison.before) != HasOpaqueDelegates(comparison.after) &&
      comparison.before.format == comparison.after.format) {
    comparison.notes.emplace_back(
        "Only one side lists the ops inside its delegates; give both their ETRecords, with "
        "--before-etrecord and --etrecord.");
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
    return RenderComparison(*found, extension, view);
  };
  return Report{
      .files = FilesOf(request),
      .text = [found](const Style& style,
                      bool all_ops) { return ComparisonDocument(*found, all_ops).Text(style); },
      .render = Whole(render)};
}

}  // namespace seamline
