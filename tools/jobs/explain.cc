#include "tools/jobs/explain.h"

#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "passes/analyses/explain.h"
#include "tools/report/commands/explain.h"

namespace seamline {

JobFiles FilesOf(const ExplainRequest& request) {
  return {InputFiles(request.planning, request.model), {".json"}};
}

Result<Report> RunJob(const ExplainRequest& request) {
  SL_ASSIGN(const Module module, LoadModel(request.model, request.planning.etrecord));
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(request.planning, request.model));
  Result<Explanation> result =
      Explain(module, *target, options, request.op, SplitCommas(request.patterns));
  if (!result.ok()) return result.error().In(request.model);
  const auto found = std::make_shared<const Explanation>(*std::move(result));
  return Report{
      .files = FilesOf(request),
      .text = [found](const Style& style, bool) { return ExplanationText(*found, style); },
      .render =
          Whole([found](std::string_view, const ViewOptions&) { return ExplanationJson(*found); })};
}

}  // namespace seamline
