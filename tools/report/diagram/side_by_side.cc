// The picture of a diff: predicted beside actual, row by row.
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
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostRows = 14;
constexpr int kSideWidth = 108;
constexpr int kSignWidth = 30;
constexpr int kNoteWidth = 380;
constexpr int kWidth = 2 * kSideWidth + kSignWidth + kNoteWidth + 20;

std::string RowLabel(std::string_view frame, std::string_view left, std::string_view sign,
                     std::string_view right, const Lines& note) {
  return fmt::format(R"(<table {0} cellborder="0" cellspacing="0" cellpadding="0"><tr>)"
                     R"(<td port="predicted" width="{1}">{2}</td><td width="{3}">{4}</td>)"
                     R"(<td port="actual" width="{1}">{5}</td>)"
                     R"(<td cellpadding="7" width="{6}">{7}</td></tr></table>)",
                     frame, kSideWidth, left, kSignWidth, sign, right, kNoteWidth + 18,
                     note.Markup(true));
}

std::string LaneLabel(const Lane& lane) {
  if (!lane.device) return Span("not recorded", kSmall);
  return fmt::format(
      R"(<table border="0" cellspacing="0" cellpadding="0" fixedsize="true" )"
      R"(width="82" height="24"><tr><td width="58">{}</td><td width="24">{}</td></tr></table>)",
      DevicePill(*lane.device), SupportBadge(lane.badge));
}

std::string StretchLabel(const FlowRow& row) {
  const bool alarm = row.match == FlowRow::Match::kDiffers;
  const bool differs = alarm || row.match == FlowRow::Match::kTie;
  Lines note(kNoteWidth);
  if (row.kind == FlowRow::Kind::kGap) {
    note.AddPair(row.heading, {10, alarm ? kAlarm : kGrey}, row.figure, {10, kGrey});
    const std::string dots = Span("• • •", {10, kGrey});
    return RowLabel(
        fmt::format(R"(border="1" style="dashed" color="{}" bgcolor="{}")", kRule, kPaper), dots,
        "", dots, note);
  }
  const Font font = {10, differs ? kInk : kGrey, differs};
  note.AddPair(row.heading, font, row.figure, font);
  for (const FlowLine& line : row.lines) note.Add(line.text, line.font, line.max_lines);
  const std::string frame =
      alarm ? fmt::format(R"(border="3" color="{}" bgcolor="#fdeeec")", kAlarm)
            : fmt::format(R"(border="1" style="rounded" color="{}" bgcolor="#ffffff")",
                          differs ? kInk : kRule);
  const Font sign = differs ? Font{18, alarm ? kAlarm : kInk, true} : Font{14, kRule};
  return RowLabel(frame, LaneLabel(row.lanes[0]), Span(MatchSign(row.match), sign),
                  LaneLabel(row.lanes[1]), note);
}

// An arrow where that side switches device, and a thin line where it carries on.
void LinkStretches(Picture& picture, Graph::Node from, Graph::Node to, const FlowRow& entered) {
  for (const size_t lane : {0, 1}) {
    const auto change = std::ranges::find(entered.switches, lane, &FlowSwitch::lane);
    const bool switches = change != entered.switches.end();
    const std::string port = lane == 1 ? "actual" : "predicted";
    picture.graph().AddEdge(from, to,
                            {{"tailport", port + ":s"},
                             {"headport", port + ":n"},
                             {"label", switches ? Span("  " + change->size, {9}) : ""},
                             {"weight", "100"},
                             {"color", switches ? kInk : kRule},
                             {"arrowhead", switches ? "normal" : "none"},
                             {"arrowsize", "0.6"},
                             {"penwidth", PenWidth(switches ? change->bytes : std::nullopt)}});
  }
}

void DrawDiffRows(Picture& picture, const Flow& flow) {
  for (const std::string& note : flow.notes) picture.Note(note);
  const Font heading = {12, kInk, true};
  Graph::Node last =
      picture.Add({{"label", RowLabel(R"(border="0")", Span("Predicted", heading), "",
                                      Span("Actual", heading), Lines(kNoteWidth))}});
  for (const FlowRow& row : flow.rows) {
    if (row.kind == FlowRow::Kind::kOpen) {
      picture.OpenRepeat(row.count);
    } else if (row.kind == FlowRow::Kind::kClose) {
      picture.Close();
    } else {
      const Graph::Node node = picture.Add({{"label", StretchLabel(row)}});
      LinkStretches(picture, last, node, row);
      last = node;
    }
  }
}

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
  for (const std::string& caveat : DiffCaveats(diff)) picture.title().Add(caveat, {10, kAlarm}, 2);
  AddTotals(picture.title(), diff.summary);
  picture.ExplainBadges(diff.predicted);
  DrawDiffRows(picture, DiffFlow(diff, kMostRows));
  return picture;
}

}  // namespace seamline::diagram
