#include "tools/jobs/plan.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "ir/support/strings.h"
#include "passes/plan/plan_json.h"
#include "passes/planner.h"
#include "tools/jobs/common/batch.h"
#include "tools/jobs/common/recorded.h"
#include "tools/report/interchange/alerts.h"
#include "tools/report/interchange/explorer.h"
#include "tools/report/plan/batch.h"
#include "tools/report/plan/matrix.h"
#include "tools/report/plan/plan_tables.h"
#include "tools/report/plan/plan_text.h"

namespace seamline {
namespace {

Result<Matrix> PlanRecorded(const PlanRequest& request, const Module& module) {
  if (request.sweep.functions || request.sweep.shapes) {
    return Fail(
        "a record is of one case, so --recorded goes with neither --all-shapes nor "
        "--all-functions");
  }
  SL_ASSIGN(RecordedRun run,
            ReadRecordedRun(request.recorded, module, request.models.front(), request.planning));
  SL_ASSIGN(Plan plan, PlanAsRecorded(module, std::move(run)));
  return Matrix{{"recorded"}, {std::move(plan)}};
}

// Afterwards the module is fit only to be destroyed.
Result<Matrix> PlanCases(const PlanRequest& request, const std::string& model, Module& module) {
  if (!request.recorded.empty()) return PlanRecorded(request, module);
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(request.planning, model));
  SL_ASSIGN(const std::vector<TargetOptions> targets, ReadTargetOptions(request.planning, module));
  const std::vector<SweepCase> cases = ListCases(module, options, request.sweep);
  Matrix matrix;
  if (targets.size() == 1 && cases.size() == 1) {
    SL_ASSIGN(const std::unique_ptr<Target> target, MakeTarget(targets[0]));
    SL_ASSIGN(matrix.plans.emplace_back(), MakePlan(InPlace{module}, *target, cases[0].options));
  } else {
    SL_ASSIGN(matrix.plans, PlanSweep(module, targets, cases));
  }
  for (size_t i = 0; i < matrix.plans.size(); ++i) {
    const std::string& label = cases[i % cases.size()].label;
    std::vector<std::string> words = {matrix.plans[i].target};
    if (!matrix.plans[i].units.empty()) words.push_back(matrix.plans[i].units);
    if (!label.empty()) words.push_back(label);
    matrix.labels.push_back(Join(words, " "));
  }
  return matrix;
}

std::vector<Side> SidesOf(const Matrix& matrix) {
  std::vector<Side> sides;
  sides.reserve(matrix.plans.size());
  for (size_t i = 0; i < matrix.plans.size(); ++i)
    sides.push_back({&matrix.plans[i], matrix.labels[i]});
  return sides;
}

// `prefix` goes before each case's label.
std::vector<Alert> AlertsOfCases(const Matrix& matrix, const std::string& model,
                                 const std::string& prefix = "") {
  std::vector<Alert> alerts;
  for (size_t i = 0; i < matrix.plans.size(); ++i)
    llvm::append_range(alerts, AlertsOf(matrix.plans[i], model, prefix + matrix.labels[i]));
  return alerts;
}

// The page lets its reader try the other compute units too.
Result<Report> ReportOneCase(PlanRequest request, Module& module) {
  std::string chosen;
  if (request.Wants(".html") && request.recorded.empty()) {
    SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module));
    chosen = target->info().units;
    if (!chosen.empty()) request.planning.units.clear();
    for (const ComputeUnits& units : target->info().unit_choices)
      request.planning.units.push_back(units.name);
  }
  SL_ASSIGN(Matrix planned, PlanCases(request, request.models.front(), module));
  const size_t first =
      chosen.empty() ? 0
                     : llvm::find(request.planning.units, chosen) - request.planning.units.begin();
  if (!chosen.empty()) planned.labels = request.planning.units;
  const auto matrix = std::make_shared<const Matrix>(std::move(planned));
  const std::shared_ptr<const Plan> plan(matrix, &matrix->plans[first]);
  Report report = ReportOfPlan(plan, FilesOf(request).inputs);
  OfferSarif(report, [plan, model = request.models.front()] {
    return AlertsOf(*plan, model, plan->target);
  });
  if (!request.by.empty()) {
    report.text = [plan](const Style& style, bool all) {
      return PlanTextByModule(*plan, style, all);
    };
  }
  if (chosen.empty()) return report;
  const auto page = Whole([=](std::string_view, const ViewOptions& view) {
    return RenderPlansPage("Compute units", SidesOf(*matrix), first, view);
  });
  report.render = [page, rest = report.render](std::string_view extension, const ViewOptions& view,
                                               const Report::Sink& sink) {
    return (extension == ".html" ? page : rest)(extension, view, sink);
  };
  return report;
}

