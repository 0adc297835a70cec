#include "tools/jobs/fix.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <optional>
#include <utility>

#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/analyses/fix.h"
#include "passes/analyses/fixing/check_fix.h"
#include "tools/jobs/common/package.h"
#include "tools/jobs/plan.h"
#include "tools/report/commands/fix.h"

namespace seamline {
namespace {

Result<Report> ListRewrites(const FixRequest& request) {
  Module module;  // which chooses the default target
  if (!request.model.empty()) {
    SL_ASSIGN(module, LoadModel(request.model));
  }
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module));
  const std::vector<RuleInfo> rewrites = RewritesOf(*target);
  return Report{.files = FilesOf(request),
                .text = [rewrites](const Style& style,
                                   bool) { return RewriteListDocument(rewrites).Text(style); },
                .render = Whole([rewrites](std::string_view, const ViewOptions&) {
                  return RewriteListJson(rewrites);
                })};
}

constexpr std::string_view kWritesNoProgram =
    "fix does not write a .pte: make the changes in PyTorch, and export again";

// A fix, and its check, which waits until a model is to be written.
class FixedModel {
 public:
  Status Find(const FixRequest& request) {
    SL_ASSIGN(original_, LoadModel(request.model, request.planning.etrecord));
    SL_ASSIGN(const auto target, MakeOneTarget(request.planning, original_));
    SL_ASSIGN(options_, ReadPlanOptions(request.planning, request.model));
    SL_ASSIGN(options_.rewrite_params, ReadPairs(request.settings, "--set"));
    FixOptions options{SplitCommas(request.with), SplitCommas(request.without),
                       request.only.empty()};
    for (const std::string& name : SplitCommas(request.only)) options.with.push_back(name);
    Result<Fix> found = FindFix(original_, *target, options_, options);
    if (!found.ok()) return found.error().In(request.model);
    fix_ = *std::move(found);
    skips_check_ = request.no_verify;
    return {};
  }

  // Fails if the model must not be written.
  Status Approve() {
    if (fix_.before.delegates) return Error{std::string(kWritesNoProgram)};
    if (fix_.chosen.steps.empty()) return {};
    if (!check_) {
      check_ = skips_check_ ? FixCheck{.notes = {"--no-verify was given"}}
                            : CheckFix(original_, fix_, options_);
    }
    const std::string failure = FixFailureText(fix_, *check_);
    return failure.empty() ? Status() : Error{failure};
  }

  const Module& original() const { return original_; }
  const Fix& fix() const { return fix_; }
  const FixCheck* check() const { return check_ ? &*check_ : nullptr; }

 private:
  Module original_;
  PlanOptions options_;
  Fix fix_;
  bool skips_check_ = false;
  std::optional<FixCheck> check_;
};

bool IsModelFile(const std::string& name) {
  const std::string extension(Extension(name));
  return extension == ".mlpackage" || extension == ".onnx" || extension == ".slir";
}

Result<std::string> RenderFix(FixedModel& model, TextDetail detail, std::string_view extension,
                              const ViewOptions& view) {
  const Fix& fix = model.fix();
  if (extension == ".json") return FixJson(fix, model.check());
  if (extension == ".slir") {
    SL_TRY(model.Approve());
    return PrintTextIrFile(fix.module, detail);
  }
  return RenderFixPlans(fix, model.original(), model.check(), extension, view);
}

std::string WhatWasWritten(const Fix& fix, const std::vector<std::string>& files) {
  if (fix.before.delegates) return fmt::format("\n{}.\n", kWritesNoProgram);
  std::string text;
  for (const std::string& file : files) {
    if (!IsModelFile(file)) continue;
    text +=
        fmt::format("\nWrote {}{}.{}\n", Printable(file),
                    fix.chosen.steps.empty() ? ", with no rewrite applied" : "",
                    Extension(file) == ".mlpackage" ? " Core ML itself has not loaded it." : "");
  }
  const bool is_onnx = fix.module.format == "onnx";
  if (text.empty() && !fix.chosen.steps.empty() && (is_onnx || fix.before.format == "mlprogram")) {
    return fmt::format("\nAdd -o fixed.{} to check the model and write it.\n",
                       is_onnx ? "onnx" : "mlpackage");
  }
  return text;
}

}  // namespace

JobFiles FilesOf(const FixRequest& request) {
  // So that it is the job that refuses this one, with the reason.
  if (request.Wants(".pte")) return {{}, {".pte"}};
  return {InputFiles(request.planning, request.model),
          request.list ? std::vector<std::string>{".json"}
                       : ReportExtensions({".mlpackage", ".onnx", ".slir", ".json"})};
}

Result<Report> RunJob(const FixRequest& request) {
  if (request.Wants(".pte")) return Error{std::string(kWritesNoProgram)};
  if (request.list) return ListRewrites(request);
  if (request.model.empty()) return Fail("MODEL is required\nSee `seamline fix --help`.");
  const auto fixed = std::make_shared<FixedModel>();
  SL_TRY(fixed->Find(request));
  if (llvm::any_of(request.outputs, IsModelFile)) {
    if (const Status status = fixed->Approve(); !status.ok())
      return status.error().In(request.model);
  }
  const std::shared_ptr<const Fix> fix(fixed, &fixed->fix());
  const JobFiles files = FilesOf(request);
  const TextDetail detail = request.no_weights ? TextDetail::kNoWeights : TextDetail::kFull;
  return Report{
      .files = files,
      .text = [fixed](const Style& style,
                      bool) { return FixDocument(fixed->fix(), fixed->check()).Text(style); },
      .render = Whole([fixed, detail](std::string_view extension, const ViewOptions& view) {
        return RenderFix(*fixed, detail, extension, view);
      }),
      .fill = [fixed, model = request.model](const Output& output) -> Result<std::string> {
        if (fixed->fix().chosen.needs_weights) {
          return Fail("{}: a rewrite that you named needs the model's weights, which are missing",
                      model);
        }
        SL_TRY(fixed->Approve());
        return SavePackage(fixed->fix().module, model, output);
      },
      .epilogue =
          [fix](const std::vector<std::string>& written) { return WhatWasWritten(*fix, written); },
      .plans = {ReportOfPlan({fix, &fix->before}, files.inputs),
                ReportOfPlan({fix, &fix->after}, files.inputs)}};
}

}  // namespace seamline
