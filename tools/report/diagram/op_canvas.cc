#include "tools/report/diagram/op_canvas.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr int kNodeWidth = 190;
// An edge takes a slot in every rank that it passes, and the time of a layout grows steeply with
// the slots. The longest edges go first when there are more than this.
constexpr int kMostSlots = 600;
constexpr size_t kMostEnds = 8;

std::optional<int64_t> Bytes(const Plan& plan, llvm::ArrayRef<int32_t> tensors) {
  int64_t sum = 0;
  for (const int32_t tensor : tensors) {
    sum = AddDims(sum, plan.tensors[tensor].type.bytes().value_or(kUnknownDim));
  }
  return sum < 0 ? std::nullopt : std::optional(sum);
}

// Narrow, so that an edge into the middle of the frame passes it by.
std::string SegmentLabel(const Plan& plan, const Segment& segment) {
  Lines lines(kNodeWidth);
  lines.AddMarkup(Row({{DevicePill(segment.device), 58},
                       {SupportBadge(BadgeOf(plan, segment.unsupported > 0)), 24}}));
  if (plan.merged) lines.Add(fmt::format("region {}", plan.ops[segment.ops[0]].region), kSmall);
  return lines.Add(PlaceText(plan, segment), kSmall).Markup();
}

}  // namespace

OpCanvas::OpCanvas(Picture& picture, const Side& side)
    : picture_(picture), side_(side), plan_(*side.plan), node_of_(plan_.ops.size(), kNoIndex) {}

void OpCanvas::Enter(int32_t segment, int32_t composite) {
  if (composite_ != kNoIndex && (composite != composite_ || segment != segment_)) {
    picture_.Close();
    composite_ = kNoIndex;
  }
  if (segment != segment_ && segment_ != kNoIndex) picture_.Close();
  if (segment != segment_ && segment != kNoIndex) {
    const Segment& entered = plan_.segments[segment];
    const Colours colours = DeviceColours(entered.device);
    const bool refused = BadgeOf(plan_, entered.unsupported > 0) == Badge::kRefused;
    picture_.Open({{"label", SegmentLabel(plan_, entered)},
                   {"style", refused ? "filled" : "filled,rounded"},
                   {"fillcolor", colours.tint},
                   {"color", refused ? kInk : colours.solid},
                   {"penwidth", refused ? "2" : "1"}});
  }
  if (composite != composite_) {
    picture_.Open(
        {{"label",
          Lines(kNodeWidth).Add(plan_.composites[composite].name, {9, kInk, true}).Markup()},
         {"style", "rounded"},
         {"color", kGrey},
         {"penwidth", "1"}});
  }
  segment_ = segment;
  composite_ = composite;
}

void OpCanvas::OpenRepeat(size_t count) {
  Enter(kNoIndex, kNoIndex);
  picture_.OpenRepeat(count);
}

void OpCanvas::CloseRepeat() {
  Enter(kNoIndex, kNoIndex);
  picture_.Close();
}

void OpCanvas::AddNode(llvm::ArrayRef<int32_t> ops, std::optional<Device> device,
                       Graph::Node handle) {
  for (const int32_t op : ops) node_of_[op] = static_cast<int32_t>(nodes_.size());
  nodes_.push_back({handle, device, ops.vec(), picture_.parts().size() - 1});
}

std::string OpCanvas::OpLabel(int32_t index) const {
  const PlanOp& op = plan_.ops[index];
  const bool refused = op.why == Why::kUnsupported && !IsExcluded(plan_);
  Lines text(kNodeWidth);
  text.Add(op.layer.type.base(), {index == focus_ ? 13 : 10, kInk, true});
  text.Add(DisplayName(op), kSmall);
  if (!op.outputs.empty()) text.Add(FormatType(plan_.tensors[op.outputs[0]].type), kSmall);
  if (const std::string_view change = side_.ChangeOf(index); !change.empty())
    text.Add(fmt::format("▶ {}", change), {9, kInk, true}, 3);
  if (refused || index == focus_) {
    text.Add(WhyText(plan_, op), {9, refused ? kAlarm : kInk}, 4);
    if (!op.source.empty()) text.Add("in " + SourceText(plan_, {index}), kSmall);
  }
  if (op.confidence != Confidence::kSure)
    text.Add(fmt::format("? {}", ConfidenceName(op.confidence)), {9, kInk, true});
  if (index == focus_ && op.device) text.Add(CostText(plan_, {index}), kSmall);
  return text.Markup(true);
}

