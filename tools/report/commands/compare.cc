#include "tools/report/commands/compare.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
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

ChangeSection Fallbacks(ChangeSection section, const Plan& plan,
                        const std::vector<FallbackChange>& changes, bool is_before, bool all) {
  for (const FallbackChange& change : changes) {
    if (!all && section.items.size() == kChangesShown) {
      section.items.push_back(
          {{fmt::format("… {}; --ops lists them all",
                        Plural(std::ssize(changes) - std::ssize(section.items), "more cause"))}});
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
    ChangeSection::Item item = {{title,
                                 change.tie ? "a tie: the runtime may pick either device"
                                            : FallbackReason(plan, change.ops, change.cause),
                                 FallbackPlace(plan, change.ops, change.stranded)},
                                OpsOf({change}),
                                is_before};
    if (!is_before && !change.tie && change.cause != kNoIndex)
      item.about = plan.causes[change.cause].refusal;
    section.items.push_back(std::move(item));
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

std::string Title(const Comparison& comparison) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  if (TargetText(before) == TargetText(after)) {
    return fmt::format("{} → {} on {}", before.model, after.model, TargetText(after));
  }
  return fmt::format("{} on {} → {} on {}", before.model, TargetText(before), after.model,
                     TargetText(after));
}

}  // namespace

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

Table ComparisonFigures(const Comparison& comparison) { return FigureTable(comparison).Build(); }

std::vector<ChangeSection> ComparisonSections(const Comparison& comparison, bool all) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  ChangeSection blockers{"Blockers", Tone::kBad};
  for (const int32_t i : BlockersOnlyIn(after, before)) {
    const PlanFinding& blocker = after.findings[i];
    blockers.items.push_back(
        {{"new: " + blocker.about.message}, blocker.ops, false, blocker.about});
  }
  for (const int32_t i : BlockersOnlyIn(before, after)) {
    blockers.items.push_back(
        {{"gone: " + before.findings[i].about.message}, before.findings[i].ops, true});
  }
  ChangeSection hazards{"Hazards", Tone::kWarning};
  for (const int32_t i : comparison.new_hazards) {
    const PlanFinding& hazard = after.findings[i];
    hazards.items.push_back(
        {{"new: " + hazard.about.message,
          fmt::format("{} [{}]", HazardGrounds(hazard.about), hazard.about.rule)},
         hazard.ops,
         false,
         hazard.about});
    if (!hazard.ops.empty())
      hazards.items.back().lines.push_back(FallbackPlace(after, hazard.ops, {}));
  }
  for (const int32_t i : comparison.fixed_hazards) {
    hazards.items.push_back(
        {{"gone: " + before.findings[i].about.message}, before.findings[i].ops, true});
  }
  ChangeSection ports{"Interface", BreakingChanges(comparison) > 0 ? Tone::kBad : Tone::kBold};
  std::set<std::string_view> described;
  for (const InterfaceChange& change : comparison.interface) {
    ports.items.push_back({{change.message}});
    described.insert(change.port);
  }
  for (const PortChange& port : comparison.ports) {
    const PlanTensor& tensor =
        port.before != kNoIndex ? before.tensors[port.before] : after.tensors[port.after];
    if (!described.contains(tensor.name)) ports.items.push_back({{PortText(comparison, port)}});
  }
  ChangeSection ops{"Ops"};
  const auto list = [&](const char* what, const Plan& plan, const std::vector<int32_t>& changed) {
    if (changed.empty()) return;
    ops.items.push_back(
        {{fmt::format("{} {}: {}", FormatCount(std::ssize(changed)), what,
                      OpTypesText(plan, changed, all ? changed.size() : kTypesShown))},
         changed,
         &plan == &before});
  };
  list("added", after, comparison.added);
  list("removed", before, comparison.removed);
  list("with another shape or type", after, comparison.retyped);
  list("moved between other devices", after, comparison.moved);
  ChangeSection notes{"Notes"};
  for (const std::string& note : comparison.notes) notes.items.push_back({{note}});

  std::vector<ChangeSection> sections = {
      blockers,
      hazards,
      Fallbacks({"Fallbacks introduced", Tone::kBad}, after, comparison.introduced, false, all),
      Fallbacks({"Fallbacks fixed", Tone::kGood}, before, comparison.fixed, true, all),
      ports,
      ops,
      notes};
  std::erase_if(sections, [](const ChangeSection& section) { return section.items.empty(); });
  return sections;
}

Document ComparisonDocument(const Comparison& comparison, bool all) {
  Document document;
  document.Paragraph({Title(comparison), Tone::kBold});
  document.Headline({ComparisonVerdict(comparison), ComparisonTone(comparison)});
  document.Gap();
  document.Add(ComparisonFigures(comparison));
  if (!comparison.unchanged()) {
    document.Gap();
    AddSegmentStrip(document, comparison.before, {"Before  ", Tone::kBold});
    AddSegmentStrip(document, comparison.after, {"After   ", Tone::kBold});
  }
  for (ChangeSection& section : ComparisonSections(comparison, all)) {
    document.Heading(section.heading, section.tone);
    std::vector<Document::Item> items;
    items.reserve(section.items.size());
    for (ChangeSection::Item& item : section.items) items.push_back(std::move(item.lines));
    document.List(std::move(items));
  }
  return document;
}

}  // namespace seamline
