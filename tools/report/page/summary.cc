#include "tools/report/page/summary.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/commands/diff.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// A heading, a sentence and some details, and the ops that a click on it selects.
struct Item {
  void AddDetail(std::string_view label, const std::string& value) {
    if (!value.empty()) details.push_back(fmt::format("{}{}", label, Printable(value)));
  }
  void AddRefusal(const Refusal& refusal) {
    text = RefusalText(refusal);
    AddDetail("Fix: ", refusal.fix);
    if (refusal.source.empty()) return;
    AddDetail("Evidence: ", fmt::format("{}; {}", EvidenceName(refusal.evidence), refusal.source));
  }
  void AddPlace(const Plan& plan) { AddDetail("Module: ", SourceText(plan, ops)); }

  std::string title;
  std::string tag;
  bool alarming = false;
  std::string figure;
  std::string text;
  std::vector<std::string> details;
  std::vector<int32_t> ops;
};

void AddSection(Json& sections, const std::string& heading, const std::vector<Item>& items) {
  if (items.empty()) return;
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back({{"title", Printable(item.title)},
                    {"tag", item.tag},
                    {"alarming", item.alarming},
                    {"figure", item.figure},
                    {"text", Printable(item.text)},
                    {"details", item.details},
                    {"ops", item.ops}});
  }
  sections.push_back({{"heading", heading}, {"items", std::move(list)}});
}

std::vector<Item> Causes(const Plan& plan) {
  std::vector<Item> items;
  for (const Cause& cause : plan.causes) {
    Item item = {
        .title = fmt::format("Cause {}: {}", items.size() + 1, OpTypesText(plan, cause.ops, 3)),
        .tag = CauseKind(plan, cause),
        .alarming = cause.why == Why::kUnsupported,
        .ops = cause.ops};
    item.figure = Join(CauseFigures(cause), " · ");
    item.AddRefusal(cause.refusal);
    item.AddPlace(plan);
    llvm::append_range(item.ops, cause.stranded);
    items.push_back(std::move(item));
  }
  return items;
}

std::vector<Item> Rivals(const Plan& plan) {
  std::vector<Item> items;
  for (const Rival& rival : plan.rivals) {
    Item item = {.title = (rival.is_whole ? "It " : "") + RivalText(plan, rival),
                 .tag = "possible",
                 .text = RivalReason(rival),
                 .ops = rival.ops};
    item.AddDetail("To settle it: ", rival.settle);
    items.push_back(std::move(item));
  }
  return items;
}

std::vector<Item> Findings(const Plan& plan, bool blockers) {
  std::vector<Item> items;
  for (const PlanFinding& finding : plan.findings) {
    if ((finding.kind == FindingKind::kBlocker) != blockers) continue;
    const bool advice = finding.kind == FindingKind::kAdvice;
    Item item = {.title = finding.ops.empty() ? "The model" : OpTypesText(plan, finding.ops, 3),
                 .tag = advice ? "advice" : (blockers ? "blocker" : "hazard"),
                 .alarming = !advice,
                 .ops = finding.ops};
    if (finding.kind == FindingKind::kHazard) item.figure = HazardGrounds(finding.about);
    item.AddRefusal(finding.about);
    item.AddPlace(plan);
    items.push_back(std::move(item));
  }
  return items;
}