void OpCanvas::AddOps(llvm::ArrayRef<int32_t> ops) {
  for (const int32_t index : ops) {
    const PlanOp& op = plan_.ops[index];
    const bool refused = op.why == Why::kUnsupported && !IsExcluded(plan_);
    Enter(op.segment, op.composite);
    const char* outline = op.device ? DeviceColours(*op.device).solid : kRule;
    AddNode({index}, op.device,
            picture_.Add({{"label", OpLabel(index)},
                          {"id", picture_.NewPart({index})},
                          {"shape", "box"},
                          {"style", refused ? "filled" : "filled,rounded"},
                          {"fillcolor", "#ffffff"},
                          {"color", refused ? kAlarm : (index == focus_ ? kInk : outline)},
                          {"penwidth", index == focus_ ? "3" : (refused ? "2" : "1")},
                          {"margin", "0.1,0.04"}}));
  }
}

void OpCanvas::AddFold(llvm::ArrayRef<int32_t> ops) {
  const PlanOp& first = plan_.ops[ops[0]];
  Enter(first.segment, kNoIndex);
  Lines text(kNodeWidth);
  text.Add(Plural(std::ssize(ops), "more op"), {10, kGrey, true});
  text.Add(OpTypesText(plan_, ops, 2), kSmall);
  AddNode(ops, first.device,
          picture_.Add({{"label", text.Markup(true)},
                        {"id", picture_.NewPart(ops.vec())},
                        {"shape", "box"},
                        {"style", "rounded,dashed"},
                        {"color", kGrey},
                        {"margin", "0.1,0.04"}}));
}

void OpCanvas::AddGap(llvm::ArrayRef<int32_t> ops) {
  Enter(kNoIndex, kNoIndex);
  Lines text(kNodeWidth + 60);
  text.Add(Plural(std::ssize(ops), "op") + " left out", {10, kGrey, true});
  text.Add(OpsByDeviceText(plan_, ops), kSmall).Add(CostText(plan_, ops), kSmall);
  AddNode(ops, std::nullopt,
          picture_.Add({{"label", text.Markup()},
                        {"id", picture_.NewPart(ops.vec())},
                        {"shape", "box"},
                        {"style", "filled,dashed"},
                        {"fillcolor", kPaper},
                        {"color", kRule}}));
}

void OpCanvas::AddCopy(int32_t copy, int32_t original) {
  node_of_[copy] = node_of_[original];
  picture_.AddToPart(nodes_[node_of_[copy]].part, copy);
}

std::vector<int32_t> OpCanvas::CrossingOps(const Edge& edge) const {
  std::vector<int32_t> ops;
  for (const int32_t reader : picture_.parts()[nodes_[edge.to].part].ops) {
    for (const int32_t tensor : plan_.ops[reader].inputs) {
      const int32_t writer = plan_.tensors[tensor].producer;
      if (writer == kNoIndex || node_of_[writer] != edge.from) continue;
      ops.push_back(writer);
      ops.push_back(reader);
    }
  }
  // What passes through ops that are folded away has no direct reader.
  if (ops.empty()) ops = {plan_.tensors[edge.tensors[0]].producer, nodes_[edge.to].ops[0]};
  return ops;
}

std::vector<OpCanvas::Edge> OpCanvas::Edges() const {
  std::vector<Edge> edges;
  std::vector<int32_t> seen_by(plan_.tensors.size(), kNoIndex);
  for (int32_t to = 0; to < std::ssize(nodes_); ++to) {
    llvm::MapVector<int32_t, std::vector<int32_t>> tensors_from;
    std::vector<int32_t> readers = nodes_[to].ops;
    for (size_t i = 0; i < readers.size(); ++i) {
      for (const int32_t tensor : plan_.ops[readers[i]].inputs) {
        const int32_t producer = plan_.tensors[tensor].producer;
        if (producer == kNoIndex || std::exchange(seen_by[tensor], to) == to) continue;
        const int32_t from = node_of_[producer];
        // An op that is folded away passes its inputs on.
        if (from == kNoIndex && !plan_.ops[producer].device) readers.push_back(producer);
        if (from != kNoIndex && from < to) tensors_from[from].push_back(tensor);
      }
    }
    for (auto& [from, tensors] : tensors_from) edges.push_back({from, to, std::move(tensors)});
  }
  return edges;
}

