#include "tools/report/page/summary.h"

#include <llvm/ADT/STLExtras.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "passes/analyses/pace.h"
#include "passes/plan/unknown_sizes.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

Json TextsJson(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(Printable(text));
  return list;
}

Json FieldsJson(const StoryItem::Fields& fields) {
  Json list = Json::array();
  for (const auto& [label, text] : fields) {
    if (!text.empty()) list.push_back(Json::array({label, Printable(text)}));
  }
  return list;
}

Json TableJson(const std::optional<Table>& table) {
  if (!table) return {};
  Json columns = Json::array();
  for (const Column& column : table->columns()) {
    columns.push_back({{"heading", column.heading}, {"right", column.align == Align::kRight}});
  }
  Json rows = Json::array();
  for (const std::vector<Cell>& row : table->rows()) {
    Json& cells = rows.emplace_back(Json::array());
    for (const Cell& cell : row) {
      cells.push_back(Json::array({Printable(cell.text), ToneName(cell.tone)}));
    }
  }
  return {{"columns", std::move(columns)}, {"rows", std::move(rows)}};
}

Json LinkJson(const OpLink& link, size_t position) {
  return PartJson(link.ops, link.plan.value_or(position));
}

Json SectionsJson(const Story& story, size_t position) {
  Json sections = Json::array();
  for (const StorySection& section : story.sections) {
    if (section.items.empty() && !section.table && section.code.empty()) continue;
    Json items = Json::array();
    for (const StoryItem& item : section.items) {
      items.push_back({{"title", Printable(item.title)},
                       {"tag", item.tag},
                       {"tone", ToneName(item.tone)},
                       {"figure", item.figure},
                       {"text", Printable(item.text)},
                       {"fields", FieldsJson(item.fields)},
                       {"details", FieldsJson(item.details)},
                       {"link", LinkJson(item.link, position)}});
    }
    sections.push_back({{"heading", Printable(section.heading)},
                        {"intro", section.intro},
                        {"folded", section.folded},
                        {"items", std::move(items)},
                        {"table", TableJson(section.table)},
                        {"code", section.code}});
  }
  return sections;
}

Json AnswersJson(const Story& story, size_t position) {
  Json answers = Json::array();
  for (const Answer* answer : {&story.wrong, &story.sure, &story.next}) {
    answers.push_back(
        {{"text", Printable(answer->text)}, {"link", LinkJson(answer->link, position)}});
  }
  return answers;
}

void AddFact(Json& facts, std::string_view label, const std::string& value,
             const std::string& hint = "") {
  facts.push_back({{"label", label}, {"value", value}, {"hint", Printable(hint)}});
}

Json Facts(const Plan& plan) {
  const Totals& totals = plan.totals;
  Json facts = Json::array();
  const bool sized = llvm::all_of(plan.switches, [](const Switch& s) { return s.bytes; });
  AddFact(facts, "Switches", FormatCount(std::ssize(plan.switches)),
          plan.switches.empty() ? "one device runs it all"
                                : fmt::format("moving {}{}", sized ? "" : "at least ",
                                              FormatBytes(totals.crossing_bytes)));
  if (totals.ms && totals.uncosted_ops > 0 && MostSizesAreUnknown(plan)) {
    AddFact(facts, "Estimated latency", "unknown", "as most sizes are");
  } else if (totals.ms) {
    std::string hint =
        totals.latency_range_ms ? FormatRange(*totals.latency_range_ms) : LatencyBasis(plan);
    if (plan.recorded) hint += ", for " + plan.target;
    if (totals.runtime_latency_ms)
      hint += fmt::format("; {} by the runtime's own choice", FormatMs(totals.runtime_latency_ms));
    AddFact(facts, "Estimated latency", FormatLatency(CallMs(plan), totals.uncosted_ops), hint);
  }
  if (const std::string tokens = TokensText(plan); !tokens.empty())
    AddFact(facts, "Tokens", Printable(tokens));
  if (totals.weight_bytes > 0) AddFact(facts, "Weights", FormatBytes(totals.weight_bytes));
  for (const Figure& figure : totals.figures) {
    if (figure.value != 0) AddFact(facts, figure.label.str(), FormatFigure(figure));
  }
  if (totals.unknown_ops > 0) {
    AddFact(facts, "Ops that no rule knows", FormatCount(totals.unknown_ops));
  }
  if (totals.uncosted_ops > 0) {
    AddFact(facts, "Ops with no estimate", FormatCount(totals.uncosted_ops));
  }
  return facts;
}