std::vector<Item> Disagreements(const Diff& diff) {
  std::vector<Item> items;
  for (const MismatchGroup& group : diff.groups) {
    const DiffOp& op = diff.ops[group.ops.front()];
    const auto label = [](std::optional<Device> device) {
      return device ? DeviceLabel(*device) : "no device";
    };
    Item item = {.title = fmt::format("{}: {}, not {}", OpTypesText(diff.predicted, group.ops, 2),
                                      label(op.actual), label(op.predicted)),
                 .tag = std::string(MismatchName(group.cause)),
                 .alarming = group.cause != Mismatch::kTie,
                 .figure = FormatShare(group.cost) + " of cost",
                 .text = op.detail,
                 .ops = group.ops};
    if (!group.knock_on.empty()) {
      item.figure += fmt::format(" · {} knock-on", FormatCount(std::ssize(group.knock_on)));
    }
    item.AddDetail("The record says: ", op.message);
    item.AddPlace(diff.predicted);
    llvm::append_range(item.ops, group.knock_on);
    items.push_back(std::move(item));
  }
  return items;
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
  if (plan.probability) {
    std::vector<int32_t> all(plan.ops.size());
    std::iota(all.begin(), all.end(), 0);
    const std::string doubtful = DoubtfulOpsText(plan, all);
    AddFact(facts, "Confidence", std::string(PlanConfidence(plan)),
            doubtful.empty() ? "of every op" : doubtful + " of the ops");
  }
  if (totals.ms) {
    std::string hint =
        totals.latency_range_ms ? FormatRange(*totals.latency_range_ms) : LatencyBasis(plan);
    if (totals.runtime_latency_ms)
      hint += fmt::format("; {} by the runtime's own choice", FormatMs(totals.runtime_latency_ms));
    AddFact(facts, "Latency",
            (totals.uncosted_ops > 0 ? "≥ " : "") +
                FormatMs(totals.latency_ms ? totals.latency_ms : totals.ms),
            hint);
  }
  for (const auto& [label, text] : {std::pair("Fastest", FastestUnitsText(totals.alternatives)),
                                    std::pair("Tokens", TokensText(plan))}) {
    if (!text.empty()) AddFact(facts, label, Printable(text));
  }
  if (totals.weight_bytes > 0) AddFact(facts, "Weights", FormatBytes(totals.weight_bytes));
  for (const Figure& figure : totals.figures) {
    if (figure.value != 0) AddFact(facts, figure.label.str(), FormatFigure(figure));
  }
  if (totals.unknown_ops > 0) {
    AddFact(facts, "Unknown ops", FormatCount(totals.unknown_ops), "no rule knows them");
  }
  if (totals.uncosted_ops > 0) {
    AddFact(facts, "Uncosted ops", FormatCount(totals.uncosted_ops), "left out of the shares");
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
    const std::string segments = Plural(total.segments, "segment");
    devices.push_back(
        {{"label", DeviceLabel(total.device)},
         {"value", by_cost ? FormatShare(total.cost) : ops},
         {"hint", by_cost ? fmt::format("of cost; {} in {}", ops, segments) : "in " + segments}});
  }
  return devices;
}

Json Segments(const Plan& plan) {
  Json segments = Json::array();
  for (const Segment& segment : plan.segments) {
    segments.push_back({DeviceLabel(segment.device), segment.ops.size(), Rounded(segment.cost),
                        segment.unsupported > 0});
  }
  return segments;
}

}  // namespace

Json PageSummary(const Side& side, const Diff* diff) {
  const Plan& plan = *side.plan;
  Json sections = Json::array();
  AddSection(sections, "Blockers", Findings(plan, true));
  if (diff != nullptr) AddSection(sections, "Where the record disagrees", Disagreements(*diff));
  if (!side.marked.empty()) {
    AddSection(
        sections, "Changes",
        {{.title = OpTypesText(plan, side.marked, 4), .tag = side.mark, .ops = side.marked}});
  }
  AddSection(sections, fmt::format("Why ops are off the {}", DeviceLabel(plan.accelerator)),
             Causes(plan));
  AddSection(sections, "What else may happen", Rivals(plan));
  AddSection(sections, "Hazards and advice", Findings(plan, false));

  Json facts = Facts(plan);
  std::vector<std::string> notes = plan.notes;
  if (diff != nullptr) {
    AddRecordFacts(facts, diff->record);
    llvm::append_range(notes, diff->notes);
  }
  for (std::string& note : notes) note = Printable(note);
  return {{"label", Printable(side.title)},
          {"model", Printable(plan.model)},
          {"target", Printable(TargetText(plan))},
          {"caveat", Printable(plan.caveat)},
          {"headline", diff != nullptr ? DiffHeadline(*diff) : Headline(plan)},
          {"devices", Devices(plan)},
          {"facts", std::move(facts)},
          {"costsCompare", CostsCompare(plan)},
          {"segments", Segments(plan)},
          {"sections", std::move(sections)},
          {"notes", notes}};
}

}  // namespace seamline