void OpCanvas::DrawEdge(const Edge& edge) {
  const Node& from = nodes_[edge.from];
  const Node& to = nodes_[edge.to];
  const bool crosses = from.device && to.device && from.device != to.device;
  const std::optional<int64_t> bytes = Bytes(plan_, edge.tensors);
  const std::string text = bytes ? FormatBytes(*bytes) : "size unknown";
  const std::string id =
      crosses ? picture_.NewPart(CrossingOps(edge),
                                 SwitchName({.from = *from.device, .to = *to.device}))
              : "";
  picture_.graph().AddEdge(from.handle, to.handle,
                           {{"id", id},
                            {"label", crosses ? Span("  " + text, {9, kInk, true}) : ""},
                            {"color", crosses ? kInk : kRule},
                            {"penwidth", crosses ? PenWidth(bytes) : "1"},
                            {"arrowsize", "0.6"}});
}

void OpCanvas::DrawEnds() {
  // Each input is drawn to the first node that reads it, and each output from its producer.
  llvm::MapVector<int32_t, int32_t> inputs;
  llvm::MapVector<int32_t, int32_t> outputs;
  for (int32_t node = 0; node < std::ssize(nodes_); ++node) {
    for (const int32_t op : nodes_[node].ops) {
      for (const int32_t tensor : plan_.ops[op].inputs) {
        if (plan_.tensors[tensor].is_input) inputs.insert({tensor, node});
      }
    }
  }
  for (const int32_t tensor : plan_.outputs) {
    const int32_t op = plan_.tensors[tensor].producer;
    if (op != kNoIndex && node_of_[op] != kNoIndex) outputs.insert({tensor, node_of_[op]});
  }
  for (const bool input : {true, false}) {
    const auto ends = (input ? inputs : outputs).takeVector();
    if (ends.size() > kMostEnds) {
      picture_.Note(fmt::format("Only {} of {} {} are drawn.", kMostEnds, ends.size(),
                                input ? "inputs" : "outputs"));
    }
    for (size_t i = 0; i < std::min(ends.size(), kMostEnds); ++i) {
      const PlanTensor& tensor = plan_.tensors[ends[i].first];
      Lines text(kNodeWidth);
      text.Add(tensor.name, {9, kGrey, true}).Add(FormatType(tensor.type), kSmall);
      const Graph::Node end = picture_.Add({{"label", text.Markup()}});
      const Graph::Node op = nodes_[ends[i].second].handle;
      picture_.graph().AddEdge(input ? end : op, input ? op : end,
                               {{"color", kRule}, {"arrowsize", "0.6"}});
    }
  }
}

std::vector<int> OpCanvas::StackSegments(const std::vector<Edge>& edges) {
  const auto segment = [&](int32_t node) {
    return nodes_[node].device ? plan_.ops[nodes_[node].ops[0]].segment : kNoIndex;
  };
  std::vector<int> rank(nodes_.size());
  int32_t lowest = 0;
  int32_t floor = kNoIndex;  // the lowest node of the segments above
  auto edge = edges.begin();
  for (int32_t node = 0; node < std::ssize(nodes_); ++node) {
    if (node > 0 && segment(node) != segment(node - 1)) floor = lowest;
    for (; edge != edges.end() && edge->to == node; ++edge) {
      rank[node] = std::max(rank[node], rank[edge->from] + 1);
    }
    if (floor != kNoIndex && rank[node] <= rank[floor]) {
      rank[node] = rank[floor] + 1;
      picture_.graph().AddEdge(nodes_[floor].handle, nodes_[node].handle,
                               {{"style", "invis"}, {"weight", "0"}});
    }
    if (rank[node] >= rank[lowest]) lowest = node;
  }
  return rank;
}

void OpCanvas::Finish() {
  Enter(kNoIndex, kNoIndex);
  std::vector<Edge> edges = Edges();
  const std::vector<int> rank = StackSegments(edges);
  const auto slots = [&](const Edge& edge) { return rank[edge.to] - rank[edge.from] - 1; };
  llvm::stable_sort(edges, [&](const Edge& a, const Edge& b) { return slots(a) < slots(b); });

  int used = 0;
  size_t drawn = 0;
  for (; drawn < std::min(edges.size(), 3 * nodes_.size()); ++drawn) {
    used += slots(edges[drawn]);
    if (used > kMostSlots) break;
    DrawEdge(edges[drawn]);
  }
  if (drawn < edges.size()) {
    picture_.Note(fmt::format(
        "{} left out; --around OP shows all that one op reads.",
        Plural(static_cast<int64_t>(edges.size() - drawn), "long edge is", "long edges are")));
  }
  DrawEnds();
  // Ranks across frames, not within each, and a bound on the search for straighter edges.
  picture_.graph().Set(picture_.graph().root(), {{"newrank", "true"}, {"nslimit", "20"}});
}

}  // namespace seamline::diagram
