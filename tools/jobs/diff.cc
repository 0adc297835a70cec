#include "tools/jobs/diff.h"

#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "passes/analyses/diff.h"
#include "tools/jobs/common/recorded.h"
#include "tools/jobs/plan.h"
#include "tools/report/commands/diff.h"

namespace seamline {
namespace {

// A record without a chip may differ only because the default chip is not its own. The verdict
// stays that of the default: choosing the chip that fits would flatter the prediction.
void SuggestChip(const Module& module, DiffRequest request, const TargetFamily& family,
                 Diff& diff) {
  if (!diff.summary.differs || !diff.record.chip.empty() || !request.planning.targets.empty() ||
      family.similar_targets == nullptr) {
    return;
  }
  Agreement best = diff.summary.ops;
  std::string best_chip;
  for (const std::string& chip : family.similar_targets()) {
    request.planning.targets = {chip};
    Result<RecordedRun> run =
        ReadRecordedRun(request.recorded, module, request.model, request.planning);
    if (!run.ok()) continue;
    const Result<Diff> other = MakeDiff(module, *run->target, run->options, std::move(run->record));
    if (!other.ok() || other->summary.ops.agreed <= best.agreed) continue;
    best = other->summary.ops;
    best_chip = chip;
  }
  if (best_chip.empty()) return;
  diff.notes.push_back(
      fmt::format("Of the chips with rates of their own, {} fits best: {} of {} ops agree.",
                  best_chip, best.agreed, best.total));
}

}  // namespace

JobFiles FilesOf(const DiffRequest& request) {
  JobFiles files{InputFiles(request.planning, request.model), ReportExtensions({".json"})};
  files.inputs.push_back(request.recorded);
  return files;
}

Result<Report> RunJob(const DiffRequest& request) {
  SL_ASSIGN(const Module module, LoadModel(request.model, request.planning.etrecord));
  SL_ASSIGN(RecordedRun run,
            ReadRecordedRun(request.recorded, module, request.model, request.planning));
  SL_ASSIGN(Diff result, MakeDiff(module, *run.target, run.options, std::move(run.record)));
  SuggestChip(module, request, FamilyOf(run.target->info()), result);
  const auto diff = std::make_shared<const Diff>(std::move(result));
  Report report{
      .files = FilesOf(request),
      .text = [diff](const Style& style, bool all_ops) { return DiffText(*diff, style, all_ops); },
      .render = Whole([diff](std::string_view extension, const ViewOptions& view) {
        return RenderDiff(*diff, extension, view);
      }),
      .passed = !diff->summary.differs};
  report.plans.push_back(ReportOfPlan({diff, &diff->predicted}, report.files.inputs));
  if (!diff->totals_only())
    report.plans.push_back(ReportOfPlan({diff, &diff->actual}, report.files.inputs));
  return report;
}

}  // namespace seamline
