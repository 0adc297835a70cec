#include "tools/report/plan/plan_files.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/compare.h"
#include "passes/analyses/diff.h"
#include "passes/analyses/explain.h"
#include "passes/analyses/fix.h"
#include "passes/plan/plan_json.h"
#include "tools/report/commands/diff.h"
#include "tools/report/diagram/views.h"
#include "tools/report/fix/fix_changes.h"
#include "tools/report/interchange/explorer.h"
#include "tools/report/page/page.h"
#include "tools/report/plan/plan_tables.h"

namespace seamline {
namespace {

using diagram::Picture;

bool WantsOverview(const ViewOptions& options) {
  return options.view == View::kOverview && options.around.empty();
}

Result<Picture> Draw(const Side& side, const ViewOptions& options) {
  const Plan& plan = *side.plan;
  if (!options.around.empty()) {
    const Result<int32_t> op = FindPlanOp(plan, options.around);
    if (!op.ok()) return op.error().In("--around");
    return diagram::DrawNeighbourhood(side, *op);
  }
  if (options.view == View::kOps) return diagram::DrawOps(side);
  if (options.view == View::kBoundaries) return diagram::DrawBoundaries(side);
  return diagram::DrawOverview(plan);
}

Result<std::string> RenderDiagram(const Side& side, std::string_view extension,
                                  const ViewOptions& options) {
  SL_ASSIGN(Picture picture, Draw(side, options));
  return picture.Render(extension);
}

// The page scrolls, so it has room for more cards than a picture.
constexpr size_t kMostPageCards = 25;

// Gives the page's last plan its diagrams. The one that `options` asks for opens first.
Status AddDiagrams(Page& page, const Side& side, const ViewOptions& options) {
  constexpr size_t kFewOps = 120;
  const Plan& plan = *side.plan;
  if (!options.around.empty()) {
    SL_ASSIGN(Picture picture, Draw(side, options));
    SL_TRY(page.AddPicture("Neighbourhood", std::move(picture), true));
  }
  page.AddFlows("Segments", {diagram::PlanFlow(side, kMostPageCards)},
                options.view == View::kOverview);
  if (options.view == View::kBoundaries || !plan.switches.empty()) {
    SL_TRY(page.AddPicture("Boundaries", diagram::DrawBoundaries(side),
                           options.view == View::kBoundaries));
  }
  if (options.view != View::kOps && plan.ops.size() > kFewOps) return {};
  return page.AddPicture("Ops", diagram::DrawOps(side), options.view == View::kOps);
}

Result<std::string> DiffPage(const Diff& diff, const ViewOptions& options) {
  Page page("Placement");
  const diagram::Flow flow = diagram::DiffFlow(diff, kMostPageCards);
  for (const Plan* plan : {&diff.predicted, &diff.actual}) {
    if (plan == &diff.actual && diff.totals_only()) break;
    const Side side = {plan, plan == &diff.actual ? "Actual" : "Predicted"};
    page.AddPlan(side, DiffStory(diff, *plan));
    page.AddFlows("Side by side", {flow}, WantsOverview(options));
    SL_TRY(AddDiagrams(page, side, options));
  }
  return std::move(page).Html(diff.totals_only() ? 0 : 1);
}

Result<std::string> PairPage(const Side& left, const Side& right, const StoryPair& stories,
                             const ViewOptions& options) {
  Page page("Plan");
  const std::vector<diagram::Flow> both = {diagram::PlanFlow(left, kMostPageCards),
                                           diagram::PlanFlow(right, kMostPageCards)};
  page.AddPlan(left, stories.before);
  SL_TRY(AddDiagrams(page, left, {options.view}));
  page.AddFlows("Side by side", both, false);
  page.AddPlan(right, stories.after);
  SL_TRY(AddDiagrams(page, right, options));
  page.AddFlows("Side by side", both, false);
  return std::move(page).Html(1);
}

Side Marked(const Plan& plan, const char* title, const std::vector<int32_t>& ops,
            const char* mark) {
  Side side = {&plan, title, std::vector<std::string>(plan.ops.size()), mark};
  for (const int32_t op : ops) side.changes[op] = mark;
  return side;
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
  if (extension == ".csv") return PlanCsv({&plan});
  if (extension == kExplorerExtension) return ExplorerJson({{&plan}});
  if (extension == ".html") return RenderPlansPage("", {{&plan}}, 0, options);
  return RenderDiagram({&plan}, extension, options);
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
  return RenderDiagram({diff.totals_only() ? &diff.predicted : &diff.actual}, extension, options);
}

Result<std::string> RenderPair(const Side& left, const Side& right, std::string_view extension,
                               const ViewOptions& options) {
  if (extension == ".csv") return PlanCsv(right);
  if (extension == kExplorerExtension) return ExplorerJson({left, right});
  if (extension == ".html") {
    return PairPage(left, right, ComparisonStories(ComparePlans(*left.plan, *right.plan)), options);
  }
  if (WantsOverview(options)) return diagram::DrawPair(left, right).Render(extension);
  return RenderDiagram(right, extension, options);
}

Result<std::string> RenderComparison(const Comparison& comparison, std::string_view extension,
                                     const ViewOptions& options) {
  const Side before = Marked(comparison.before, "Before", OpsOf(comparison.fixed), "fixed");
  const Side after =
      Marked(comparison.after, "After", OpsOf(comparison.introduced), "new fallback");
  if (extension == ".html") return PairPage(before, after, ComparisonStories(comparison), options);
  return RenderPair(before, after, extension, options);
}

Result<std::string> RenderFixPlans(const Fix& fix, const Module& original, const FixCheck* check,
                                   std::string_view extension, const ViewOptions& options) {
  const FixChanges changes = FindFixChanges(fix, original);
  const Side before = {&fix.before, "Before", changes.before.texts, "to be rewritten"};
  Side after = {&fix.after, "After", changes.after.texts, "rewritten"};
  after.changes.resize(fix.after.ops.size());
  if (extension != ".html") return RenderPair(before, after, extension, options);
  const StoryPair stories = FixStories(fix, changes, check);
  if (!fix.chosen.steps.empty()) return PairPage(before, after, stories, options);
  Page page("");
  page.AddPlan({&fix.before}, stories.before);
  SL_TRY(AddDiagrams(page, {&fix.before}, options));
  return std::move(page).Html(0);
}

Result<std::string> RenderPlansPage(const std::string& choice, const std::vector<Side>& plans,
                                    size_t first, const ViewOptions& options) {
  Page page(choice);
  for (size_t i = 0; i < plans.size(); ++i) {
    // Another function need not have the op that the first plan is drawn around.
    const Plan& plan = *plans[i].plan;
    const bool lacks_op =
        i != first && !options.around.empty() && !FindPlanOp(plan, options.around).ok();
    page.AddPlan(plans[i], PlanStory(plan));
    SL_TRY(AddDiagrams(page, plans[i], lacks_op ? ViewOptions() : options));
  }
  return std::move(page).Html(first);
}

}  // namespace seamline
