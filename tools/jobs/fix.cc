#include "tools/jobs/fix.h"

#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/analyses/fix.h"
#include "tools/jobs/package.h"
#include "tools/jobs/plan.h"
#include "tools/report/commands/fix.h"

namespace seamline {
namespace {

Result<Report> ListRewrites(const FixRequest& request) {
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, ""));
  const std::vector<RuleInfo> rewrites = RewritesOf(*target);
  return Report{.files = FilesOf(request),
                .text = [rewrites](const Style& style,
                                   bool) { return RewriteListDocument(rewrites).Text(style); },
                .render = Whole([rewrites](std::string_view, const ViewOptions&) {
                  return RewriteListJson(rewrites);
                })};
}

Result<Fix> FixModel(const FixRequest& request) {
  SL_ASSIGN(const Module module, LoadModel(request.model));
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module.format));
  SL_ASSIGN(PlanOptions plan_options, ReadPlanOptions(request.planning, request.model));
  SL_ASSIGN(plan_options.rewrite_params, ReadPairs(request.settings, "--set"));
  FixOptions options{SplitCommas(request.with), SplitCommas(request.without), request.only.empty()};
  for (const std::string& name : SplitCommas(request.only)) options.with.push_back(name);
  Result<Fix> fix = FindFix(module, *target, plan_options, options);
  if (!fix.ok()) return fix.error().In(request.model);
  return fix;
}

Result<std::string> RenderFix(const Fix& fix, std::string_view extension, const ViewOptions& view) {
  if (extension == ".json") return FixJson(fix);
  if (extension == ".slir") return PrintTextIr(fix.module);
  return RenderPair({&fix.before, "Before"}, {&fix.after, "After"}, extension, view);
}

std::string WhatWasWritten(const Fix& fix, const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    if (Extension(file) != ".mlpackage" && Extension(file) != ".slir") continue;
    text += fmt::format("\nWrote {}{}.\n", Printable(file),
                        fix.chosen.steps.empty() ? ", with no rewrite applied" : "");
  }
  if (text.empty() && !fix.chosen.steps.empty() && fix.before.format == "mlprogram") {
    return "\nAdd -o fixed.mlpackage to write the model.\n";
  }
  return text;
}

}  // namespace

JobFiles FilesOf(const FixRequest& request) {
  return {InputFiles(request.planning, request.model),
          request.list ? std::vector<std::string>{".json"}
                       : ReportExtensions({".mlpackage", ".slir", ".json"})};
}

Result<Report> RunJob(const FixRequest& request) {
  if (request.list) return ListRewrites(request);
  if (request.model.empty()) return Fail("MODEL is required\nSee `seamline fix --help`.");
  SL_ASSIGN(Fix result, FixModel(request));
  const auto fix = std::make_shared<const Fix>(std::move(result));
  const JobFiles files = FilesOf(request);
  return Report{
      .files = files,
      .text = [fix](const Style& style, bool) { return FixDocument(*fix).Text(style); },
      .render = Whole([fix](std::string_view extension, const ViewOptions& view) {
        return RenderFix(*fix, extension, view);
      }),
      .fill = [fix, model = request.model](const Output& output) -> Result<std::string> {
        if (!fix->chosen.needs_weights) return SavePackage(fix->module, model, output);
        return Fail("{}: a rewrite that you named needs the model's weights, which are missing",
                    model);
      },
      .epilogue =
          [fix](const std::vector<std::string>& written) { return WhatWasWritten(*fix, written); },
      .plans = {ReportOfPlan({fix, &fix->before}, files.inputs),
                ReportOfPlan({fix, &fix->after}, files.inputs)}};
}

}  // namespace seamline
