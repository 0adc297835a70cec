// The words of a plan's overview.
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
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/text/delegate_wording.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/style.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostCausesOnCard = 3;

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
  const std::string sentence = WithoutSubject(WhyText(plan, plan.ops[ops[0]]), plan.ops[ops[0]]);
  const std::vector<std::string> words = Split(sentence, ' ');
  const bool named = llvm::is_contained(words, subject) || llvm::is_contained(words, subject + ':');
  return named ? sentence : subject + ": " + sentence;
}

class PlanRows {
 public:
  PlanRows(const Side& side, size_t max_cards)
      : plan_(*side.plan),
        max_cards_(max_cards),
        stages_(FindStages(plan_, max_cards)),
        side_(side) {}

  Flow Make() const {
    const Outline outline = OutlineSegments(plan_, stages_.segments, max_cards_);
    Flow flow = {.rows = {Ends("in", plan_.inputs)}, .notes = OutlineNotes(outline, "segment")};
    if (stages_.segments.size() < plan_.segments.size()) {
      flow.notes.emplace_back("Segments with no switch between them share a card.");
    }
    flow.AddRows(
        outline, [&](const auto& copies) { return Card(copies); },
        [&](const auto& members) { return Gap(members); });
    flow.rows.push_back(Ends("out", plan_.outputs));
    return flow;
  }

 private:
  FlowRow Ends(const char* word, llvm::ArrayRef<int32_t> tensors) const {
    FlowRow row = {.kind = FlowRow::Kind::kEnds, .heading = word};
    row.Say(TensorsText(plan_, tensors, 3), kSmall);
    return row;
  }

  FlowRow Gap(const std::vector<int32_t>& segments) const {
    FlowRow row = {.kind = FlowRow::Kind::kGap,
                   .heading = Plural(std::ssize(segments), "segment") + " left out",
                   .ops = OpsOf(stages_.segments, segments)};
    row.figure = CostText(plan_, row.ops);
    AddMark(row);
    row.Say(OpsByDeviceText(plan_, row.ops), kSmall);
    return row;
  }

  FlowRow Card(const std::vector<int32_t>& copies) const {
    const Segment& segment = stages_.segments[copies[0]];
    const Badge badge = BadgeOf(plan_, segment.unsupported > 0);
    FlowRow row = {.heading = Heading(copies),
                   .lanes = {{segment.device, badge}},
                   .ops = OpsOf(stages_.segments, copies)};
    row.figure = CostText(plan_, row.ops, copies.size() > 1);
    AddMark(row);
    AddCauses(row, segment);
    if (const std::string doubtful = DoubtfulOpsText(plan_, row.ops); !doubtful.empty()) {
      row.Say("? " + doubtful + (row.ops.size() > 1 ? " among these" : ""), {9, kInk, true});
    }
    if (badge != Badge::kRefused || std::ssize(segment.ops) > segment.unsupported ||
        Causes(segment).size() > kMostCausesOnCard) {
      row.Say(OpTypesText(plan_, segment.ops, 4), kSmall, 2);
    }
    row.Say(BlockText(plan_, segment), {9});
    row.Say(CompositesText(plan_, segment), kSmall, 2);
    const std::string source =
        segment.device != plan_.accelerator ? Source(row.ops, badge == Badge::kRefused) : "";
    if (!source.empty()) row.Say("in " + source, kSmall);
    if (stages_.switches[copies[0]] != nullptr) row.switches.push_back(SwitchInto(copies));
    return row;
  }

  void AddMark(FlowRow& row) const {
    std::vector<int32_t> ops = row.ops;
    llvm::erase_if(ops, [&](int32_t op) { return side_.ChangeOf(op).empty(); });
    if (!ops.empty())
      row.Say(fmt::format("▶ {}: {}", side_.mark, OpTypesText(plan_, ops, 2)), kBold);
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
    return OriginText(plan_, ops);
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

  void AddCauses(FlowRow& row, const Segment& segment) const {
    if (IsExcluded(plan_)) {
      row.Say(std::string(kExcludedText), kPlain);
      return;
    }
    const auto causes = Causes(segment);
    size_t shown = 0;
    for (const auto& [cause, ops] : causes) {
      if (shown++ == kMostCausesOnCard) {
        row.Say(
            fmt::format("and {}", Plural(static_cast<int64_t>(causes.size() - kMostCausesOnCard),
                                         "more cause")),
            {9, kAlarm});
        break;
      }
      row.Say(RefusedText(plan_, ops), {10, kAlarm}, 3);
    }
    if (!causes.empty() || segment.cause == kNoIndex) return;
    const Cause& cause = plan_.causes[segment.cause];
    row.Say(cause.why == Why::kUnsupported
                ? fmt::format("stranded by {}: {}", OpTypesText(plan_, cause.ops, 1),
                              RefusalText(cause.refusal))
                : EstimatesText(plan_, segment.ops).value_or(RefusalText(cause.refusal)),
            kPlain, 2);
  }

  std::string SwitchCause(const Switch& change, int32_t entered) const {
    const std::string_view accelerator = DeviceLabel(plan_.accelerator);
    const bool returns = change.to == plan_.accelerator;
    std::string text = SwitchName(change);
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

  FlowSwitch SwitchInto(const std::vector<int32_t>& copies) const {
    const Switch& change = *stages_.switches[copies[0]];
    FlowSwitch arrow = {.title = SwitchCause(change, copies[0]),
                        .size = SwitchSizeText(plan_, change),
                        .tensors = TensorsText(plan_, change.tensors, 2),
                        .bytes = change.bytes};
    for (const int32_t copy : copies) {
      const Switch* round = stages_.switches[copy];
      if (round != nullptr) llvm::append_range(arrow.ops, SwitchOps(plan_, *round));
    }
    return arrow;
  }

  const Plan& plan_;
  size_t max_cards_;
  Stages stages_;
  const Side& side_;
};

}  // namespace

Flow PlanFlow(const Side& side, size_t max_cards) { return PlanRows(side, max_cards).Make(); }

}  // namespace seamline::diagram
