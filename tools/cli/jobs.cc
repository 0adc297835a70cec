#include "tools/cli/jobs.h"

#include <filesystem>
#include <utility>

#include "ir/embedded.h"
#include "ir/files.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "ir/strings.h"
#include "ir/weights.h"
#include "tools/cli/output.h"
#include "tools/cli/recorded.h"
#include "tools/report/fix_report.h"

namespace seamline {
namespace {

Result<Diff> DiffLoaded(const Module& module, const std::string& model, const std::string& record,
                        const PlanningFlags& planning) {
  SL_ASSIGN(RecordedRun run, ReadRecordedRun(record, module, model, planning));
  return MakeDiff(module, *run.target, run.options, std::move(run.record));
}

// A record without a chip may differ only because the default chip is not its own. The verdict
// stays that of the default: choosing the chip that fits would flatter the prediction.
void SuggestChip(const Module& module, const std::string& model, const std::string& record,
                 PlanningFlags planning, Diff& diff) {
  if (!diff.summary.differs || !diff.record.chip.empty() || !planning.targets.empty() ||
      !diff.predicted.has_units) {
    return;
  }
  Agreement best = diff.summary.ops;
  std::string best_chip;
  for (const EmbeddedFile& rates : EmbeddedFilesUnder("targets/apple/data/fitted/")) {
    planning.targets = {std::filesystem::path(rates.path).stem().string()};
    const Result<Diff> other = DiffLoaded(module, model, record, planning);
    if (!other.ok() || other->summary.ops.agreed <= best.agreed) continue;
    best = other->summary.ops;
    best_chip = planning.targets.front();
  }
  if (best_chip.empty()) return;
  diff.notes.push_back(
      fmt::format("Of the chips with rates of their own, {} fits best: {} of {} ops agree.",
                  best_chip, best.agreed, best.total));
}

}  // namespace

Result<Diff> DiffModel(const std::string& model, const std::string& record,
                       const PlanningFlags& planning) {
  SL_ASSIGN(const Module module, LoadModel(model));
  SL_ASSIGN(Diff diff, DiffLoaded(module, model, record, planning));
  SuggestChip(module, model, record, planning, diff);
  return diff;
}

Result<Fix> FixModel(const std::string& model, const PlanningFlags& planning,
                     const RewriteFlags& rewrites) {
  SL_ASSIGN(const Module module, LoadModel(model));
  SL_ASSIGN(const auto target, MakeOneTarget(planning, module.format));
  SL_ASSIGN(PlanOptions plan_options, ReadPlanOptions(planning, model));
  SL_ASSIGN(plan_options.rewrite_params, ReadPairs(rewrites.settings, "--set"));
  FixOptions options{SplitCommas(rewrites.with), SplitCommas(rewrites.without),
                     rewrites.only.empty()};
  for (const std::string& name : SplitCommas(rewrites.only)) options.with.push_back(name);
  Result<Fix> fix = FindFix(module, *target, plan_options, options);
  if (!fix.ok()) return fix.error().In(model);
  return fix;
}

std::vector<std::string> FixExtensions() {
  return ReportExtensions({".mlpackage", ".slir", ".json"});
}

Result<std::string> RenderFix(const Fix& fix, std::string_view extension, const ViewOptions& view) {
  if (extension == ".json") return FixJson(fix);
  if (extension == ".slir") return PrintTextIr(fix.module);
  return RenderPair({&fix.before, "Before"}, {&fix.after, "After"}, extension, view);
}

std::string WeightsWarning(const Module& module, const std::string& file) {
  const auto missing = Extension(file) == ".mlpackage" ? FindMissingWeight(module) : std::nullopt;
  if (!missing) return "";
  return Printable(
      fmt::format("{} lacks weights, as its source does, so it will not load: {}", file, *missing));
}

Status WriteFix(const Fix& fix, const std::string& model, const std::vector<Output>& files,
                const ViewOptions& view) {
  std::vector<Output> reports;
  for (const Output& file : files) {
    if (Extension(file.name()) != ".mlpackage") {
      reports.push_back(file);
    } else if (fix.chosen.needs_weights) {
      return Fail("{}: a rewrite that you named needs the model's weights, which are missing",
                  model);
    } else {
      SL_TRY(coreml::WritePackage(fix.module, model, file));
    }
  }
  return WriteOutputs(reports,
                      [&](std::string_view extension) { return RenderFix(fix, extension, view); });
}

}  // namespace seamline
