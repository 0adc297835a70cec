// The story of one plan, which the other commands build on.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/page/story.h"
#include "tools/report/text/delegate_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// A fallback whose fix would win less than this share of the latency is no cause for concern.
constexpr double kSlightGain = 0.05;

std::vector<int32_t> OpsOfCause(const Cause& cause) {
  std::vector<int32_t> ops = cause.ops;
  llvm::append_range(ops, cause.stranded);
  return ops;
}

std::string CauseText(const Plan& plan, const Cause& cause) {
  if (cause.why != Why::kCheaperElsewhere || !plan.recorded) {
    return WithoutSubject(RefusalText(cause.refusal), plan.ops[cause.ops.front()]);
  }
  return EstimatesText(plan, cause.ops).value_or("the runtime's choice");
}

std::vector<StoryItem> CauseItems(const Plan& plan) {
  std::vector<StoryItem> items;
  if (IsExcluded(plan)) return items;
  for (const Cause& cause : plan.causes) {
    const bool is_choice = cause.why == Why::kCheaperElsewhere;
    std::vector<std::string> figures = CauseFigures(cause);
    // Another cause's gain may name this one by its number.
    if (llvm::any_of(plan.causes, [](const Cause& c) { return c.joint_gain_ms; }))
      figures.insert(figures.begin(), fmt::format("cause {}", items.size() + 1));
    StoryItem item = {.title = OpTypesText(plan, cause.ops, 3),
                      .tag = is_choice ? "runtime's choice" : CauseKind(plan, cause),
                      .tone = cause.why == Why::kUnsupported ? Tone::kBad : Tone::kPlain,
                      .figure = Join(figures, " · "),
                      .link = {cause.ops}};
    item.AddRefusal(cause.refusal);
    item.text = CauseText(plan, cause);
    item.AddPlace(plan);
    item.link.ops = OpsOfCause(cause);
    items.push_back(std::move(item));
  }
  return items;
}

std::vector<StoryItem> RivalItems(const Plan& plan) {
  std::vector<StoryItem> items;
  items.reserve(plan.rivals.size());
  for (const Rival& rival : plan.rivals) {
    items.push_back({.title = (rival.is_whole ? "It " : "") + RivalText(plan, rival),
                     .text = RivalReason(rival),
                     .fields = {{"To settle it", rival.settle}},
                     .link = {rival.ops}});
  }
  return items;
}

std::vector<StoryItem> FindingItems(const Plan& plan, FindingKind kind) {
  std::vector<StoryItem> items;
  for (const PlanFinding& finding : plan.findings) {
    if (finding.kind != kind) continue;
    StoryItem item = {
        .title = finding.ops.empty() ? "The model" : OpTypesText(plan, finding.ops, 3),
        .link = {finding.ops}};
    if (kind == FindingKind::kHazard) {
      item.tag = HazardGrounds(finding.about);
      item.tone = finding.about.certainty == Certainty::kCertain ? Tone::kBad : Tone::kWarning;
    }
    item.AddRefusal(finding.about);
    item.AddPlace(plan);
    items.push_back(std::move(item));
  }
  return items;
}

std::string GroundsText(const Refusal& refusal) {
  switch (refusal.evidence) {
    case Evidence::kMeasured:
      return "The rule rests on measurements.";
    case Evidence::kDocumented:
      return "The rule is documented.";
    case Evidence::kInferred:
      return "The rule is inferred, not measured.";
    case Evidence::kUnknown:
      break;
  }
  return "No rule knows the op, so it may yet be offloaded.";
}

// Picks the one thing that matters most, and answers the three questions about it.
class PlanVerdict {
 public:
  PlanVerdict(const Plan& plan, Story& story) : plan_(plan), story_(story) {}

  void Tell() {
    story_.headline = PlacementText(plan_);
    story_.sure.text = PlacementConfidence();
    const PlanFinding* blocker = First(FindingKind::kBlocker);
    const PlanFinding* hazard = First(FindingKind::kHazard);
    const auto refused = std::ranges::find(plan_.causes, Why::kUnsupported, &Cause::why);
    const auto chosen = std::ranges::find(plan_.causes, Why::kCheaperElsewhere, &Cause::why);
    const bool is_refused = refused != plan_.causes.end();
    if (blocker != nullptr) {
      story_.headline = "The compiler would reject this model";
      TellFinding(*blocker, Tone::kBad);
    } else if (hazard != nullptr && hazard->about.certainty == Certainty::kCertain) {
      TellFinding(*hazard, Tone::kBad);
    } else if (IsExcluded(plan_)) {
      story_.wrong.text = "Nothing in the model: every op is excluded by the compute units.";
      story_.next.text = fmt::format("Choose other compute units to see what the {} would take.",
                                     DeviceLabel(plan_.accelerator));
    } else if (is_refused &&
               (!IsSlight(*refused) || (hazard == nullptr && !Outweighs(chosen, refused)))) {
      TellRefusal(*refused);
    } else if (hazard != nullptr) {
      TellFinding(*hazard, Tone::kWarning);
    } else if (chosen != plan_.causes.end()) {
      TellChoice(*chosen);
    } else {
      story_.tone = Tone::kGood;
      story_.wrong.text =
          fmt::format("Nothing: no op falls back from the {}.", DeviceLabel(plan_.accelerator));
      TellIdle();
    }
    if (const std::string units = FasterUnits(); !units.empty() && blocker == nullptr) {
      story_.next.text = is_idle_ ? units : fmt::format("{} {}", story_.next.text, units);
    }
  }