void AddRecordFacts(Json& facts, const Record& record) {
  const auto add = [&](std::string_view label, const std::optional<Timing>& timing) {
    if (!timing) return;
    AddFact(facts, label, FormatMs(timing->median_ms),
            timing->runs > 1 ? "measured; median of " + Plural(timing->runs, "run") : "measured");
  };
  add("Compile", record.compile);
  add("Load", record.load);
  add("Prediction", record.predict);
  for (const Figure& figure : record.figures) {
    AddFact(facts, fmt::format("{}, recorded", figure.label.str()), FormatFigure(figure));
  }
}

Json Devices(const Plan& plan) {
  const bool by_cost = CostsCompare(plan);
  Json devices = Json::array();
  for (const DeviceTotal& total : plan.totals.devices) {
    if (total.ops == 0 && total.device != plan.accelerator) continue;
    const std::string ops = Plural(total.ops, "op");
    devices.push_back(
        {{"label", DeviceLabel(total.device)},
         {"value", by_cost ? FormatShare(total.cost) : ops},
         {"hint", by_cost ? "of cost, " + ops : "in " + Plural(total.segments, "segment")}});
  }
  return devices;
}

Json Segments(const Plan& plan) {
  Json segments = Json::array();
  for (const Segment& segment : plan.segments) {
    segments.push_back({DeviceLabel(segment.device), segment.ops.size(), Rounded(segment.cost),
                        segment.unsupported > 0 && !IsExcluded(plan), segment.partition});
  }
  return segments;
}

Json SwitchesJson(const Plan& plan, size_t position) {
  Json switches = Json::array();
  for (const Switch& change : plan.switches) {
    switches.push_back(PartJson(
        diagram::SwitchOps(plan, change), position,
        fmt::format("{}, {}", diagram::SwitchName(change), diagram::SwitchSizeText(plan, change))));
  }
  return switches;
}

// "2.7 ms, 6 switches", to set a plan beside the others.
std::string BriefText(const Plan& plan) {
  std::string switches = Plural(std::ssize(plan.switches), "switch", "switches");
  if (!CallMs(plan) || plan.recorded) return switches;
  return fmt::format("{}, {}", FormatLatency(CallMs(plan), plan.totals.uncosted_ops), switches);
}

}  // namespace

Json PartJson(std::vector<int32_t> ops, size_t plan, std::string_view switch_name) {
  llvm::sort(ops);
  Json runs = Json::array();
  for (size_t first = 0, last = 0; first < ops.size(); first = ++last) {
    while (last + 1 < ops.size() && ops[last + 1] <= ops[last] + 1) ++last;
    runs.push_back({ops[first], ops[last]});
  }
  return {{"plan", plan}, {"runs", std::move(runs)}, {"switchName", Printable(switch_name)}};
}

Json PageSummary(const Side& side, const Story& story, size_t position) {
  const Plan& plan = *side.plan;
  Json facts = Facts(plan);
  if (story.diff != nullptr) AddRecordFacts(facts, story.diff->record);
  return {{"label", Printable(side.title)},
          {"brief", BriefText(plan)},
          {"title", Printable(story.title)},
          {"model", Printable(plan.model)},
          {"target", Printable(story.target)},
          {"headline", Printable(story.headline)},
          {"tone", ToneName(story.tone)},
          {"warnings", TextsJson(story.warnings)},
          {"answers", AnswersJson(story, position)},
          {"totals", TableJson(story.totals)},
          {"devices", Devices(plan)},
          {"facts", std::move(facts)},
          {"costsCompare", CostsCompare(plan)},
          {"segments", Segments(plan)},
          {"switches", SwitchesJson(plan, position)},
          {"sections", SectionsJson(story, position)},
          {"changeTone", ToneName(story.change_tone)},
          {"fileTag", fmt::format("{} {}", plan.target, plan.units)},
          {"notes", TextsJson(story.notes)}};
}

}  // namespace seamline
