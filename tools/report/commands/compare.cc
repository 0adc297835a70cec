#include "tools/report/commands/compare.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/plan/plan_json.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/fallback_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kChangesShown = 5;
constexpr size_t kTypesShown = 4;

Pace::Verdict PaceVerdict(const Comparison& comparison) {
  return comparison.pace ? comparison.pace->Judge() : Pace::Verdict::kSame;
}

int64_t BreakingChanges(const Comparison& comparison) {
  return std::ranges::count(comparison.interface, InterfaceChange::Effect::kBreaks,
                            &InterfaceChange::effect);
}

std::string ComparisonVerdict(const Comparison& comparison) {
  const Pace::Verdict pace = PaceVerdict(comparison);
  std::string text = "Changed, with no fallback introduced or fixed";
  if (comparison.unchanged()) text = "Unchanged: the same ops run on the same devices";
  if (!comparison.introduced.empty() || !comparison.fixed.empty()) {
    text = fmt::format("{} introduced, {} fixed",
                       Plural(std::ssize(OpsOf(comparison.introduced)), "fallback"),
                       FormatCount(std::ssize(OpsOf(comparison.fixed))));
  }
  if (const int64_t count = BreakingChanges(comparison); count > 0) {
    text += "; " + Plural(count, "change breaks callers", "changes break callers");
  }
  if (!comparison.new_hazards.empty() && !comparison.unchanged()) {
    text += "; " + Plural(std::ssize(comparison.new_hazards), "new hazard");
  }
  if (pace == Pace::Verdict::kTooClose) return text + "; too close to call in speed";
  return pace == Pace::Verdict::kSame ? text : text + "; " + comparison.pace->Text();
}

Tone ComparisonTone(const Comparison& comparison) {
  const Pace::Verdict pace = PaceVerdict(comparison);
  const bool will_break = llvm::any_of(comparison.new_hazards, [&](int32_t i) {
    return comparison.after.findings[i].about.certainty == Certainty::kCertain;
  });
  if (will_break || BreakingChanges(comparison) > 0 || pace == Pace::Verdict::kSlower ||
      !BlockersOnlyIn(comparison.after, comparison.before).empty()) {
    return Tone::kBad;
  }
  if (pace == Pace::Verdict::kFaster) return Tone::kGood;
  if (!comparison.introduced.empty()) return Tone::kBad;
  return comparison.fixed.empty() ? Tone::kPlain : Tone::kGood;
}

// The figures of both plans, side by side.
class FigureTable {
 public:
  explicit FigureTable(const Comparison& comparison)
      : comparison_(comparison), before_(comparison.before), after_(comparison.after) {}

  Table Build() && {
    using enum Figure::Unit;
    const std::string accelerator = before_.accelerator == after_.accelerator
                                        ? std::string(DeviceLabel(after_.accelerator))
                                        : "accelerator";
    LatencyRow();
    Row(accelerator + " share of cost", kShare, Better::kHigher, Share(false));
    Row(accelerator + " share of arithmetic", kShare, Better::kHigher, Share(true));
    Row("ops", kCount, Better::kNeither, [](const Plan& plan) { return plan.ops.size(); });
    Row("ops off the " + accelerator, kCount, Better::kLower, [](const Plan& plan) {
      return llvm::count_if(plan.ops, [&](const PlanOp& op) { return FallsBack(plan, op); });
    });
    Row("switches", kCount, Better::kLower, [](const Plan& plan) { return plan.switches.size(); });
    Row("bytes across switches", kBytes, Better::kLower, Total(&Totals::crossing_bytes));
    Row("weights", kBytes, Better::kLower, Total(&Totals::weight_bytes));
    for (const Figure& figure : after_.totals.figures) {
      Row(std::string(figure.label.str()), figure.unit, Better::kNeither, [&](const Plan& plan) {
        const auto found = std::ranges::find(plan.totals.figures, figure.key, &Figure::key);
        return found != plan.totals.figures.end() ? std::optional(found->value) : std::nullopt;
      });
    }
    return std::move(table_);
  }