 private:
  using CauseAt = std::vector<Cause>::const_iterator;

  // Of hazards, a certain one if there is any.
  const PlanFinding* First(FindingKind kind) const {
    const PlanFinding* first = nullptr;
    for (const PlanFinding& finding : plan_.findings) {
      if (finding.kind != kind) continue;
      if (finding.about.certainty == Certainty::kCertain) return &finding;
      if (first == nullptr) first = &finding;
    }
    return first;
  }

  static std::optional<double> Gain(const Cause& cause) {
    return cause.joint_gain_ms ? cause.joint_gain_ms : cause.gain_ms;
  }
  bool IsSlight(const Cause& cause) const {
    const std::optional<double> gain = Gain(cause);
    return gain && plan_.totals.latency_ms && plan_.totals.uncosted_ops == 0 &&
           *gain < kSlightGain * *plan_.totals.latency_ms;
  }
  bool Outweighs(CauseAt chosen, CauseAt refused) const {
    return chosen != plan_.causes.end() && chosen->cost > refused->cost;
  }

  std::string PlacementConfidence() const {
    if (!plan_.probability) return "The devices are not a prediction, but any times are estimates.";
    std::string text = fmt::format("The placement is {}.", PlanConfidence(plan_));
    if (ConfidenceOf(*plan_.probability) == Confidence::kSure || plan_.rivals.empty()) return text;
    const Rival& rival = plan_.rivals.front();
    text.back() = ':';
    return fmt::format("{} {}{}.", text, rival.is_whole ? "it " : "", RivalText(plan_, rival));
  }

  std::string Subject(llvm::ArrayRef<int32_t> ops) const {
    const std::string line = SourceLinesText(plan_, ops.take_front());
    return OpTypesText(plan_, ops, 2) + (line.empty() ? "" : fmt::format(" ({})", line));
  }

  void TellFinding(const PlanFinding& finding, Tone tone) {
    story_.tone = tone;
    const bool is_hazard = finding.kind == FindingKind::kHazard;
    story_.wrong = {fmt::format("{}{}: {}.", is_hazard ? "A hazard" : "A blocker",
                                finding.ops.empty() ? "" : " at " + Subject(finding.ops),
                                RefusalText(finding.about)),
                    {finding.ops}};
    story_.sure.text = is_hazard ? fmt::format("The hazard: {}. {}", HazardGrounds(finding.about),
                                               story_.sure.text)
                                 : GroundsText(finding.about);
    story_.next.text = Remedy(finding.about, finding.ops);
  }

  void TellRefusal(const Cause& cause) {
    const bool is_slight = IsSlight(cause);
    story_.tone = is_slight ? Tone::kGood : Tone::kWarning;
    const auto others = std::ranges::count(plan_.causes, Why::kUnsupported, &Cause::why) - 1;
    const bool is_fact =
        plan_.delegates && plan_.ops[cause.ops.front()].layer.type.dialect() == "et";
    const std::string who = is_fact ? "partitioner left out"
                                    : fmt::format("{} refuses", DeviceLabel(plan_.accelerator));
    story_.wrong = {
        fmt::format("{}The {} {}: {}.{}", is_slight ? "Little. " : "", who, Subject(cause.ops),
                    CauseText(plan_, cause),
                    others > 0 ? fmt::format(" See {} below.", Plural(others, "more cause")) : ""),
        {OpsOfCause(cause)}};
    if (is_fact) {
      story_.sure.text = fmt::format("The file says that it was left out. The reason is {}.",
                                     EvidenceName(cause.refusal.evidence));
    } else {
      story_.sure.text += " " + GroundsText(cause.refusal);
    }
    story_.next.text = Remedy(cause.refusal, cause.ops);
    if (Gain(cause).value_or(0) > 0 && plan_.totals.latency_ms) {
      story_.next.text += fmt::format(
          " {} would save {}{} of {}.",
          cause.joint_gain_ms ? "With the causes beside it, that" : "That",
          is_slight ? "only " : "about ", FormatMs(Gain(cause)), FormatMs(plan_.totals.latency_ms));
    }
    if (!is_slight && (plan_.format == "mlprogram" || plan_.format == "onnx")) {
      story_.next.text += " `seamline fix` looks for rewrites that help.";
    }
  }

