#include "tools/report/commands/diff.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kGroupsShown = 5;
constexpr size_t kNamesShown = 3;

std::string CountOf(double count) { return FormatCount(static_cast<int64_t>(count)); }

std::string AgreementText(const Agreement& agreement) {
  return fmt::format("the same for {} of {} ops ({})", CountOf(agreement.agreed),
                     CountOf(agreement.total), FormatShare(agreement.share()));
}

Cell DeviceCell(std::optional<Device> device) { return device ? Cell(*device) : Cell("-"); }

std::string DevicesText(DeviceSet devices) {
  std::vector<std::string> labels;
  for (const Device device : devices) labels.emplace_back(DeviceLabel(device));
  return Join(labels, "+");
}

class DiffWriter {
 public:
  DiffWriter(const Diff& diff, const Style& style, bool all_ops)
      : diff_(diff), plan_(diff.predicted), style_(style), all_ops_(all_ops) {}

  std::string Text() && {
    if (all_ops_) OpTable();
    Title();
    Devices();
    if (!diff_.totals_only()) {
      out_ += SegmentStrip(plan_, style_, 2, Label("Predicted"));
      out_ += SegmentStrip(diff_.actual, style_, 2, Label("Actual"));
      Scores();
    }
    Calibration();
    Measurements();
    Groups();
    Leftovers();
    return std::move(out_);
  }

 private:
  std::string Label(std::string_view text, Tone tone = Tone::kBold) const {
    return style_.Paint(tone, text) + std::string(11 - text.size(), ' ');
  }
  void Line(std::string_view lead, std::string_view text, Tone tone = Tone::kPlain) {
    out_ += Wrap(style_.Paint(tone, Printable(text)), style_.width, lead);
  }

  void OpTable() {
    Table table({{"op", Align::kLeft, 36},
                 {"type"},
                 {"predicted"},
                 {"confidence"},
                 {"actual"},
                 {"cost", Align::kRight},
                 {"cause"},
                 {""}});
    for (size_t i = 0; i < diff_.ops.size(); ++i) {
      const DiffOp& op = diff_.ops[i];
      if (op.predicted == op.actual && !op.support_differs) continue;
      std::string detail =
          op.predicted != op.actual && !op.actual ? "not in the record" : op.detail;
      if (detail.empty() && op.support_differs) {
        detail = fmt::format("supported on {}, not {}",
                             DevicesText(*diff_.record.ops[op.recorded].supported),
                             DevicesText(plan_.ops[i].supported));
      }
      if (!op.message.empty()) detail += fmt::format(" (\"{}\")", op.message);
      table.Add({DisplayName(plan_.ops[i]), plan_.ops[i].layer.type.base(),
                 DeviceCell(op.predicted),
                 op.predicted ? ConfidenceName(plan_.ops[i].confidence) : "", DeviceCell(op.actual),
                 FormatShare(op.cost), op.cause == Mismatch::kNone ? "" : MismatchName(op.cause),
                 detail});
    }
    if (!table.empty()) out_ += table.Text(style_) + '\n';
  }

  void Title() {
    Line("", fmt::format("{} on {}", plan_.model, TargetText(plan_)), Tone::kBold);
    const std::string join = diff_.totals_only()
                                 ? "totals only"
                                 : fmt::format("joined by {}", diff_.method == JoinMethod::kAligned
                                                                   ? "aligning op types"
                                                                   : JoinMethodName(diff_.method));
    Line("", fmt::format("against {} ({}, {})", FileName(diff_.record.file), diff_.record.format,
                         join));
    Line("", DiffHeadline(diff_), diff_.summary.differs ? Tone::kBad : Tone::kGood);
    for (const std::string& caveat : DiffCaveats(diff_)) Line("", caveat, Tone::kWarning);
    if (diff_.summary.cpu_fallback) {
      Line(Label("Fallback", Tone::kBad),
           "The whole model ran on the CPU. That is what a failed accelerator compile looks like, "
           "or a machine without one, such as a virtual Mac; it says little about single ops.");
    }
  }

