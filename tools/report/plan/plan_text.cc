#include "tools/report/plan/plan_text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/plan/unknown_sizes.h"
#include "tools/report/plan/plan_tables.h"
#include "tools/report/text/delegate_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// What keeps the summary to one screen.
struct Limits {
  int strip_lines = 3;
  size_t causes = 5;
  size_t findings = 2;  // of each kind
  size_t notes = 3;
  size_t rivals = 2;
};
constexpr size_t kEvery = std::numeric_limits<size_t>::max();
constexpr Limits kNoLimits = {1000, kEvery, kEvery, kEvery, kEvery};
// The first of these that fits is used.
constexpr std::array<Limits, 6> kTighterLimits = {{{3, 5, 2, 3, 2},
                                                   {3, 5, 1, 2, 2},
                                                   {2, 4, 1, 2, 1},
                                                   {2, 3, 1, 1, 1},
                                                   {2, 2, 1, 1, 1},
                                                   {1, 1, 1, 1, 1}}};
constexpr int kScreenLines = 38;

// An eighth of a character at a time. Any share above zero shows.
std::string Bar(double share) {
  static constexpr std::array kParts = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr int kEighths = 24 * 8;
  if (!(share > 0)) return "";
  const int eighths = std::max(1, static_cast<int>(std::lround(std::min(share, 1.0) * kEighths)));
  std::string bar;
  for (int i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kParts[eighths % 8];
}

class Summary {
 public:
  Summary(const Plan& plan, const Style& style, Limits limits)
      : plan_(plan), style_(style), limits_(limits) {}

  std::string Text() && {
    Title();
    Rivals();
    Findings(FindingKind::kBlocker, "Blocker", "blocker", Tone::kBad);
    if (!plan_.segments.empty()) {
      Devices();
      out_ += '\n';
      if (plan_.delegates) Line(Label("Split"), SplitText(plan_) + ", as the file says");
      out_ += SegmentStrip(plan_, style_, limits_.strip_lines, Label("Segments"));
      Times();
    }
    Causes();
    const size_t before = out_.size();
    Doubts();
    Findings(FindingKind::kHazard, "Hazard", "hazard", Tone::kWarning);
    Findings(FindingKind::kAdvice, "Advice", "tip", Tone::kBold);
    Notes();
    if (out_.size() > before) out_.insert(before, "\n");
    return std::move(out_);
  }

  std::string ByModule(size_t max_rows) && {
    Title();
    return out_ + '\n' + ModuleTableText(plan_, style_, max_rows);
  }

 private:
  std::string Label(std::string_view text, Tone tone = Tone::kBold) const {
    return style_.Paint(tone, text) + std::string(10 - text.size(), ' ');
  }
  void Line(std::string_view lead, std::string_view text, Tone tone = Tone::kPlain) {
    out_ += Wrap(style_.Paint(tone, Printable(text)), style_.width, lead);
  }
  void More(std::string_view lead, size_t count, std::string_view noun,
            std::string_view rest = {}) {
    Line(lead,
         fmt::format("… {}{}; --ops lists them all",
                     Plural(static_cast<int64_t>(count), fmt::format("more {}", noun)), rest),
         Tone::kDim);
  }

  void Title() {
    out_ += Wrap(fmt::format("{} on {}", style_.Paint(Tone::kBold, Printable(plan_.model)),
                             Printable(TargetText(plan_))),
                 style_.width);
    if (!plan_.caveat.empty()) Line("", plan_.caveat, Tone::kWarning);
    Line("", Headline(plan_));
  }

  void Rivals() {
    for (const Rival& rival : llvm::ArrayRef(plan_.rivals).take_front(limits_.rivals)) {
      std::string text = fmt::format("{}: {}", RivalText(plan_, rival), RivalReason(rival));
      const bool said = &rival != &plan_.rivals.front() && (&rival - 1)->settle == rival.settle;
      if (!rival.settle.empty() && !said) text += "; to settle it: " + rival.settle;
      Line(Label("Or", Tone::kWarning), text);
    }
  }

  void Devices() {
    int64_t ops = 0;
    for (const DeviceTotal& total : plan_.totals.devices) ops += total.ops;
    const bool compare = CostsCompare(plan_);
    Table table({{""},
                 {"cost", Align::kRight},
                 {""},
                 {"ops", Align::kRight},
                 {"", Align::kRight},
                 {"segments", Align::kRight},
                 {"time", Align::kRight}});
    for (const DeviceTotal& total : plan_.totals.devices) {
      if (total.ops == 0 && total.device != plan_.accelerator) continue;
      const double share =
          static_cast<double>(total.ops) / static_cast<double>(std::max<int64_t>(ops, 1));
      table.Add({total.device,
                 FormatShare(DeviceCost(plan_, total)),
                 {compare ? Bar(total.cost) : "", total.device},
                 FormatCount(total.ops),
                 {FormatShare(share), Tone::kDim},
                 FormatCount(total.segments),
                 total.latency_ms > 0 && compare ? FormatMs(total.latency_ms) : ""});
    }
    out_ += '\n' + table.Text(style_, 2);
  }

  void Times() {
    const Totals& totals = plan_.totals;
    if (!plan_.switches.empty()) {
      const bool all_known = llvm::all_of(plan_.switches, [](const Switch& s) { return s.bytes; });
      std::string moved = (all_known ? "" : "at least ") + FormatBytes(totals.crossing_bytes);
      if (!all_known && totals.crossing_bytes == 0) moved = "tensors of unknown size";
      double ms = 0;
      for (const Switch& change : plan_.switches) ms += change.latency_ms;
      Line(Label("Switches"),
           fmt::format("{}, moving {}{}", FormatCount(std::ssize(plan_.switches)), moved,
                       ms > 0 ? " in " + FormatMs(ms) : ""));
    }
    if (totals.ms && MostSizesAreUnknown(plan_)) {
      Line(Label("Latency"), "unknown, as most sizes are");
      return;
    }
    if (totals.ms) Line(Label("Latency"), Latency());
    if (const std::string units = FastestUnitsText(totals.alternatives); !units.empty())
      Line(Label("Fastest"), units);
    if (const std::string tokens = TokensText(plan_); !tokens.empty())
      Line(Label("Tokens"), tokens);
    std::vector<std::string> figures;
    for (const Figure& figure : totals.figures) {
      if (figure.value == 0) continue;
      figures.push_back(fmt::format("{} {}", figure.label.str(), FormatFigure(figure)));
    }
    if (!figures.empty()) Line(Label("Figures"), Join(figures, "; "));
  }

  std::string Latency() const {
    const double ms = plan_.totals.latency_ms.value_or(0);
    std::string text = LatencyText(plan_);
    if (const std::string basis = LatencyBasis(plan_); !basis.empty())
      text += fmt::format(" ({})", basis);
    const double runtime = plan_.totals.runtime_latency_ms.value_or(0);
    if (runtime <= 0) return text;
    if (FormatMs(runtime) == FormatMs(ms)) return text + ", as with the runtime's own choice";
    return fmt::format("{}, {} {} than the {} of the runtime's own choice", text,
                       FormatShare(std::abs(ms - runtime) / runtime),
                       ms < runtime ? "less" : "more", FormatMs(runtime));
  }

  void Causes() {
    if (plan_.causes.empty()) return;
    out_ += fmt::format("\n{}\n",
                        style_.Paint(Tone::kBold, fmt::format("Why ops are off the {}",
                                                              DeviceLabel(plan_.accelerator))));
    const size_t shown = std::min(limits_.causes, plan_.causes.size());
    for (size_t i = 0; i < shown; ++i) OneCause(plan_.causes[i], i + 1);
    if (shown == plan_.causes.size()) return;
    double cost = 0;
    for (const Cause& cause : llvm::drop_begin(plan_.causes, shown)) cost += cause.cost;
    More("     ", plan_.causes.size() - shown, "cause",
         cost > 0 ? fmt::format(" with {} of the cost", FormatShare(cost)) : "");
  }

  void OneCause(const Cause& cause, size_t rank) {
    constexpr std::string_view kIndent = "     ";
    const bool refused = cause.why == Why::kUnsupported;
    std::vector<std::string> facts = {
        style_.Paint(Tone::kBold, OpTypesText(plan_, cause.ops, 3)),
        style_.Paint(refused ? Tone::kWarning : Tone::kPlain, CauseKind(plan_, cause))};
    llvm::append_range(facts, CauseFigures(cause));
    out_ += Wrap(Join(facts, " · "), style_.width, fmt::format("{:>3}. ", rank));

    std::string message = RefusalText(cause.refusal);
    if (refused) message += fmt::format(" [{}]", EvidenceName(cause.refusal.evidence));
    Line(kIndent, message);
    const bool said = rank > 1 && plan_.causes[rank - 2].refusal.fix == cause.refusal.fix;
    if (!cause.refusal.fix.empty())
      Line(kIndent, "fix: " + (said ? "as above" : cause.refusal.fix));
    Line(kIndent, Where(cause.ops), Tone::kDim);
  }

  std::string Where(llvm::ArrayRef<int32_t> ops) const {
    const std::string source = OriginText(plan_, ops);
    if (source.empty()) return "at " + OpNamesText(plan_, ops, 2);
    return fmt::format("in {}, at {}", source, OpNamesText(plan_, ops.take_front(1), 1));
  }

  // What the prediction is not sure of.
  void Doubts() {
    const auto count = [&](auto predicate) { return llvm::count_if(plan_.ops, predicate); };
    std::vector<std::string> doubts;
    const auto add = [&](int64_t ops, std::string_view what) {
      if (ops > 0) doubts.push_back(fmt::format("{} {}", Plural(ops, "op"), what));
    };
    add(plan_.totals.unknown_ops, "that no rule knows");
    if (!HasOpaqueDelegates(plan_))
      add(plan_.totals.uncosted_ops, "without a cost, left out of the shares");
    add(count([](const PlanOp& op) { return op.undecided; }),
        "with a limit unchecked, as a size is unknown");
    add(count([](const PlanOp& op) { return op.confidence == Confidence::kLikely; }),
        "whose device is only likely");
    add(count([](const PlanOp& op) { return op.confidence == Confidence::kUnsure; }),
        "whose device is unsure");
    add(count([](const PlanOp& op) { return op.margin == Margin::kTie; }), "tied between devices");
    if (!doubts.empty()) Line(Label("Doubts", Tone::kWarning), Join(doubts, "; "));
  }

  void Findings(FindingKind kind, std::string_view label, std::string_view noun, Tone tone) {
    size_t count = 0;
    for (const PlanFinding& finding : plan_.findings) {
      if (finding.kind != kind || ++count > limits_.findings) continue;
      std::string text = RefusalText(finding.about);
      if (kind == FindingKind::kHazard) text += fmt::format(" [{}]", HazardGrounds(finding.about));
      if (!finding.ops.empty()) text += fmt::format(" (at {})", OpNamesText(plan_, finding.ops, 1));
      if (!finding.about.fix.empty()) text += "; " + finding.about.fix;
      Line(Label(label, tone), text);
    }
    if (count > limits_.findings) More(Label(""), count - limits_.findings, noun);
  }

  void Notes() {
    for (const std::string& note : llvm::ArrayRef(plan_.notes).take_front(limits_.notes)) {
      Line(Label("Note", Tone::kDim), note, Tone::kDim);
    }
    if (plan_.notes.size() > limits_.notes) {
      More(Label(""), plan_.notes.size() - limits_.notes, "note");
    }
  }

  const Plan& plan_;
  const Style& style_;
  Limits limits_;
  std::string out_;
};

}  // namespace

std::string PlanTextByModule(const Plan& plan, const Style& style, bool all_modules) {
  return Summary(plan, style, {}).ByModule(all_modules ? kEvery : 30);
}

std::string PlanText(const Plan& plan, const Style& style, bool all_ops) {
  if (all_ops) return OpTableText(plan, style) + '\n' + Summary(plan, style, kNoLimits).Text();
  std::string text;
  for (const Limits& limits : kTighterLimits) {
    text = Summary(plan, style, limits).Text();
    if (llvm::count(text, '\n') <= kScreenLines) break;
  }
  return text;
}

}  // namespace seamline
