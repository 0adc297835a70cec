#include "tools/jobs/what_if.h"

#include <memory>

#include "ir/formats/load.h"
#include "passes/planner.h"
#include "targets/ethos/configure.h"
#include "targets/ethos/what_if_input.h"
#include "tools/report/commands/what_if.h"

namespace seamline {

JobFiles FilesOf(const WhatIfRequest& request) {
  return {InputFiles(request.planning, request.model), {".json", ".csv"}};
}

Result<Report> RunJob(const WhatIfRequest& request) {
  SL_ASSIGN(const auto changes,
            ethos::ReadWeightChanges(SplitCommas(request.prune), SplitCommas(request.cluster)));
  const auto found = std::make_shared<WhatIfReport>();
  const Module& module = found->module;
  SL_ASSIGN(found->module, LoadModel(request.model, request.planning.etrecord));
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module));
  if (module.format != "tflite" || target->info().family != "ethos-u") {
    return Fail("{}: what-if is for TFLite models on an Ethos-U", request.model);
  }
  SL_ASSIGN(found->hardware, ethos::ConfigureHardware(target->info().name, target->settings()));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(request.planning, request.model));
  SL_ASSIGN(found->plan, MakePlan(module, *target, options));
  SL_ASSIGN(found->what_if,
            ethos::EstimateChanges(ethos::FlowOfPlan(module, found->plan), found->hardware, changes,
                                   SplitCommas(request.layers)));
  return Report{
      .files = FilesOf(request),
      .text = [found](const Style& style, bool) { return WhatIfDocument(*found).Text(style); },
      .render = Whole([found](std::string_view extension, const ViewOptions&) {
        return extension == ".csv" ? WhatIfCsv(*found) : WhatIfJson(*found);
      })};
}

}  // namespace seamline