 private:
  enum class Better : uint8_t { kLower, kHigher, kNeither };
  using Reader = std::function<std::optional<double>(const Plan&)>;

  Reader Share(bool by_arithmetic) const {
    return [this, by_arithmetic](const Plan& plan) -> std::optional<double> {
      const auto& offload =
          &plan == &before_ ? comparison_.before_offload : comparison_.after_offload;
      if (!offload || offload->by_arithmetic != by_arithmetic) return std::nullopt;
      return offload->share;
    };
  }

  // A plan from a capture has no tensors, and so no sizes.
  static Reader Total(int64_t Totals::* member) {
    return [member](const Plan& plan) -> std::optional<double> {
      if (plan.tensors.empty()) return std::nullopt;
      return static_cast<double>(plan.totals.*member);
    };
  }

  void LatencyRow() {
    if (!CallMs(before_) && !CallMs(after_)) return;
    Cell change;
    if (comparison_.pace && FormatMs(CallMs(before_)) != FormatMs(CallMs(after_))) {
      const Pace& pace = *comparison_.pace;
      change.text =
          (pace.ratio() > 1 ? "+" : "−") + FormatMs(std::abs(pace.after_ms - pace.before_ms));
      if (pace.Judge() == Pace::Verdict::kFaster) change.tone = Tone::kGood;
      if (pace.Judge() == Pace::Verdict::kSlower) change.tone = Tone::kBad;
    }
    table_.Add({"latency", LatencyText(before_), LatencyText(after_), change});
  }

  void Row(const std::string& label, Figure::Unit unit, Better better, const Reader& read) {
    const std::optional<double> before = read(before_);
    const std::optional<double> after = read(after_);
    if (!before && !after) return;
    const auto text = [&](std::optional<double> value) {
      return value ? FormatFigure({.unit = unit, .value = *value}) : "?";
    };
    Cell change;
    if (before && after && text(before) != text(after)) {
      const bool rose = *after > *before;
      change.text = (rose ? "+" : "−") + text(std::abs(*after - *before));
      if (better != Better::kNeither) {
        change.tone = rose == (better == Better::kHigher) ? Tone::kGood : Tone::kBad;
      }
    }
    table_.Add({label, text(before), text(after), change});
  }

  const Comparison& comparison_;
  const Plan& before_;
  const Plan& after_;
  Table table_{
      {{""}, {"before", Align::kRight}, {"after", Align::kRight}, {"change", Align::kRight}}};
};

// A heading with items below it. An item is a line, and lines that say more.
struct Section {
  std::string heading;
  Tone tone = Tone::kBold;
  std::vector<std::vector<std::string>> items;
};

Section Fallbacks(Section section, const Plan& plan, const std::vector<FallbackChange>& changes,
                  bool all) {
  for (const FallbackChange& change : changes) {
    if (!all && section.items.size() == kChangesShown) {
      section.items.push_back(
          {fmt::format("… {}; --ops lists them all",
                       Plural(std::ssize(changes) - std::ssize(section.items), "more cause"))});
      break;
    }
    std::string title = FallbackTitle(plan, change.ops);
    if (change.latency_ms > 0) {
      title += fmt::format(", {} of {}", FormatMs(change.latency_ms), FormatMs(CallMs(plan)));
    } else if (plan.OffloadedCost() && change.cost > 0) {
      title += fmt::format(", {} of the cost", FormatShare(change.cost));
    }
    if (const std::string doubts = DoubtfulOpsText(plan, change.ops); !doubts.empty()) {
      title += fmt::format(" ({})", doubts);
    }
    section.items.push_back({title,
                             change.tie ? "a tie: the runtime may pick either device"
                                        : FallbackReason(plan, change.ops, change.cause),
                             FallbackPlace(plan, change.ops, change.stranded)});
  }
  return section;
}

