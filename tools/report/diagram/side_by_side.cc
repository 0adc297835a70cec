// The diagram of a diff. A row is a stretch of ops with one predicted and one actual device:
//
//   predicted       actual
//   [ANE  41 ops] = [ANE  41 ops]
//   [ANE   3 ops] ≠ [CPU   3 ops]   support rule: ...
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/commands/diff.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostRows = 14;
constexpr int kSideWidth = 108;
constexpr int kSignWidth = 30;
constexpr int kNoteWidth = 380;
constexpr int kWidth = 2 * kSideWidth + kSignWidth + kNoteWidth + 20;

struct Stretch {
  bool differs() const { return actual && actual != predicted; }

  Device predicted = Device::kCpu;
  std::optional<Device> actual;
  std::vector<int32_t> ops;
};

std::vector<Stretch> Stretches(const Diff& diff) {
  std::vector<Stretch> stretches;
  for (const int32_t op : ExecutionOrder(diff.predicted)) {
    const Device predicted = diff.predicted.ops[op].device.value_or(Device::kCpu);
    std::optional<Device> actual = diff.ops[op].actual;
    // Records are silent on single ops that cost nothing; those would only split a row in two.
    const bool continues = !stretches.empty() && stretches.back().predicted == predicted;
    if (!actual && continues && !stretches.back().differs() &&
        diff.record.coverage == Record::Coverage::kWhole) {
      actual = stretches.back().actual;
    }
    if (!continues || stretches.back().actual != actual) stretches.push_back({predicted, actual});
    stretches.back().ops.push_back(op);
  }
  return stretches;
}

// The op that best explains a stretch: one that differs for a reason of its own, if any does.
int32_t Speaker(const Diff& diff, const Stretch& stretch) {
  const auto found = llvm::find_if(
      stretch.ops, [&](int32_t op) { return diff.ops[op].cause != Mismatch::kKnockOn; });
  return found != stretch.ops.end() ? *found : stretch.ops[0];
}

Outline OutlineStretches(const Diff& diff, const std::vector<Stretch>& stretches) {
  std::vector<int32_t> group_of(diff.ops.size(), kNoIndex);
  for (int32_t group = 0; group < std::ssize(diff.groups); ++group) {
    for (const int32_t op : diff.groups[group].ops) group_of[op] = group;
    for (const int32_t op : diff.groups[group].knock_on) group_of[op] = group;
  }
  std::vector<OutlineItem> items;
  for (const Stretch& stretch : stretches) {
    const int32_t group = group_of[Speaker(diff, stretch)];
    const uint64_t actual = stretch.actual ? StableHash(DeviceName(*stretch.actual)) + 1 : 0;
    const uint64_t key =
        MixKey(MixKey(MixKey(0, StableHash(DeviceName(stretch.predicted))), actual), group);
    OutlineItem item = {key, key, group, stretch.differs() ? 1.0 : 0.0};
    for (const int32_t op : stretch.ops) {
      item.exact_key = MixKey(item.exact_key, OpKey(diff.predicted.ops[op]));
      item.weight += diff.ops[op].cost.value_or(0);
    }
    items.push_back(item);
  }
  return MakeOutline(items, kMostRows);
}

std::string RowLabel(std::string_view frame, std::string_view left, std::string_view sign,
                     std::string_view right, const Lines& note) {
  return fmt::format(R"(<table {0} cellborder="0" cellspacing="0" cellpadding="0"><tr>)"
                     R"(<td port="predicted" width="{1}">{2}</td><td width="{3}">{4}</td>)"
                     R"(<td port="actual" width="{1}">{5}</td>)"
                     R"(<td cellpadding="7" width="{6}">{7}</td></tr></table>)",
                     frame, kSideWidth, left, kSignWidth, sign, right, kNoteWidth + 18,
                     note.Markup(true));
}

std::string Side(const Plan& plan, std::optional<Device> device, llvm::ArrayRef<int32_t> ops) {
  if (!device) return Span("not recorded", kSmall);
  const bool refused =
      llvm::any_of(ops, [&](int32_t op) { return plan.ops[op].why == Why::kUnsupported; });
  return fmt::format(
      R"(<table border="0" cellspacing="0" cellpadding="0" fixedsize="true" )"
      R"(width="82" height="24"><tr><td width="58">{}</td><td width="24">{}</td></tr></table>)",
      DevicePill(*device), SupportBadge(refused));
}

