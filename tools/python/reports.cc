#include "tools/python/reports.h"

#include <memory>
#include <utility>

#include "ir/files.h"
#include "ir/formats/load.h"
#include "passes/planner.h"
#include "tools/cli/output.h"
#include "tools/cli/recorded.h"
#include "tools/report/diff_text.h"
#include "tools/report/fix_report.h"
#include "tools/report/plan_text.h"

namespace seamline::python {
namespace {

Report OfPlan(const std::shared_ptr<const Plan>& plan, const std::vector<std::string>& inputs) {
  return {.inputs = inputs,
          .extensions = ReportExtensions({".json"}),
          .text = [plan](bool all_ops) { return PlanText(*plan, Style(), all_ops); },
          .render = [plan](std::string_view extension,
                           const ViewOptions& view) { return RenderPlan(*plan, extension, view); }};
}

Result<Plan> PlanModel(const std::string& model, const std::optional<std::string>& record,
                       const PlanningFlags& flags) {
  SL_ASSIGN(Module module, LoadModel(model));
  if (record) {
    SL_ASSIGN(RecordedRun run, ReadRecordedRun(*record, module, model, flags));
    return PlanAsRecorded(module, std::move(run));
  }
  SL_ASSIGN(const auto target, MakeOneTarget(flags, module.format));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags, model));
  return MakePlan(InPlace{module}, *target, options);
}

}  // namespace

Result<std::string> Report::Render(std::string_view extension, const ViewFlags& flags) const {
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags));
  return render(extension, view);
}

Result<std::string> Report::Save(const std::string& file, const ViewFlags& flags) const {
  SL_ASSIGN(const auto outputs, ResolveOutputs({file}, extensions, inputs));
  if (Extension(file) == ".mlpackage") return write_package(outputs.front());
  SL_TRY(
      WriteOutputs(outputs, [&](std::string_view extension) { return Render(extension, flags); }));
  return "";
}

Result<Report> ReportPlan(const std::string& model, const std::optional<std::string>& record,
                          const PlanningFlags& flags) {
  SL_ASSIGN(Plan plan, PlanModel(model, record, flags));
  std::vector<std::string> inputs = InputFiles(flags, model);
  if (record) inputs.push_back(*record);
  return OfPlan(std::make_shared<const Plan>(std::move(plan)), inputs);
}

Result<Report> ReportDiff(const std::string& model, const std::string& record,
                          const PlanningFlags& flags) {
  SL_ASSIGN(Diff result, DiffModel(model, record, flags));
  const auto diff = std::make_shared<const Diff>(std::move(result));
  Report report{
      .inputs = InputFiles(flags, model),
      .extensions = ReportExtensions({".json"}),
      .text = [diff](bool all_ops) { return DiffText(*diff, Style(), all_ops); },
      .render = [diff](std::string_view extension,
                       const ViewOptions& view) { return RenderDiff(*diff, extension, view); }};
  report.inputs.push_back(record);
  report.plans.push_back(OfPlan({diff, &diff->predicted}, report.inputs));
  if (!diff->totals_only()) report.plans.push_back(OfPlan({diff, &diff->actual}, report.inputs));
  return report;
}

Result<Report> ReportFix(const std::string& model, const PlanningFlags& flags,
                         const RewriteFlags& rewrites) {
  SL_ASSIGN(Fix result, FixModel(model, flags, rewrites));
  const auto fix = std::make_shared<const Fix>(std::move(result));
  const std::vector<std::string> inputs = InputFiles(flags, model);
  return Report{
      .inputs = inputs,
      .extensions = FixExtensions(),
      .text = [fix](bool /*all_ops*/) { return FixText(*fix, Style()); },
      .render = [fix](std::string_view extension,
                      const ViewOptions& view) { return RenderFix(*fix, extension, view); },
      .write_package = [fix, model](const Output& file) -> Result<std::string> {
        SL_TRY(WriteFix(*fix, model, {file}, {}));
        return WeightsWarning(fix->module, file.name());
      },
      .plans = {OfPlan({fix, &fix->before}, inputs), OfPlan({fix, &fix->after}, inputs)}};
}

}  // namespace seamline::python