  void TellChoice(const Cause& cause) {
    story_.wrong = {
        fmt::format("No fault of the model: the {} supports {}, but the runtime prefers the {}.",
                    DeviceLabel(plan_.accelerator), Subject(cause.ops),
                    DeviceLabel(plan_.ops[cause.ops.front()].device.value_or(Device::kCpu))),
        {OpsOfCause(cause)}};
    TellIdle();
  }

  // With nothing to mend, the most that can be said is the first tip.
  void TellIdle() {
    const PlanFinding* tip = First(FindingKind::kAdvice);
    is_idle_ = tip == nullptr || tip->about.fix.empty();
    story_.next.text = "Nothing needs changing.";
    if (is_idle_) return;
    story_.next = {fmt::format("To go faster: {}; {}.", tip->about.message, tip->about.fix),
                   {tip->ops}};
  }

  // The rule's own fix, or else that of a tip about the same op.
  std::string Remedy(const Refusal& refusal, llvm::ArrayRef<int32_t> ops) const {
    if (!refusal.fix.empty()) return Sentence(refusal.fix);
    for (const PlanFinding& tip : plan_.findings) {
      if (tip.kind == FindingKind::kAdvice && !tip.about.fix.empty() && !ops.empty() &&
          llvm::is_contained(tip.ops, ops.front())) {
        return Sentence(tip.about.fix);
      }
    }
    return fmt::format("Write it with ops that `seamline targets {}` lists for the {}.",
                       plan_.target, DeviceLabel(plan_.accelerator));
  }

  // Empty unless other compute units are clearly faster than the plan's own.
  std::string FasterUnits() const {
    const std::vector<UnitsLatency>& choices = plan_.totals.alternatives;
    const auto own = std::ranges::find(choices, plan_.units, &UnitsLatency::units);
    if (own == choices.end() || own == choices.begin() || own->may_be_fastest) return "";
    return fmt::format("Compute units `{}` are faster: {} against {}.", choices[0].units,
                       FormatMs(choices[0].ms), FormatMs(own->ms));
  }

  const Plan& plan_;
  Story& story_;
  bool is_idle_ = false;
};

}  // namespace

std::string Sentence(std::string_view text) {
  std::string out(text);
  if (out.empty()) return out;
  if (llvm::all_of(text.substr(0, text.find_first_of(" ,:")), llvm::isAlpha)) {
    out[0] = llvm::toUpper(out[0]);
  }
  return out.ends_with('.') ? out : out + '.';
}

void StoryItem::AddRefusal(const Refusal& refusal) {
  text = RefusalText(refusal);
  fields.emplace_back("Fix", refusal.fix);
  details.emplace_back("Recipe", refusal.recipe);
  if (refusal.source.empty()) return;
  details.emplace_back("Evidence", fmt::format("{}; {} (rule {})", EvidenceName(refusal.evidence),
                                               refusal.source, refusal.rule));
}

void StoryItem::AddPlace(const Plan& of) {
  if (link.ops.empty()) return;
  fields.emplace_back("Source", of.ops[link.ops.front()].source_location.str());
  details.emplace_back("Module", SourceText(of, link.ops));
}

Story PlanStory(const Plan& plan) {
  Story story = {.title = plan.model, .target = TargetText(plan), .notes = plan.notes};
  if (!plan.caveat.empty()) story.warnings.push_back(Sentence(plan.caveat));
  const auto is_by_cost = [](const PlanOp& op) { return op.why == Why::kCheaperElsewhere; };
  if (!plan.estimate_is_latency && llvm::any_of(plan.ops, is_by_cost)) {
    story.notes.push_back(
        fmt::format("A time that a reason gives for each device is {}.", plan.estimate_label));
  }
  PlanVerdict(plan, story).Tell();
  story.sections = {
      {"Blockers", FindingItems(plan, FindingKind::kBlocker)},
      {fmt::format("Why ops are off the {}", DeviceLabel(plan.accelerator)), CauseItems(plan)},
      {"Hazards", FindingItems(plan, FindingKind::kHazard)},
      {"Advice", FindingItems(plan, FindingKind::kAdvice)},
      {.heading = "What else may happen", .items = RivalItems(plan), .folded = true}};
  return story;
}

}  // namespace seamline
