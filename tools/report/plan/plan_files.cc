#include "tools/report/plan/plan_files.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "passes/analyses/explain.h"
#include "passes/plan/plan_json.h"
#include "tools/report/commands/diff.h"
#include "tools/report/diagram/views.h"
#include "tools/report/interchange/explorer.h"
#include "tools/report/page/page.h"
#include "tools/report/plan/plan_tables.h"

namespace seamline {
namespace {

using diagram::Picture;

bool WantsOverview(const ViewOptions& options) {
  return options.view == View::kOverview && options.around.empty();
}

Result<Picture> Draw(const Plan& plan, const ViewOptions& options) {
  if (!options.around.empty()) {
    const Result<int32_t> op = FindPlanOp(plan, options.around);
    if (!op.ok()) return op.error().In("--around");
    return diagram::DrawNeighbourhood(plan, *op);
  }
  if (options.view == View::kOps) return diagram::DrawOps(plan);
  if (options.view == View::kBoundaries) return diagram::DrawBoundaries(plan);
  return diagram::DrawOverview(plan);
}

Result<std::string> RenderDiagram(const Plan& plan, std::string_view extension,
                                  const ViewOptions& options) {
  SL_ASSIGN(Picture picture, Draw(plan, options));
  return picture.Render(extension);
}

// Gives the page's last plan its diagrams. The one that `options` asks for opens first.
Status AddDiagrams(Page& page, const Plan& plan, const ViewOptions& options) {
  constexpr size_t kFewOps = 120;
  if (!options.around.empty()) {
    SL_ASSIGN(Picture picture, Draw(plan, options));
    SL_TRY(page.AddDiagram("Neighbourhood", std::move(picture), true));
  }
  const auto add = [&](const char* label, View view) -> Status {
    SL_ASSIGN(Picture picture, Draw(plan, {view}));
    return page.AddDiagram(label, std::move(picture), options.view == view);
  };
  SL_TRY(add("Segments", View::kOverview));
  if (options.view == View::kBoundaries || !plan.switches.empty()) {
    SL_TRY(add("Boundaries", View::kBoundaries));
  }
  if (options.view == View::kOps || plan.ops.size() <= kFewOps) SL_TRY(add("Ops", View::kOps));
  return {};
}

Result<std::string> DiffPage(const Diff& diff, const ViewOptions& options) {
  Page page("Placement");
  for (const Plan* plan : {&diff.predicted, &diff.actual}) {
    if (plan == &diff.actual && diff.totals_only()) break;
    page.AddPlan({plan, plan == &diff.actual ? "Actual" : "Predicted"}, &diff);
    SL_TRY(page.AddDiagram("Side by side", diagram::DrawDiff(diff), WantsOverview(options)));
    SL_TRY(AddDiagrams(page, *plan, options));
  }
  return std::move(page).Html(diff.totals_only() ? 0 : 1);
}

Result<std::string> PairPage(const Side& left, const Side& right, const ViewOptions& options) {
  Page page("Plan");
  page.AddPlan(left);
  SL_TRY(AddDiagrams(page, *left.plan, {options.view}));
  SL_TRY(page.AddDiagram("Side by side", diagram::DrawPair(left, right), false, 0));
  page.AddPlan(right);
  SL_TRY(AddDiagrams(page, *right.plan, options));
  SL_TRY(page.AddDiagram("Side by side", diagram::DrawPair(left, right), false, 0));
  return std::move(page).Html(1);
}

}  // namespace

std::vector<std::string> ReportExtensions(const std::vector<std::string>& more) {
  std::vector<std::string> extensions = {
      ".svg", ".png", ".pdf", ".dot", ".html", ".csv", kExplorerExtension};
  llvm::append_range(extensions, more);
  return extensions;
}

Result<std::string> RenderPlan(const Plan& plan, std::string_view extension,
                               const ViewOptions& options) {
  if (extension == ".json") return PlanJson(plan);
  if (extension == ".csv") return PlanCsv(plan);
  if (extension == kExplorerExtension) return ExplorerJson({{&plan}});
  if (extension == ".html") return RenderPlansPage("", {{&plan}}, 0, options);
  return RenderDiagram(plan, extension, options);
}

Result<std::string> RenderDiff(const Diff& diff, std::string_view extension,
                               const ViewOptions& options) {
  if (extension == ".json") return DiffJson(diff);
  if (extension == ".csv") return DiffCsv(diff);
  if (extension == kExplorerExtension) {
    if (diff.totals_only()) return ExplorerJson({{&diff.predicted, "Predicted"}});
    return ExplorerJson({{&diff.predicted, "Predicted"}, {&diff.actual, "Actual"}});
  }
  if (extension == ".html") return DiffPage(diff, options);
  if (WantsOverview(options)) return diagram::DrawDiff(diff).Render(extension);
  return RenderDiagram(diff.totals_only() ? diff.predicted : diff.actual, extension, options);
}

Result<std::string> RenderPair(const Side& left, const Side& right, std::string_view extension,
                               const ViewOptions& options) {
  if (extension == ".csv") return PlanCsv(*right.plan);
  if (extension == kExplorerExtension) return ExplorerJson({left, right});
  if (extension == ".html") return PairPage(left, right, options);
  if (WantsOverview(options)) return diagram::DrawPair(left, right).Render(extension);
  return RenderDiagram(*right.plan, extension, options);
}

Result<std::string> RenderPlansPage(const std::string& choice, const std::vector<Side>& plans,
                                    size_t first, const ViewOptions& options) {
  Page page(choice);
  for (size_t i = 0; i < plans.size(); ++i) {
    // Another function need not have the op that the first plan is drawn around.
    const Plan& plan = *plans[i].plan;
    const bool lacks_op =
        i != first && !options.around.empty() && !FindPlanOp(plan, options.around).ok();
    page.AddPlan(plans[i]);
    SL_TRY(AddDiagrams(page, plan, lacks_op ? ViewOptions() : options));
  }
  return std::move(page).Html(first);
}

}  // namespace seamline