Result<Report> ReportSeveralCases(const PlanRequest& request, Module& module) {
  if (request.by == "module") return Fail("--by module shows one case; plan it alone");
  SL_ASSIGN(Matrix planned, PlanCases(request, request.models.front(), module));
  const auto matrix = std::make_shared<const Matrix>(std::move(planned));
  Report report{
      .files = FilesOf(request),
      .text = [matrix](const Style& style, bool all) { return MatrixText(*matrix, style, all); },
      .render = Whole(
          [matrix](std::string_view extension, const ViewOptions& view) -> Result<std::string> {
            if (extension == ".csv") return MatrixCsv(*matrix);
            if (extension == ".json") return MatrixJson(*matrix);
            if (extension == ".html") return RenderPlansPage("Case", SidesOf(*matrix), 0, view);
            if (extension == kExplorerExtension) return ExplorerJson(SidesOf(*matrix));
            return Fail(
                "several cases go only in .html, .json, .csv, .sarif or .explorer.json; to draw "
                "one, plan it alone");
          })};
  OfferSarif(report,
             [matrix, model = request.models.front()] { return AlertsOfCases(*matrix, model); });
  return report;
}

Result<Report> ReportSeveralModels(const PlanRequest& request) {
  if (!request.recorded.empty() || (!request.by.empty() && request.by != "model") ||
      request.all_ops) {
    return Fail("--recorded, --by {} and --ops take one model",
                request.by == "case" ? "case" : "module");
  }
  // A slip in the flags is one error, not one per model.
  SL_TRY(ReadPlanOptions(request.planning, ""));
  SL_ASSIGN(const auto targets, ReadTargetOptions(request.planning, {}));
  for (size_t i = 0; i < targets.size() && !request.planning.targets.empty(); ++i)
    SL_TRY(MakeTarget(targets[i]));

  const auto entries = std::make_shared<std::vector<BatchEntry>>(request.models.size());
  const auto alerts = std::make_shared<std::vector<std::vector<Alert>>>(request.models.size());
  const std::vector<Status> outcomes = ForEachModel(request.models, [&](size_t i) -> Status {
    BatchEntry& entry = (*entries)[i];
    entry.path = request.models[i];
    SL_ASSIGN(Module module, LoadModel(entry.path, request.planning.etrecord));
    SL_ASSIGN(const Matrix matrix, PlanCases(request, entry.path, module));
    entry.cases = SummariseCases(matrix);
    (*alerts)[i] = AlertsOfCases(matrix, entry.path, entry.path + " ");
    return {};
  });
  Report report{.files = FilesOf(request),
                .text = [entries](const Style& style, bool) { return BatchText(*entries, style); },
                .render = Whole([entries](std::string_view extension, const ViewOptions&) {
                  return extension == ".csv" ? BatchCsv(*entries) : BatchJson(*entries);
                })};
  std::vector<std::string> errors;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i].ok()) errors.push_back((*entries)[i].error = outcomes[i].error().message);
  }
  if (!errors.empty()) {
    report.error = Fail("{} of {} models could not be planned\n{}", errors.size(), entries->size(),
                        Join(errors, "\n"));
  }
  OfferSarif(report, [alerts] {
    std::vector<Alert> all;
    for (const std::vector<Alert>& some : *alerts) llvm::append_range(all, some);
    return all;
  });
  return report;
}

bool IsByModel(const PlanRequest& request) {
  return request.models.size() > 1 || request.by == "model";
}

}  // namespace

Report ReportOfPlan(const std::shared_ptr<const Plan>& plan,
                    const std::vector<std::string>& inputs) {
  return {
      .files = {inputs, ReportExtensions({".json"})},
      .text = [plan](const Style& style, bool all_ops) { return PlanText(*plan, style, all_ops); },
      .render = [plan](std::string_view extension, const ViewOptions& view,
                       const Report::Sink& sink) -> Status {
        // In pieces: the whole text would take more memory than the plan.
        SL_ASSIGN(const std::string rest, extension == ".json"
                                              ? PlanJson(*plan, sink)
                                              : RenderPlan(*plan, extension, view));
        sink(rest);
        return {};
      }};
}

JobFiles FilesOf(const PlanRequest& request) {
  JobFiles files{InputFiles(request.planning, request.recorded),
                 IsByModel(request) ? std::vector<std::string>{".json", ".csv", ".sarif"}
                                    : ReportExtensions({".json", ".sarif"})};
  llvm::append_range(files.inputs, request.models);
  return files;
}

Result<Report> RunJob(const PlanRequest& request) {
  if (!llvm::is_contained(std::array{"", "module", "case", "model"}, request.by)) {
    return Fail("--by: {} is not one of module, case, model", Quote(request.by));
  }
  if (IsByModel(request)) return ReportSeveralModels(request);
  SL_ASSIGN(Module loaded, LoadModel(request.models.front(), request.planning.etrecord));
  const auto module = std::make_shared<Module>(std::move(loaded));
  SL_ASSIGN(const auto targets, ReadTargetOptions(request.planning, *module));
  // The document's shape follows from the request alone, not from the model.
  const bool several =
      targets.size() > 1 || request.sweep.functions || request.sweep.shapes || request.by == "case";
  SL_ASSIGN(Report report,
            several ? ReportSeveralCases(request, *module) : ReportOneCase(request, *module));
  report.leftovers = module;
  return report;
}

}  // namespace seamline
