#include "tools/jobs/split.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <utility>

#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/planner.h"
#include "targets/apple/split/split.h"
#include "targets/apple/units.h"
#include "tools/report/commands/split.h"

namespace seamline {
namespace {

Result<std::vector<Plan>> PlanAlone(const SplitRequest& request, const SplitModel& split,
                                    const PlanOptions& whole) {
  const PlanOptions options = {.allow = whole.allow, .deny = whole.deny};
  std::map<apple::Units, std::unique_ptr<Target>> targets;
  std::vector<Plan> plans;
  for (const Piece& piece : split.pieces) {
    const apple::Units units = apple::UnitsFor(piece.devices);
    if (!targets.contains(units)) {
      PlanningFlags planning = request.planning;
      planning.units = {std::string(UnitsName(units))};
      SL_ASSIGN(targets[units], MakeOneTarget(planning, piece.module));
    }
    SL_ASSIGN(plans.emplace_back(), MakePlan(piece.module, *targets[units], options));
  }
  return plans;
}

Status WritePieces(const SplitView& view, const std::string& model,
                   const std::filesystem::path& folder) {
  for (size_t i = 0; i < view.split.pieces.size(); ++i) {
    const std::string name = PieceFileName(view.split, i);
    const Status status =
        coreml::WritePart(view.split.pieces[i].module, model, (folder / name).string());
    if (!status.ok()) return status.error().In(name);
  }
  return PutFile((folder / kSplitManifest).string(), SplitJson(view));
}

}  // namespace

JobFiles FilesOf(const SplitRequest& request) {
  return {InputFiles(request.planning, request.model), {kAnyFolder}};
}

Result<Report> RunJob(const SplitRequest& request) {
  if (request.outputs.empty()) return Fail("-o DIR is required\nSee `seamline split --help`.");
  SL_ASSIGN(const Module module, LoadModel(request.model, request.planning.etrecord));
  SL_ASSIGN(const auto target, MakeOneTarget(request.planning, module));
  if (target->info().family != "apple") {
    return Fail("split makes Core ML packages, so it needs an Apple chip as its --target, not {}",
                target->info().name);
  }
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(request.planning, request.model));
  std::vector<std::vector<std::string>> cuts;
  cuts.reserve(request.cuts.size());
  for (const std::string& cut : request.cuts) cuts.push_back(Split(cut, ','));
  std::optional<int64_t> most_bytes;
  if (request.max_mb) {
    if (!cuts.empty()) return Fail("give --at or --max-mb, not both");
    if (!std::isfinite(*request.max_mb) || *request.max_mb <= 0)
      return Fail("--max-mb must be above 0");
    most_bytes = static_cast<int64_t>(std::min(*request.max_mb, 1e9) * 1e6);
  }
  Result<SplitModel> result = SplitProgram(module, *target, options, cuts, most_bytes);
  if (!result.ok()) return result.error().In(request.model);

  SL_ASSIGN(std::vector<Plan> alone, PlanAlone(request, *result, options));
  const auto view = std::make_shared<const SplitView>(
      SplitView{*std::move(result), FileName(request.model), std::move(alone)});
  return Report{.files = FilesOf(request),
                .text =
                    [view, request](const Style& style, bool) {
                      return SplitDocument(*view, request.outputs.front()).Text(style);
                    },
                .json = [view] { return SplitJson(*view); },
                .fill = [view, request](const Output& output) -> Result<std::string> {
                  SL_TRY(output.Fill([&](const std::string& folder) {
                    return WritePieces(*view, request.model, folder);
                  }));
                  return "";
                }};
}

}  // namespace seamline