std::string PortText(const Comparison& comparison, const PortChange& port) {
  const auto describe = [](const Plan& plan, int32_t tensor) {
    return fmt::format("'{}' {}", plan.tensors[tensor].name, FormatType(plan.tensors[tensor].type));
  };
  const char* kind = port.is_input ? "input" : "output";
  if (port.before == kNoIndex) {
    return fmt::format("new {} {}", kind, describe(comparison.after, port.after));
  }
  return fmt::format(
      "{} {} is {}", kind, describe(comparison.before, port.before),
      port.after == kNoIndex ? "gone" : "now " + describe(comparison.after, port.after));
}

std::vector<Section> Sections(const Comparison& comparison, bool all) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  Section blockers{"Blockers", Tone::kBad};
  for (const int32_t i : BlockersOnlyIn(after, before)) {
    blockers.items.push_back({"new: " + after.findings[i].about.message});
  }
  for (const int32_t i : BlockersOnlyIn(before, after)) {
    blockers.items.push_back({"gone: " + before.findings[i].about.message});
  }
  Section hazards{"Hazards", Tone::kWarning};
  for (const int32_t i : comparison.new_hazards) {
    const PlanFinding& hazard = after.findings[i];
    hazards.items.push_back(
        {"new: " + hazard.about.message,
         fmt::format("{} [{}]", HazardGrounds(hazard.about), hazard.about.rule)});
    if (!hazard.ops.empty()) hazards.items.back().push_back(FallbackPlace(after, hazard.ops, {}));
  }
  for (const int32_t i : comparison.fixed_hazards) {
    hazards.items.push_back({"gone: " + before.findings[i].about.message});
  }
  Section ports{"Interface", BreakingChanges(comparison) > 0 ? Tone::kBad : Tone::kBold};
  std::set<std::string_view> described;
  for (const InterfaceChange& change : comparison.interface) {
    ports.items.push_back({change.message});
    described.insert(change.port);
  }
  for (const PortChange& port : comparison.ports) {
    const PlanTensor& tensor =
        port.before != kNoIndex ? before.tensors[port.before] : after.tensors[port.after];
    if (!described.contains(tensor.name)) ports.items.push_back({PortText(comparison, port)});
  }
  Section ops{"Ops"};
  const auto list = [&](const char* what, const Plan& plan, const std::vector<int32_t>& changed) {
    if (changed.empty()) return;
    ops.items.push_back(
        {fmt::format("{} {}: {}", FormatCount(std::ssize(changed)), what,
                     OpTypesText(plan, changed, all ? changed.size() : kTypesShown))});
  };
  list("added", after, comparison.added);
  list("removed", before, comparison.removed);
  list("with another shape or type", after, comparison.retyped);
  list("moved between other devices", after, comparison.moved);
  Section notes{"Notes"};
  for (const std::string& note : comparison.notes) notes.items.push_back({note});

  std::vector<Section> sections = {
      blockers,
      hazards,
      Fallbacks({"Fallbacks introduced", Tone::kBad}, after, comparison.introduced, all),
      Fallbacks({"Fallbacks fixed", Tone::kGood}, before, comparison.fixed, all),
      ports,
      ops,
      notes};
  std::erase_if(sections, [](const Section& section) { return section.items.empty(); });
  return sections;
}

std::string Title(const Comparison& comparison) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  if (TargetText(before) == TargetText(after)) {
    return fmt::format("{} → {} on {}", before.model, after.model, TargetText(after));
  }
  return fmt::format("{} on {} → {} on {}", before.model, TargetText(before), after.model,
                     TargetText(after));
}

Json ChangesJson(const Plan& plan, const std::vector<FallbackChange>& changes) {
  Json list = Json::array();
  for (const FallbackChange& change : changes) {
    const PlanOp& first = plan.ops[change.ops.front()];
    list.push_back(
        {{"why", WhyName(first.why)},
         {"tie", change.tie},
         {"cause",
          change.cause == kNoIndex ? Json() : RefusalJson(plan.causes[change.cause].refusal)},
         {"cost", first.cost || change.cost > 0 ? Rounded(change.cost) : Json()},
         {"latency_ms",
          first.latency_ms || change.latency_ms > 0 ? Rounded(change.latency_ms, 6) : Json()},
         {"ops", OpListJson(plan, change.ops)},
         {"stranded", OpListJson(plan, change.stranded)}});
  }
  return list;
}

