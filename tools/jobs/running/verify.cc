#include "tools/jobs/running/verify.h"

#include <cmath>
#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "passes/analyses/verify/verify.h"
#include "passes/planner.h"
#include "tools/jobs/common/planning_flags.h"
#include "tools/report/commands/verify.h"

namespace seamline {
namespace {

// A plan knows the module that each op came from, whatever its target.
Status FindTracedSources(const Module& module, const std::string& path, PlanOptions options,
                         Verification& verification) {
  options.model = path;
  options.function = verification.cases[verification.traced_case].function;
  SL_ASSIGN(const auto target, MakeOneTarget({.targets = {"bare"}}, module));
  const Result<Plan> plan = MakePlan(module, *target, options);
  if (!plan.ok()) return options.source_map != nullptr ? plan.error() : Status();
  IdMap<LayerId, const PlanOp*> by_layer(module.num_layers());
  for (const PlanOp& op : plan->ops) {
    if (by_layer.covers(op.layer_id)) by_layer[op.layer_id] = &op;
  }
  for (TracedOp& traced : verification.trace) {
    const PlanOp* op = by_layer.covers(traced.layer) ? by_layer[traced.layer] : nullptr;
    if (op == nullptr) continue;
    traced.source = op->source;
    traced.source_location = op->source_location;
    traced.source_is_guess = op->source_is_guess;
  }
  return {};
}

Result<Verification> VerifyModels(const VerifyRequest& request) {
  VerifyOptions options = {.function = request.run.function,
                           .calls = request.run.calls,
                           .tolerance = request.tolerance,
                           .progress = request.run.progress};
  if (request.tolerance && !(*request.tolerance >= 0 && std::isfinite(*request.tolerance))) {
    return Fail("--tolerance must be a number that is not negative, such as 0.01");
  }
  SL_ASSIGN(options.precision, ReadPrecision(request.run));
  if (request.other.empty() && options.precision != eval::Precision::kModel) {
    return Fail("--precision is for two models; one is always run both ways");
  }
  SL_ASSIGN(options.inputs, ReadInputOptions(request.run));
  SL_ASSIGN(const PlanOptions planning, ReadPlanOptions({.source_map = request.source_map}, ""));
  SL_ASSIGN(const Module module, LoadModel(request.model));
  if (request.other.empty()) {
    Result<Verification> verification = VerifyPrecision(module, options);
    if (!verification.ok()) return verification.error().In(request.model);
    SL_TRY(FindTracedSources(module, request.model, planning, *verification));
    return verification;
  }
  SL_ASSIGN(const Module other, LoadModel(request.other));
  SL_ASSIGN(Verification verification,
            VerifyAgainst(module, other, options, request.model, request.other));
  SL_TRY(FindTracedSources(other, request.other, planning, verification));
  return verification;
}

}  // namespace

JobFiles FilesOf(const VerifyRequest& request) {
  std::vector<std::string> models = {request.model};
  if (!request.other.empty()) models.push_back(request.other);
  if (!request.source_map.empty()) models.push_back(request.source_map);
  return {InputFiles(request.run, std::move(models)),
          {".svg", ".png", ".pdf", ".dot", ".html", ".csv", ".json", ".md"}};
}

Result<Report> RunJob(const VerifyRequest& request) {
  SL_ASSIGN(Verification verification, VerifyModels(request));
  SL_TRY(CheckSeedIsUsed(request.run, verification.cases.front().inputs));
  const bool is_pair = !request.other.empty();
  const auto view = std::make_shared<const VerifyView>(
      VerifyView{std::move(verification), FileName(is_pair ? request.other : request.model),
                 is_pair ? FileName(request.model) : "fp32"});
  return Report{.files = FilesOf(request),
                .text = [view](const Style& style,
                               bool all_ops) { return VerifyDocument(*view, all_ops).Text(style); },
                .render = Whole([view](std::string_view extension, const ViewOptions&) {
                  return RenderVerification(*view, extension);
                }),
                .passed = view->result.passed};
}

}  // namespace seamline