  // The confusion matrix, with each device's share of the cost beside it.
  void Devices() {
    const DiffSummary& summary = diff_.summary;
    std::vector<Column> columns = {{"predicted"}, {"ops", Align::kRight}};
    if (diff_.totals_only()) {
      columns.push_back({"actual ops", Align::kRight});
    } else {
      for (const DiffTotal& total : summary.totals) {
        columns.push_back({fmt::format("ran on {}", DeviceLabel(total.device)), Align::kRight});
      }
    }
    columns.push_back({"cost", Align::kRight});
    columns.push_back({"actual cost", Align::kRight});
    Table table(columns);
    for (const DiffTotal& total : summary.totals) {
      std::vector<Cell> row = {total.device, FormatCount(total.predicted_ops)};
      if (diff_.totals_only()) {
        row.emplace_back(total.actual_ops ? FormatCount(*total.actual_ops) : "?");
      } else {
        for (const DiffTotal& actual : summary.totals) {
          row.push_back(ConfusionCell(total.device, actual.device));
        }
      }
      row.emplace_back(FormatShare(total.predicted_cost));
      row.emplace_back(FormatShare(total.actual_cost));
      table.Add(std::move(row));
    }
    out_ += '\n' + table.Text(style_, 2) + '\n';
  }

  Cell ConfusionCell(Device predicted, Device actual) const {
    const int64_t count = diff_.summary.OpsMoved(predicted, actual);
    if (count == 0) return {"·", Tone::kDim};
    return {FormatCount(count), predicted == actual ? Tone::kPlain : Tone::kBad};
  }

  void Scores() {
    const DiffSummary& summary = diff_.summary;
    Line(Label("Switches"),
         fmt::format("{} predicted, {} actual, {} at the same op", summary.predicted_switches,
                     summary.actual_switches, summary.matched_switches));
    if (summary.support.total == 0) return;
    Line(Label("Support"), AgreementText(summary.support));
    if (summary.choice.total > 0) {
      Line(Label("Choice"), AgreementText(summary.choice) + ", where support is right");
    }
  }

  // Whether the prediction knew where it was weak.
  void Calibration() {
    if (!plan_.probability) return;
    std::vector<std::string> parts;
    for (const Confidence level : {Confidence::kSure, Confidence::kLikely, Confidence::kUnsure}) {
      int64_t ops = 0;
      int64_t right = 0;
      for (size_t i = 0; i < diff_.ops.size(); ++i) {
        const DiffOp& op = diff_.ops[i];
        if (!op.predicted || !op.actual || plan_.ops[i].confidence != level) continue;
        ++ops;
        right += op.predicted == op.actual ? 1 : 0;
      }
      if (ops == 0) continue;
      parts.push_back(fmt::format("{} of {} {} ops", FormatCount(right), FormatCount(ops),
                                  ConfidenceName(level)));
    }
    Line(Label("Confidence"), fmt::format("{} as a whole{}{}", PlanConfidence(plan_),
                                          parts.empty() ? "" : "; right on ", Join(parts, ", ")));
  }

  void Measurements() {
    const Record& record = diff_.record;
    std::vector<std::string> times;
    for (const auto& [name, timing] : record.Times()) {
      times.push_back(fmt::format("{} {}", name, FormatMs(timing.median_ms)));
      if (name == "predict" && plan_.totals.latency_ms)
        times.back() +=
            ", against a predicted " + LatencyText(diff_.totals_only() ? plan_ : diff_.actual);
    }
    if (!times.empty()) Line(Label("Measured"), Join(times, ", ") + " (medians)");
    std::vector<std::string> figures;
    for (const Figure& figure : record.figures) {
      figures.push_back(fmt::format("{} {}", figure.label.str(), FormatFigure(figure)));
      const auto ours = std::ranges::find(plan_.totals.figures, figure.key, &Figure::key);
      if (ours != plan_.totals.figures.end()) {
        figures.back() += fmt::format(" (predicted {})", FormatFigure(*ours));
      }
    }
    if (!figures.empty()) Line(Label("Recorded"), Join(figures, ", "));
  }

  void Group(const MismatchGroup& group) {
    const DiffOp& first = diff_.ops[group.ops.front()];
    const std::string lead = fmt::format("{:>8}  ", FormatShare(group.cost));
    const std::string indent(lead.size(), ' ');
    Line(lead, fmt::format("{}: {} on the {}, not the {}: {}", MismatchName(group.cause),
                           OpTypesText(plan_, group.ops, kNamesShown), DeviceLabel(*first.actual),
                           DeviceLabel(*first.predicted), first.detail));
    if (!first.message.empty()) Line(indent, fmt::format("recorded: \"{}\"", first.message));
    std::string where = "at " + OpNamesText(plan_, group.ops, kNamesShown);
    if (const std::string source = SourceText(plan_, group.ops); !source.empty()) {
      where += " in " + source;
    }
    where += fmt::format("; the prediction was {}",
                         ConfidenceName(plan_.ops[group.ops.front()].confidence));
    if (!group.knock_on.empty()) {
      where += "; knock-on: " + Plural(std::ssize(group.knock_on), "op");
    }
    Line(indent, where, Tone::kDim);
  }

