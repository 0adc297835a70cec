#include "tools/report/commands/opt.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/plan/plan_json.h"
#include "targets/registry.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::map<std::string, int64_t> CountComposites(const Plan& plan) {
  std::map<std::string, int64_t> counts;
  for (const Composite& composite : plan.composites) ++counts[composite.name];
  return counts;
}

int64_t AcceleratorRegions(const Plan& plan) {
  return std::ranges::count(plan.regions, plan.accelerator, &Region::device);
}

std::string PassesText(const ExperimentView& view, const Style& style) {
  Table table({{"pass"}, {"matches", Align::kRight}, {view.times ? "time" : "", Align::kRight}});
  for (const PassReport& pass : view.after.passes) {
    table.Add({pass.name, FormatCount(pass.matches), view.times ? FormatMs(pass.ms) : ""});
    if (pass.name != "merge-composite") continue;
    for (const auto& [name, count] : CountComposites(view.after.plan))
      table.Add({"  " + name, FormatCount(count)});
  }
  return table.Text(style, 2);
}

std::string BeforeAndAfterText(const ExperimentView& view, const Style& style) {
  Table table({{""}, {"before", Align::kRight}, {"after", Align::kRight}});
  const auto row = [&](const std::string& label,
                       const std::function<std::string(const Outcome&)>& read) {
    const std::string before = read(view.before);
    const std::string after = read(view.after);
    table.Add({label, before, Cell(after, before == after ? Tone::kPlain : Tone::kBold)});
  };
  const auto count = [](size_t size) { return FormatCount(static_cast<int64_t>(size)); };
  const std::string_view accelerator = DeviceLabel(view.after.plan.accelerator);
  row("ops", [&](const Outcome& one) { return count(one.ops); });
  row("regions", [&](const Outcome& one) { return count(one.plan.regions.size()); });
  row(fmt::format("{} regions", accelerator),
      [](const Outcome& one) { return FormatCount(AcceleratorRegions(one.plan)); });
  row("switches", [&](const Outcome& one) { return count(one.plan.switches.size()); });
  row("bytes crossing",
      [](const Outcome& one) { return FormatBytes(one.plan.totals.crossing_bytes); });
  row(fmt::format("cost on {}", accelerator),
      [](const Outcome& one) { return FormatShare(one.plan.OffloadedCost()); });
  row("latency", [](const Outcome& one) { return LatencyText(one.plan); });
  row("confidence", [](const Outcome& one) { return std::string(PlanConfidence(one.plan)); });
  return table.Text(style, 2);
}

Json OutcomeJson(const Outcome& outcome) {
  Json json = {{"ops", outcome.ops},
               {"regions", outcome.plan.regions.size()},
               {"accelerator_regions", AcceleratorRegions(outcome.plan)},
               {"switches", outcome.plan.switches.size()},
               {"crossing_bytes", outcome.plan.totals.crossing_bytes},
               {"offloaded_cost", Rounded(outcome.plan.OffloadedCost())},
               {"composites", CountComposites(outcome.plan)}};
  json["confidence"] = TextOrNull(PlanConfidence(outcome.plan));
  json["estimate"] = PlanSummaryJson(outcome.plan)["estimate"];
  return json;
}

}  // namespace

std::string ExperimentText(const ExperimentView& view, const Style& style) {
  const Plan& plan = view.after.plan;
  std::string text =
      style.Paint(Tone::kBold, Printable(plan.model + " on " + TargetText(plan))) + "\n\n";
  text += PassesText(view, style) + "\n" + BeforeAndAfterText(view, style) + "\n";
  text += SegmentStrip(view.before.plan, style, 2, "  before  ");
  text += SegmentStrip(plan, style, 2, "  after   ") + "\n";
  const std::string basis = LatencyBasis(plan);
  text += Wrap(fmt::format("Before: {}.{}", view.baseline,
                           basis.empty() ? "" : " Latency: " + Printable(basis) + "."),
               style.width, "  ");
  const auto list = [&](const char* lead, const std::vector<std::string>& files) {
    if (!files.empty()) text += Wrap(Printable(Join(files, ", ")), style.width, lead);
  };
  list("  The target's rules, on both sides: ", view.target_rules);
  list("  The experiment's rules, only after: ", view.experiment_rules);
  for (const std::string& note : plan.notes) text += Wrap(Printable(note), style.width, "  note: ");
  return text;
}

std::string ExperimentJson(const ExperimentView& view) {
  const Plan& plan = view.after.plan;
  JsonWriter out;
  out.AddMembers({{"model", plan.model},
                  {"target", plan.target},
                  {"compute_units", plan.units_name()},
                  {"baseline", view.baseline},
                  {"target_rules", view.target_rules},
                  {"experiment_rules", view.experiment_rules},
                  {"before", OutcomeJson(view.before)},
                  {"after", OutcomeJson(view.after)},
                  {"notes", plan.notes}});
  out.AddList("passes", view.after.passes.size(), [&](size_t i) {
    const PassReport& pass = view.after.passes[i];
    Json json = {{"name", pass.name}, {"matches", pass.matches}};
    if (view.times) json["ms"] = Rounded(pass.ms, 4);
    return json;
  });
  out.AddList("ops", plan.ops.size(), [&](size_t i) { return PlanOpJson(plan, plan.ops[i]); });
  return out.Finish();
}

std::string PassListJson() {
  Json document = NewDocument();
  for (const PassInfo& pass : AllPasses().passes) {
    if (!pass.summary.empty())
      document["passes"].push_back({{"name", pass.name}, {"summary", pass.summary}});
  }
  return DumpJson(document);
}

std::string PassListText(const Style& style) {
  Table table({{"pass"}, {"what it does"}});
  for (const PassInfo& pass : AllPasses().passes) {
    if (!pass.summary.empty()) table.Add({pass.name, pass.summary});
  }
  table.Add({"default", "The target's own pipeline, as `plan` runs it"});
  table.Add({"canonicalise", "The passes above that only simplify the model"});
  return table.Text(style);
}

}  // namespace seamline
