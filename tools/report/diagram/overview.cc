// The overview of a plan's segments, alone or beside another.
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/style.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostCards = 13;
constexpr size_t kMostCausesOnCard = 3;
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

std::string TensorsText(const Plan& plan, llvm::ArrayRef<int32_t> tensors, size_t limit) {
  std::vector<int32_t> largest(tensors.begin(), tensors.end());
  llvm::stable_sort(largest, [&](int32_t a, int32_t b) {
    const auto rank = [](const Type& type) {
      return std::pair(type.kind == TypeKind::kTensor, type.bytes());
    };
    return rank(plan.tensors[a].type) > rank(plan.tensors[b].type);
  });
  std::vector<std::string> shown;
  for (const int32_t index : llvm::ArrayRef(largest).take_front(limit)) {
    const PlanTensor& tensor = plan.tensors[index];
    const std::string type = FormatType(tensor.type);
    shown.push_back(tensor.name.empty() ? type
                                        : fmt::format("{} ({})", Shorten(tensor.name, 26), type));
    if (shown.size() > 1 && TextWidth(Join(shown, ", ")) > 62) {
      shown.pop_back();
      break;
    }
  }
  const size_t more = tensors.size() - shown.size();
  return Join(shown, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

// "repeats a block of 38 ops × 24", if one makes up much of the segment.
std::string BlockText(const Plan& plan, const Segment& segment) {
  std::vector<uint64_t> keys;
  keys.reserve(segment.ops.size());
  for (const int32_t op : segment.ops) keys.push_back(OpKey(plan.ops[op]));
  Repeat best;
  for (const Repeat& repeat : FindRepeats(keys)) {
    if (repeat.period * repeat.count > best.period * best.count) best = repeat;
  }
  if (best.period < 4 || best.count < 3 || best.period * best.count * 3 < keys.size()) return "";
  return fmt::format("repeats a block of {} ops × {}", best.period, best.count);
}

// "dense_bias (matmul + add) × 2, ..."
std::string CompositesText(const Plan& plan, const Segment& segment) {
  llvm::MapVector<llvm::StringRef, std::pair<int32_t, int>> kinds;
  for (const int32_t op : segment.ops) {
    const int32_t index = plan.ops[op].composite;
    if (index == kNoIndex || plan.composites[index].ops.front() != op) continue;
    ++kinds.insert({plan.composites[index].name, {index, 0}}).first->second.second;
  }
  std::vector<std::string> texts;
  for (const auto& [name, kind] : kinds) {
    std::vector<std::string> members;
    for (const int32_t op : plan.composites[kind.first].ops) {
      members.emplace_back(plan.ops[op].layer.type.base());
    }
    texts.push_back(fmt::format("{}{} ({})", kind.second > 1 ? fmt::format("{} ", kind.second) : "",
                                name.str(), Join(members, " + ")));
  }
  return texts.empty() ? "" : "composites: " + Join(texts, ", ");
}

// "2 pad: the mode is reflect", without saying the type of op twice.
std::string RefusedText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  const std::string subject = OpTypesText(plan, ops, 2);
  std::string sentence = WhyText(plan, plan.ops[ops[0]]);
  const std::string type = fmt::format("{}: ", plan.ops[ops[0]].layer.type.base());
  if (sentence.starts_with(type)) sentence.erase(0, type.size());
  const std::vector<std::string> words = Split(sentence, ' ');
  const bool named = llvm::is_contained(words, subject) || llvm::is_contained(words, subject + ':');
  return named ? sentence : subject + ": " + sentence;
}

// One plan's cards and arrows, from its inputs down to its outputs.
class Chain {
 public:
  Chain(Picture& picture, const Side& side, int position)
      : picture_(picture),
        plan_(*side.plan),
        side_(position),
        stages_(FindStages(plan_, kMostCards)),
        mark_(side.mark),
        marked_(plan_.ops.size()) {
    for (const int32_t op : side.marked) marked_[op] = true;
  }

  // Returns the top node. `heading` is markup to put above the inputs, or empty.
  Graph::Node Draw(const std::string& heading) {
    const Graph::Node top = Ends("in", plan_.inputs, heading);
    last_ = top;
    const Outline outline = OutlineSegments(plan_, stages_.segments, kMostCards);
    if (stages_.segments.size() < plan_.segments.size()) {
      picture_.Note("Segments with no switch between them share a card.");
    }
    picture_.ExplainOutline(outline, "segment");
    for (const OutlineRow& row : outline.rows) {
      switch (row.kind) {
        case OutlineRow::Kind::kItem:
          Link(SegmentCard(row.members), row.members[0]);
          break;
        case OutlineRow::Kind::kGap:
          Link(Gap(row.members), kNoIndex);
          break;
        case OutlineRow::Kind::kOpen:
          picture_.OpenRepeat(row.count);
          break;
        case OutlineRow::Kind::kClose:
          picture_.Close();
          break;
      }
    }
    Link(Ends("out", plan_.outputs, ""), kNoIndex);
    return top;
  }

 private:
  Graph::Node Ends(std::string_view word, llvm::ArrayRef<int32_t> tensors,
                   const std::string& heading) {
    Lines text(kTextWidth);
    text.Add(TensorsText(plan_, tensors, 3), kSmall);
    std::string label = Card(R"(border="0")", Span(word, {9, kGrey, true}), "", text, 2);
    if (!heading.empty()) {
      label = fmt::format(R"(<table border="0" cellspacing="0" cellpadding="0">)"
                          "<tr><td>{}</td></tr><tr><td>{}</td></tr></table>",
                          heading, label);
    }
    return picture_.Add({{"label", label}});
  }

  Graph::Node Gap(const std::vector<int32_t>& segments) {
    std::vector<int32_t> ops = OpsOf(stages_.segments, segments);
    Lines text(kTextWidth);
    text.AddPair(Plural(std::ssize(segments), "segment") + " left out", {10, kGrey, true},
                 CostText(plan_, ops), {10, kGrey});
    AddMark(text, ops);
    text.Add(OpsByDeviceText(plan_, ops), kSmall);
    const std::string frame =
        fmt::format(R"(border="1" style="dashed" color="{}" bgcolor="{}")", kRule, kPaper);
    return picture_.Add({{"label", Card(frame, Span("• • •", {10, kGrey}), "", text, 4)},
                         {"id", picture_.NewPart(std::move(ops), side_)}});
  }

  Graph::Node SegmentCard(const std::vector<int32_t>& copies) {
    const Segment& segment = stages_.segments[copies[0]];
    std::vector<int32_t> ops = OpsOf(stages_.segments, copies);
    const bool refused = segment.unsupported > 0;

    Lines text(kTextWidth);
    text.AddPair(Heading(copies), kBold, CostText(plan_, ops, copies.size() > 1), kBold);
    AddMark(text, ops);
    AddCauses(text, segment);
    if (const std::string doubtful = DoubtfulOpsText(plan_, ops); !doubtful.empty()) {
      text.Add("? " + doubtful + (ops.size() > 1 ? " among these" : ""), {9, kInk, true});
    }
    if (std::ssize(segment.ops) > segment.unsupported ||
        Causes(segment).size() > kMostCausesOnCard) {
      text.Add(OpTypesText(plan_, segment.ops, 4), kSmall, 2);
    }
    text.Add(BlockText(plan_, segment), {9});
    text.Add(CompositesText(plan_, segment), kSmall, 2);
    const std::string source = segment.device != plan_.accelerator ? Source(ops, refused) : "";
    if (!source.empty()) text.Add("in " + source, kSmall);

    const Colours colours = DeviceColours(segment.device);
    const std::string frame =
        fmt::format(R"({} color="{}" bgcolor="{}")",
                    refused ? R"(border="2")" : R"(border="1" style="rounded")",
                    refused ? kInk : colours.solid, colours.tint);
    return picture_.Add(
        {{"label", Card(frame, DevicePill(segment.device), SupportBadge(refused), text, 6)},
         {"id", picture_.NewPart(std::move(ops), side_)}});
  }

  void AddMark(Lines& text, std::vector<int32_t> ops) const {
    llvm::erase_if(ops, [&](int32_t op) { return !marked_[op]; });
    if (!ops.empty()) text.Add(fmt::format("▶ {}: {}", mark_, OpTypesText(plan_, ops, 2)), kBold);
  }

  std::string Heading(const std::vector<int32_t>& copies) const {
    const auto size = [&](int32_t segment) { return std::ssize(stages_.segments[segment].ops); };
    const auto [fewest, most] = std::ranges::minmax(copies, {}, size);
    std::string text = Plural(size(most), "op");
    if (size(fewest) < size(most)) text.insert(0, FormatCount(size(fewest)) + " to ");
    const Segment& segment = stages_.segments[copies[0]];
    if (const std::string place = PlaceText(plan_, segment); !place.empty()) text += " in " + place;
    // The backend is news only where a device has two in a row.
    for (const int32_t other : {copies[0] - 1, copies[0] + 1}) {
      if (!segment.backend.empty() && other >= 0 && other < std::ssize(stages_.segments) &&
          stages_.segments[other].device == segment.device &&
          stages_.segments[other].backend != segment.backend) {
        return fmt::format("{} ({})", text, segment.backend.str());
      }
    }
    return text;
  }

  std::string Source(std::vector<int32_t> ops, bool refused_only) const {
    if (refused_only) {
      llvm::erase_if(ops, [&](int32_t op) { return plan_.ops[op].why != Why::kUnsupported; });
    }
    return SourceText(plan_, ops);
  }

  // The segment's refused ops, by the rank of their cause.
  std::map<int32_t, std::vector<int32_t>> Causes(const Segment& segment) const {
    std::map<int32_t, std::vector<int32_t>> causes;
    // An op in several parts is listed wherever one runs, but is refused only off the accelerator.
    if (segment.device == plan_.accelerator) return causes;
    for (const int32_t index : segment.ops) {
      const PlanOp& op = plan_.ops[index];
      if (op.why == Why::kUnsupported && op.cause != kNoIndex) causes[op.cause].push_back(index);
    }
    return causes;
  }

  void AddCauses(Lines& text, const Segment& segment) const {
    const auto causes = Causes(segment);
    size_t shown = 0;
    for (const auto& [cause, ops] : causes) {
      if (shown++ == kMostCausesOnCard) {
        text.Add(
            fmt::format("and {}", Plural(static_cast<int64_t>(causes.size() - kMostCausesOnCard),
                                         "more cause")),
            {9, kAlarm});
        break;
      }
      text.Add(RefusedText(plan_, ops), {10, kAlarm}, 3);
    }
    if (!causes.empty() || segment.cause == kNoIndex) return;
    const Cause& cause = plan_.causes[segment.cause];
    text.Add(cause.why == Why::kUnsupported
                 ? fmt::format("stranded by {}: {}", OpTypesText(plan_, cause.ops, 1),
                               RefusalText(cause.refusal))
                 : EstimatesText(plan_, segment.ops).value_or(RefusalText(cause.refusal)),
             kPlain, 2);
  }

  std::string SwitchCause(const Switch& change, int32_t entered) const {
    const std::string_view accelerator = DeviceLabel(plan_.accelerator);
    const bool returns = change.to == plan_.accelerator;
    std::string text = fmt::format("{} → {}", DeviceLabel(change.from), DeviceLabel(change.to));
    if (change.cause == kNoIndex) return text;
    const Cause& cause = plan_.causes[change.cause];
    if (cause.why != Why::kUnsupported) {
      return fmt::format("{}, as the {} is cheaper here", text,
                         returns ? accelerator : DeviceLabel(change.to));
    }
    // Of the cause's ops, the one that is next to this switch says most.
    const auto causes = Causes(stages_.segments[returns ? entered - 1 : entered]);
    const auto near = causes.find(change.cause);
    const PlanOp& op = plan_.ops[near != causes.end() ? near->second[0] : cause.ops[0]];
    return fmt::format("{} {} {}", text, returns ? "after" : "for", op.layer.type.base());
  }

  void Link(Graph::Node node, int32_t segment) {
    const Switch* change = segment != kNoIndex ? stages_.switches[segment] : nullptr;
    std::string label;
    if (change != nullptr) {
      Lines text(kTextWidth);
      std::string bytes = change->bytes ? FormatBytes(*change->bytes) : "size unknown";
      // A plan that is made from a record alone has no tensors at all.
      if (change->tensors.empty())
        bytes = plan_.tensors.empty() ? "size unknown" : "no new tensor crosses";
      text.Add(fmt::format("{}: {}", SwitchCause(*change, segment), bytes), {9, kInk, true});
      text.Add(TensorsText(plan_, change->tensors, 2), kSmall);
      label = Row({{"", 36}, {text.Markup(), 1}});
    }
    const std::string pen = PenWidth(change != nullptr ? change->bytes : std::nullopt);
    picture_.graph().AddEdge(last_, node,
                             {{"label", label},
                              {"tailport", "lane:s"},
                              {"headport", "lane:n"},
                              {"weight", "100"},
                              {"color", change != nullptr ? kInk : kRule},
                              {"penwidth", pen},
                              {"arrowsize", "0.6"}});
    last_ = node;
  }

  Picture& picture_;
  const Plan& plan_;
  int side_;
  Stages stages_;
  std::string mark_;
  std::vector<bool> marked_;  // by op
  Graph::Node last_ = nullptr;
};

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
  Chain(picture, {&plan}, 0).Draw("");
  return picture;
}

Picture DrawPair(const Side& left, const Side& right) {
  Picture picture;
  picture.Introduce(*right.plan);
  picture.ExplainBadges(*right.plan);
  const Graph::Node first =
      Chain(picture, left, 0).Draw(SideHeading(left.title, *left.plan, *right.plan));
  const Graph::Node second =
      Chain(picture, right, 1).Draw(SideHeading(right.title, *right.plan, *left.plan));
  // An edge within one rank points to the right, which is all that fixes the order of the sides.
  picture.graph().AddEdge(first, second, {{"style", "invis"}, {"minlen", "0"}});
  return picture;
}

}  // namespace seamline::diagram