  void Groups() {
    if (diff_.groups.empty()) return;
    out_ += '\n' + style_.Paint(Tone::kBold, "Mismatches, by share of cost") + '\n';
    const size_t shown =
        all_ops_ ? diff_.groups.size() : std::min(diff_.groups.size(), kGroupsShown);
    for (size_t i = 0; i < shown; ++i) Group(diff_.groups[i]);
    if (const auto rest = static_cast<int64_t>(diff_.groups.size() - shown); rest > 0) {
      Line("  ", fmt::format("… {}; --ops lists them all", Plural(rest, "more cause")), Tone::kDim);
    }
  }

  void Leftovers() {
    const size_t before = out_.size();
    std::vector<int32_t> silent;
    for (int32_t i = 0; i < std::ssize(diff_.ops) && !diff_.totals_only(); ++i) {
      if (diff_.ops[i].predicted && !diff_.ops[i].actual) silent.push_back(i);
    }
    if (!silent.empty()) {
      Line(Label("Unmatched"),
           fmt::format("{} only in the model, shown as predicted: {}",
                       Plural(std::ssize(silent), "op"), OpNamesText(plan_, silent, kNamesShown)));
    }
    std::vector<std::string> names;
    for (const int32_t position : diff_.unmatched) {
      if (names.size() == kNamesShown && !all_ops_) {
        names.emplace_back("…");
        break;
      }
      const RecordedOp& op = diff_.record.ops[position];
      names.push_back(op.output.empty() ? (op.name.empty() ? op.type : op.name) : op.output);
    }
    if (!names.empty()) {
      Line(Label("Unmatched"),
           fmt::format("{} only in the record: {}", Plural(std::ssize(diff_.unmatched), "op"),
                       Join(names, ", ")));
    }
    const std::vector<std::string> caveats = DiffCaveats(diff_);
    for (const std::string& note : diff_.notes) {
      if (!llvm::is_contained(caveats, note)) Line(Label("Note"), note);
    }
    if (out_.size() > before && !out_.substr(0, before).ends_with("\n\n"))
      out_.insert(before, "\n");
  }

  const Diff& diff_;
  const Plan& plan_;
  const Style& style_;
  bool all_ops_;
  std::string out_;
};

}  // namespace

std::string DiffHeadline(const Diff& diff) {
  const DiffSummary& summary = diff.summary;
  if (diff.totals_only()) {
    if (summary.differs) return "The numbers of ops per device are not as predicted";
    return summary.ties > 0 ? "The numbers of ops per device differ by no more than the plan's ties"
                            : "The numbers of ops per device are as predicted";
  }
  const std::string total = Plural(static_cast<int64_t>(summary.ops.total), "op");
  std::string text =
      fmt::format("{} of {} ran where predicted", CountOf(summary.ops.agreed), total);
  if (summary.cost.share())
    text += fmt::format(" ({} of the cost)", FormatShare(summary.cost.share()));
  if (summary.ties > 0) {
    text += summary.differs ? fmt::format("; {} among the rest", Plural(summary.ties, "tie"))
                            : "; only ties differ";
  }
  return text;
}

std::vector<std::string> DiffCaveats(const Diff& diff) {
  std::vector<std::string> caveats;
  for (const std::string& note : diff.notes) {
    const auto has = [&](std::string_view words) { return note.find(words) != std::string::npos; };
    if (has(", but the plan") || (diff.summary.differs && has(" is assumed"))) {
      caveats.push_back(note);
    }
  }
  return caveats;
}

std::string_view MismatchLabel(Mismatch mismatch) {
  static constexpr std::array kLabels = {"",    "wrong rule", "wrong estimate",
                                         "tie", "knock-on",   "CPU fallback"};
  return kLabels[static_cast<size_t>(mismatch)];
}

std::string MismatchText(const DiffOp& op) {
  return fmt::format("{}: {}", MismatchLabel(op.cause), op.detail);
}

std::string DiffText(const Diff& diff, const Style& style, bool all_ops) {
  return DiffWriter(diff, style, all_ops).Text();
}

}  // namespace seamline