class Rows {
 public:
  Rows(Picture& picture, const Diff& diff)
      : picture_(picture), diff_(diff), stretches_(Stretches(diff)) {}

  void Draw() {
    const Font heading = {12, kInk, true};
    last_ = picture_.Add({{"label", RowLabel(R"(border="0")", Span("Predicted", heading), "",
                                             Span("Actual", heading), Lines(kNoteWidth))}});
    const Outline outline = OutlineStretches(diff_, stretches_);
    picture_.ExplainOutline(outline, "row");
    for (const OutlineRow& row : outline.rows) {
      switch (row.kind) {
        case OutlineRow::Kind::kItem:
          Link(Item(row.members), &stretches_[row.members[0]]);
          break;
        case OutlineRow::Kind::kGap:
          Link(Gap(row.members), nullptr);
          break;
        case OutlineRow::Kind::kOpen:
          picture_.OpenRepeat(row.count);
          break;
        case OutlineRow::Kind::kClose:
          picture_.Close();
          break;
      }
    }
  }

 private:
  std::vector<int32_t> OpsOfRows(const std::vector<int32_t>& members) const {
    std::vector<int32_t> ops;
    for (const int32_t member : members) llvm::append_range(ops, stretches_[member].ops);
    return ops;
  }

  std::string Cost(const std::vector<int32_t>& ops, bool repeated = false) const {
    std::optional<double> cost;
    for (const int32_t op : ops) {
      if (diff_.ops[op].cost) cost = cost.value_or(0) + diff_.ops[op].cost.value_or(0);
    }
    return cost ? FormatShare(cost) + (repeated ? " of cost in all" : " of cost") : "";
  }

  // A stretch can be a small part of its segment, whose cause may lie in another part.
  static int32_t FirstCause(const Plan& plan, const std::vector<int32_t>& ops) {
    int32_t first = kNoIndex;
    for (const int32_t op : ops) {
      const int32_t cause = plan.ops[op].cause;
      if (cause != kNoIndex && (first == kNoIndex || cause < first)) first = cause;
    }
    return first;
  }

