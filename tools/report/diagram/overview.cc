// The picture of a plan's segments, alone or beside another.
#include <string>
#include <string_view>

#include "ir/support/fmt.h"
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostCards = 13;
// Arrows run down through the middle of the device's pill, which leaves the rest for their labels.
constexpr int kLaneWidth = 70;
constexpr int kBadgeWidth = 26;
constexpr int kTextWidth = kCardWidth - kLaneWidth - kBadgeWidth - 18;

std::string Card(std::string_view frame, std::string_view lane, std::string_view badge,
                 const Lines& text, int padding) {
  return fmt::format(R"(<table {} cellborder="0" cellspacing="0" cellpadding="0"><tr>)"
                     R"(<td port="lane" width="{}">{}</td><td width="{}">{}</td>)"
                     R"(<td cellpadding="{}" width="{}">{}</td></tr></table>)",
                     frame, kLaneWidth, lane, kBadgeWidth, badge, padding, kTextWidth + 14,
                     text.Markup(true));
}

std::string CardLabel(const FlowRow& row) {
  Lines text(kTextWidth);
  const Font font = {10, row.kind == FlowRow::Kind::kGap ? kGrey : kInk, true};
  if (row.kind != FlowRow::Kind::kEnds) text.AddPair(row.heading, font, row.figure, font);
  for (const FlowLine& line : row.lines) text.Add(line.text, line.font, line.max_lines);
  if (row.kind == FlowRow::Kind::kEnds) {
    return Card(R"(border="0")", Span(row.heading, {9, kGrey, true}), "", text, 2);
  }
  if (row.kind == FlowRow::Kind::kGap) {
    return Card(fmt::format(R"(border="1" style="dashed" color="{}" bgcolor="{}")", kRule, kPaper),
                Span("• • •", {10, kGrey}), "", text, 4);
  }
  const Device device = row.lanes[0].device.value_or(Device::kCpu);
  const Colours colours = DeviceColours(device);
  const bool refused = row.lanes[0].badge == Badge::kRefused;
  const std::string frame = fmt::format(R"({} color="{}" bgcolor="{}")",
                                        refused ? R"(border="2")" : R"(border="1" style="rounded")",
                                        refused ? kInk : colours.solid, colours.tint);
  return Card(frame, DevicePill(device), SupportBadge(row.lanes[0].badge), text, 6);
}

void LinkCards(Picture& picture, Graph::Node from, Graph::Node to, const FlowRow& entered) {
  const FlowSwitch* change = entered.switches.empty() ? nullptr : &entered.switches.front();
  std::string label;
  if (change != nullptr) {
    Lines text(kTextWidth);
    text.Add(fmt::format("{}: {}", change->title, change->size), {9, kInk, true});
    text.Add(change->tensors, kSmall);
    label = Row({{"", 36}, {text.Markup(), 1}});
  }
  picture.graph().AddEdge(from, to,
                          {{"label", label},
                           {"tailport", "lane:s"},
                           {"headport", "lane:n"},
                           {"weight", "100"},
                           {"color", change != nullptr ? kInk : kRule},
                           {"penwidth", PenWidth(change != nullptr ? change->bytes : std::nullopt)},
                           {"arrowsize", "0.6"}});
}

// Returns the top node. `heading` is markup to put above the inputs, or empty.
Graph::Node DrawChain(Picture& picture, const Side& side, const std::string& heading) {
  const Flow flow = PlanFlow(side, kMostCards);
  for (const std::string& note : flow.notes) picture.Note(note);
  Graph::Node top = nullptr;
  Graph::Node last = nullptr;
  for (const FlowRow& row : flow.rows) {
    if (row.kind == FlowRow::Kind::kOpen) {
      picture.OpenRepeat(row.count);
    } else if (row.kind == FlowRow::Kind::kClose) {
      picture.Close();
    } else if (top == nullptr) {
      const std::string label =
          heading.empty() ? CardLabel(row)
                          : fmt::format(R"(<table border="0" cellspacing="0" cellpadding="0">)"
                                        "<tr><td>{}</td></tr><tr><td>{}</td></tr></table>",
                                        heading, CardLabel(row));
      top = last = picture.Add({{"label", label}});
    } else {
      const Graph::Node node = picture.Add({{"label", CardLabel(row)}});
      LinkCards(picture, last, node, row);
      last = node;
    }
  }
  return top;
}

std::string SideHeading(std::string_view word, const Plan& plan, const Plan& other) {
  Lines lines(kCardWidth);
  lines.Add(word, {14, kInk, true});
  if (plan.model != other.model) lines.Add(plan.model, {10, kGrey});
  if (TargetText(plan) != TargetText(other)) lines.Add(TargetText(plan), {10, kGrey});
  AddShares(lines.AddSpace(2), plan, kCardWidth - 8);
  return lines.AddSpace(10).Markup();
}

}  // namespace

Picture DrawOverview(const Plan& plan) {
  Picture picture;
  picture.Introduce(plan);
  AddShares(picture.title(), plan, kCardWidth);
  picture.ExplainBadges(plan);
  DrawChain(picture, {&plan}, "");
  return picture;
}

Picture DrawPair(const Side& left, const Side& right) {
  Picture picture;
  picture.Introduce(*right.plan);
  picture.ExplainBadges(*right.plan);
  const Graph::Node first =
      DrawChain(picture, left, SideHeading(left.title, *left.plan, *right.plan));
  const Graph::Node second =
      DrawChain(picture, right, SideHeading(right.title, *right.plan, *left.plan));
  // An edge within one rank points to the right, which is all that fixes the order of the sides.
  picture.graph().AddEdge(first, second, {{"style", "invis"}, {"minlen", "0"}});
  return picture;
}

}  // namespace seamline::diagram