Json ChangedPortJson(const Plan& plan, int32_t tensor) {
  if (tensor == kNoIndex) return {};
  return {{"name", plan.tensors[tensor].name}, {"type", plan.tensors[tensor].type.ToString()}};
}

Json ChangedFindingsJson(const Plan& plan, const std::vector<int32_t>& findings) {
  Json list = Json::array();
  for (const int32_t i : findings) list.push_back(RefusalJson(plan.findings[i].about));
  return list;
}

Json InterfaceChangesJson(const std::vector<InterfaceChange>& changes) {
  static constexpr std::array kEffects = {"breaks", "may-break", "extends"};
  Json list = Json::array();
  for (const InterfaceChange& change : changes) {
    list.push_back({{"kind", change.kind},
                    {"effect", kEffects[static_cast<size_t>(change.effect)]},
                    {"function", change.function},
                    {"port", TextOrNull(change.port)},
                    {"message", change.message}});
  }
  return list;
}

Json SideJson(const Plan& plan, const std::optional<Offload>& offload) {
  Json json = PlanSummaryJson(plan);
  if (offload && !offload->by_arithmetic && !plan.OffloadedCost())
    json["totals"]["offloaded_cost"] = Rounded(offload->share);
  return json;
}

Json PaceJson(const std::optional<Pace>& pace) {
  static constexpr std::array kVerdicts = {"faster", "same", "too-close", "slower"};
  if (!pace) return {};
  return {{"verdict", kVerdicts[static_cast<size_t>(pace->Judge())]},
          {"ratio", Rounded(pace->ratio(), 4)}};
}

}  // namespace

Document ComparisonDocument(const Comparison& comparison, bool all) {
  Document document;
  document.Paragraph({Title(comparison), Tone::kBold});
  document.Headline({ComparisonVerdict(comparison), ComparisonTone(comparison)});
  document.Gap();
  document.Add(FigureTable(comparison).Build());
  if (!comparison.unchanged()) {
    document.Gap();
    AddSegmentStrip(document, comparison.before, {"Before  ", Tone::kBold});
    AddSegmentStrip(document, comparison.after, {"After   ", Tone::kBold});
  }
  for (Section& section : Sections(comparison, all)) {
    document.Heading(section.heading, section.tone);
    document.List(std::move(section.items));
  }
  return document;
}

std::string ComparisonJson(const Comparison& comparison) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  Json document = NewDocument();
  document["unchanged"] = comparison.unchanged();
  document["before"] = SideJson(before, comparison.before_offload);
  document["after"] = SideJson(after, comparison.after_offload);
  document["introduced"] = ChangesJson(after, comparison.introduced);
  document["fixed"] = ChangesJson(before, comparison.fixed);
  document["latency"] = PaceJson(comparison.pace);
  document["new_blockers"] = ChangedFindingsJson(after, BlockersOnlyIn(after, before));
  document["fixed_blockers"] = ChangedFindingsJson(before, BlockersOnlyIn(before, after));
  document["new_hazards"] = ChangedFindingsJson(after, comparison.new_hazards);
  document["fixed_hazards"] = ChangedFindingsJson(before, comparison.fixed_hazards);
  document["interface"] = InterfaceChangesJson(comparison.interface);
  Json& ports = document["ports"] = Json::array();
  for (const PortChange& port : comparison.ports) {
    ports.push_back({{"kind", port.is_input ? "input" : "output"},
                     {"before", ChangedPortJson(before, port.before)},
                     {"after", ChangedPortJson(after, port.after)}});
  }
  document["added"] = OpListJson(after, comparison.added);
  document["removed"] = OpListJson(before, comparison.removed);
  document["retyped"] = OpListJson(after, comparison.retyped);
  document["moved"] = OpListJson(after, comparison.moved);
  document["notes"] = comparison.notes;
  return DumpJson(document);
}

}  // namespace seamline