  Graph::Node Item(const std::vector<int32_t>& copies) {
    const Stretch& stretch = stretches_[copies[0]];
    const Plan& plan = diff_.predicted;
    const int32_t speaker = Speaker(diff_, stretch);
    const DiffOp& op = diff_.ops[speaker];
    const bool tie = op.cause == Mismatch::kTie;
    const bool alarm = stretch.differs() && !tie;
    std::vector<int32_t> ops = OpsOfRows(copies);

    Lines note(kNoteWidth);
    const Font font = {10, stretch.differs() ? kInk : kGrey, stretch.differs()};
    note.AddPair(fmt::format("{}: {}", Plural(std::ssize(stretch.ops), "op"),
                             OpTypesText(plan, stretch.ops, copies.size() > 1 ? 1 : 2)),
                 font, Cost(ops, copies.size() > 1), font);
    if (stretch.differs()) {
      note.Add(fmt::format("{}: {}", MismatchName(op.cause), op.detail),
               {10, alarm ? kAlarm : kInk}, 3);
      if (!op.message.empty()) note.Add("the record says: " + op.message, kSmall, 2);
      const std::string source = SourceText(plan, {speaker});
      note.Add(fmt::format("at {}{}", OpNamesText(plan, {speaker}, 1),
                           source.empty() ? "" : ", in " + source),
               kSmall);
    } else if (const int32_t cause = FirstCause(plan, stretch.ops); cause != kNoIndex) {
      note.Add(RefusalText(plan.causes[cause].refusal), kSmall, 2);
    }

    const std::string frame =
        alarm ? fmt::format(R"(border="3" color="{}" bgcolor="#fdeeec")", kAlarm)
              : fmt::format(R"(border="1" style="rounded" color="{}" bgcolor="#ffffff")",
                            stretch.differs() ? kInk : kRule);
    const std::string sign = stretch.differs()
                                 ? Span(tie ? "≈" : "≠", {18, alarm ? kAlarm : kInk, true})
                                 : Span(stretch.actual ? "=" : "?", {14, kRule});
    return picture_.Add({{"label", RowLabel(frame, Side(plan, stretch.predicted, stretch.ops), sign,
                                            Side(diff_.actual, stretch.actual, stretch.ops), note)},
                         {"id", picture_.NewPart(std::move(ops))}});
  }

  Graph::Node Gap(const std::vector<int32_t>& members) {
    std::vector<int32_t> ops = OpsOfRows(members);
    const int64_t wrong =
        llvm::count_if(ops, [&](int32_t op) { return diff_.ops[op].cause != Mismatch::kNone; });
    Lines note(kNoteWidth);
    note.AddPair(fmt::format("{} left out, of which {} differ{}", Plural(std::ssize(ops), "op"),
                             wrong == 0 ? "none" : FormatCount(wrong), wrong > 1 ? "" : "s"),
                 {10, wrong > 0 ? kAlarm : kGrey}, Cost(ops), {10, kGrey});
    const std::string dots = Span("• • •", {10, kGrey});
    const std::string frame =
        fmt::format(R"(border="1" style="dashed" color="{}" bgcolor="{}")", kRule, kPaper);
    return picture_.Add({{"label", RowLabel(frame, dots, "", dots, note)},
                         {"id", picture_.NewPart(std::move(ops))}});
  }

  // An arrow where that side switches device, and a thin line where it carries on.
  void Link(Graph::Node node, const Stretch* stretch) {
    for (const bool actual : {false, true}) {
      const Plan& plan = actual ? diff_.actual : diff_.predicted;
      const auto change = llvm::find_if(plan.switches, [&](const Switch& s) {
        return stretch != nullptr && s.at == stretch->ops[0];
      });
      const bool switches = change != plan.switches.end();
      const std::string port = actual ? "actual" : "predicted";
      const std::string bytes =
          switches ? "  " + (change->bytes ? FormatBytes(*change->bytes) : "size unknown") : "";
      picture_.graph().AddEdge(last_, node,
                               {{"tailport", port + ":s"},
                                {"headport", port + ":n"},
                                {"label", switches ? Span(bytes, {9}) : ""},
                                {"weight", "100"},
                                {"color", switches ? kInk : kRule},
                                {"arrowhead", switches ? "normal" : "none"},
                                {"arrowsize", "0.6"},
                                {"penwidth", PenWidth(switches ? change->bytes : std::nullopt)}});
    }
    last_ = node;
  }

  Picture& picture_;
  const Diff& diff_;
  std::vector<Stretch> stretches_;
  Graph::Node last_ = nullptr;
};

// A bar for each side: of ops, or of cost where the record has nothing else.
void AddTotals(Lines& title, const DiffSummary& summary) {
  const bool by_ops =
      llvm::any_of(summary.totals, [](const DiffTotal& total) { return total.actual_ops; });
  for (const bool actual : {false, true}) {
    std::vector<BarPart> parts;
    std::vector<std::string> texts;
    double sum = 0;
    for (const DiffTotal& total : summary.totals) {
      const int64_t ops = actual ? total.actual_ops.value_or(0) : total.predicted_ops;
      const double cost = actual ? total.actual_cost.value_or(0) : total.predicted_cost;
      const double size = by_ops ? static_cast<double>(ops) : cost;
      if (size <= 0) continue;
      parts.push_back({total.device, size});
      texts.push_back(by_ops ? Plural(ops, "op") : FormatShare(cost) + " of cost");
      sum += size;
    }
    for (BarPart& part : parts) part.share /= sum;
    AddBarWithKey(title.AddSpace(5).Add(actual ? "Actual" : "Predicted", {9, kGrey, true}), parts,
                  texts, kWidth);
  }
}

}  // namespace

Picture DrawDiff(const Diff& diff) {
  Picture picture(kWidth);
  picture.Introduce(diff.predicted);
  if (diff.summary.cpu_fallback) {
    picture.title().Add("The whole model fell back to the CPU", {11, kAlarm, true});
  }
  picture.title().Add(DiffHeadline(diff), {11, diff.summary.differs ? kAlarm : kInk, true}, 2);
  AddTotals(picture.title(), diff.summary);
  picture.ExplainBadges(diff.predicted);
  picture.Note(diff.totals_only()
                   ? "The record has totals only, so it cannot say which ops ran where."
                   : "≠ marks ops that ran elsewhere than predicted, and ≈ a tie that went the "
                     "other way.");
  Rows(picture, diff).Draw();
  return picture;
}

}  // namespace seamline::diagram
