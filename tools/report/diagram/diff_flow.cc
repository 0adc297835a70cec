// The words of a diff's overview. A row is a stretch of ops with one predicted and one actual
// device:
//
//   predicted       actual
//   [ANE  41 ops] = [ANE  41 ops]
//   [ANE   3 ops] ≠ [CPU   3 ops]   support rule: ...
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/commands/diff.h"
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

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

Outline OutlineStretches(const Diff& diff, const std::vector<Stretch>& stretches, size_t max_rows) {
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
  return MakeOutline(items, max_rows);
}

Lane LaneOf(const Plan& plan, std::optional<Device> device, llvm::ArrayRef<int32_t> ops) {
  const auto is_refused = [&](int32_t op) { return plan.ops[op].why == Why::kUnsupported; };
  return {device, device ? BadgeOf(plan, llvm::any_of(ops, is_refused)) : Badge::kNone};
}

class DiffRows {
 public:
  explicit DiffRows(const Diff& diff) : diff_(diff), stretches_(Stretches(diff)) {}

  Flow Make(size_t max_cards) const {
    const Outline outline = OutlineStretches(diff_, stretches_, max_cards);
    Flow flow = {.notes = OutlineNotes(outline, "row")};
    flow.notes.insert(flow.notes.begin(),
                      diff_.totals_only()
                          ? "The record has totals only, so it cannot say which ops ran where."
                          : "≠ marks ops that ran elsewhere than predicted, and ≈ a tie that went "
                            "the other way.");
    flow.AddRows(
        outline, [&](const auto& copies) { return Card(copies); },
        [&](const auto& members) { return Gap(members); });
    return flow;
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

  FlowRow Card(const std::vector<int32_t>& copies) const {
    const Stretch& stretch = stretches_[copies[0]];
    const Plan& plan = diff_.predicted;
    FlowRow row = {
        .heading = fmt::format("{}: {}", Plural(std::ssize(stretch.ops), "op"),
                               OpTypesText(plan, stretch.ops, copies.size() > 1 ? 1 : 2)),
        .lanes = {LaneOf(plan, stretch.predicted, stretch.ops),
                  LaneOf(diff_.actual, stretch.actual, stretch.ops)},
        .match = stretch.actual ? FlowRow::Match::kSame : FlowRow::Match::kUnknown,
        .ops = OpsOfRows(copies)};
    row.figure = Cost(row.ops, copies.size() > 1);
    if (stretch.differs()) {
      const int32_t speaker = Speaker(diff_, stretch);
      const DiffOp& op = diff_.ops[speaker];
      const bool is_tie = op.cause == Mismatch::kTie;
      row.match = is_tie ? FlowRow::Match::kTie : FlowRow::Match::kDiffers;
      row.Say(MismatchText(op), {10, is_tie ? kInk : kAlarm}, 3);
      if (!op.message.empty()) row.Say("the record says: " + op.message, kSmall, 2);
      const std::string source = SourceText(plan, {speaker});
      row.Say(fmt::format("at {}{}", OpNamesText(plan, {speaker}, 1),
                          source.empty() ? "" : ", in " + source),
              kSmall);
    } else if (const int32_t cause = FirstCause(plan, stretch.ops); cause != kNoIndex) {
      row.Say(RefusalText(plan.causes[cause].refusal), kSmall, 2);
    }
    AddSwitch(row, plan, 0, copies);
    AddSwitch(row, diff_.actual, 1, copies);
    return row;
  }

  void AddSwitch(FlowRow& row, const Plan& plan, size_t lane,
                 const std::vector<int32_t>& copies) const {
    llvm::DenseMap<int32_t, const Switch*> at;
    for (const Switch& change : plan.switches) at[change.at] = &change;
    const Switch* first = at.lookup(stretches_[copies[0]].ops[0]);
    if (first == nullptr) return;
    FlowSwitch arrow = {.lane = lane,
                        .title = SwitchName(*first),
                        .size = SwitchSizeText(plan, *first),
                        .bytes = first->bytes};
    for (const int32_t copy : copies) {
      const Switch* round = at.lookup(stretches_[copy].ops[0]);
      if (round != nullptr) llvm::append_range(arrow.ops, SwitchOps(plan, *round));
    }
    row.switches.push_back(std::move(arrow));
  }

  FlowRow Gap(const std::vector<int32_t>& members) const {
    FlowRow row = {.kind = FlowRow::Kind::kGap, .ops = OpsOfRows(members)};
    const int64_t wrong =
        llvm::count_if(row.ops, [&](int32_t op) { return diff_.ops[op].cause != Mismatch::kNone; });
    row.heading =
        fmt::format("{} left out, of which {} differ{}", Plural(std::ssize(row.ops), "op"),
                    wrong == 0 ? "none" : FormatCount(wrong), wrong > 1 ? "" : "s");
    row.figure = Cost(row.ops);
    if (wrong > 0) row.match = FlowRow::Match::kDiffers;
    return row;
  }

  const Diff& diff_;
  std::vector<Stretch> stretches_;
};

}  // namespace

Flow DiffFlow(const Diff& diff, size_t max_cards) { return DiffRows(diff).Make(max_cards); }

const char* MatchSign(FlowRow::Match match) {
  static constexpr std::array kSigns = {"=", "?", "≈", "≠"};
  return kSigns[static_cast<size_t>(match)];
}

}  // namespace seamline::diagram
