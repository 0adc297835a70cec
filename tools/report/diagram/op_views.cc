// The three views that draw single ops. They differ only in which ops they choose.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/diagram/op_canvas.h"
#include "tools/report/diagram/segments.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

constexpr size_t kMostBoundarySegments = 7;
constexpr size_t kMostOpsOfAKind = 3;
constexpr size_t kMostOps = 200;
constexpr size_t kMostNeighbours = 24;
constexpr int kNeighbourSteps = 2;
// A graph of this size is drawn in full, even if it repeats itself.
constexpr size_t kFewOps = 40;

Picture Start(const Plan& plan) {
  Picture picture;
  picture.Introduce(plan);
  AddShares(picture.title(), plan, kCardWidth);
  picture.ExplainBadges(plan);
  return picture;
}

// Of a segment's ops: the first that read from another device, the last that write for one, and an
// example of each refusal. Without such an op, an end of the segment stands in.
std::vector<bool> ChooseBoundaryOps(const Plan& plan, llvm::ArrayRef<int32_t> ops,
                                    const std::vector<bool>& crosses) {
  std::vector<bool> chosen(ops.size());
  size_t readers = 0;
  size_t writers = 0;
  std::set<int32_t> causes;
  for (size_t i = 0; i < ops.size(); ++i) {
    const PlanOp& op = plan.ops[ops[i]];
    const bool reads = llvm::any_of(op.inputs, [&](int32_t tensor) {
      const int32_t producer = plan.tensors[tensor].producer;
      return crosses[tensor] && producer != kNoIndex && plan.ops[producer].device != op.device;
    });
    if (reads && readers++ < kMostOpsOfAKind) chosen[i] = true;
    if (op.why == Why::kUnsupported && causes.size() < kMostOpsOfAKind &&
        causes.insert(op.cause).second) {
      chosen[i] = true;
    }
    const size_t back = ops.size() - 1 - i;
    const bool writes =
        llvm::any_of(plan.ops[ops[back]].outputs, [&](int32_t t) { return crosses[t]; });
    if (writes && writers++ < kMostOpsOfAKind) chosen[back] = true;
  }
  if (readers == 0) chosen.front() = true;
  if (writers == 0) chosen.back() = true;
  return chosen;
}

// Draws the chosen ops, and folds each run of the others.
void DrawChosen(OpCanvas& canvas, llvm::ArrayRef<int32_t> ops, const std::vector<bool>& chosen) {
  for (size_t start = 0, end = 0; start < ops.size(); start = end) {
    while (end < ops.size() && chosen[end] == chosen[start]) ++end;
    const llvm::ArrayRef<int32_t> run = ops.slice(start, end - start);
    if (chosen[start] || run.size() == 1) {
      canvas.AddOps(run);
    } else {
      canvas.AddFold(run);
    }
  }
}

void DrawBoundaryRow(OpCanvas& canvas, const Plan& plan, const std::vector<int32_t>& copies,
                     const std::vector<bool>& crosses) {
  const std::vector<int32_t>& first = plan.segments[copies[0]].ops;
  DrawChosen(canvas, first, ChooseBoundaryOps(plan, first, crosses));
  for (const int32_t copy : llvm::drop_begin(copies)) {
    // Rounds may differ in length; their ends, which later segments read, still correspond.
    const std::vector<int32_t>& ops = plan.segments[copy].ops;
    for (size_t back = 1; back <= ops.size(); ++back) {
      canvas.AddCopy(ops[ops.size() - back], first[first.size() - std::min(back, first.size())]);
    }
  }
}

// The ops up to kNeighbourSteps upstream and downstream of `centre`, nearest first.
std::vector<int32_t> Neighbours(const Plan& plan, int32_t centre) {
  std::vector<std::vector<int32_t>> producers(plan.ops.size());
  std::vector<std::vector<int32_t>> consumers(plan.ops.size());
  for (int32_t op = 0; op < std::ssize(plan.ops); ++op) {
    for (const int32_t tensor : plan.ops[op].inputs) {
      const int32_t producer = plan.tensors[tensor].producer;
      if (producer == kNoIndex) continue;
      producers[op].push_back(producer);
      consumers[producer].push_back(op);
    }
  }
  std::vector<int32_t> found = {centre};
  std::vector<bool> seen(plan.ops.size());
  seen[centre] = true;
  const auto step = [&](const std::vector<int32_t>& frontier, const auto& next) {
    std::vector<int32_t> reached;
    for (const int32_t op : frontier) {
      for (const int32_t neighbour : next[op]) {
        if (!seen[neighbour]) reached.push_back(neighbour);
        seen[neighbour] = true;
      }
    }
    llvm::append_range(found, reached);
    return reached;
  };
  std::vector<int32_t> upstream = {centre};
  std::vector<int32_t> downstream = {centre};
  for (int i = 0; i < kNeighbourSteps; ++i) {
    upstream = step(upstream, producers);
    downstream = step(downstream, consumers);
  }
  return found;
}

std::vector<Repeat> RepeatsOfOps(const Plan& plan, const std::vector<int32_t>& order) {
  std::vector<uint64_t> keys;
  keys.reserve(order.size());
  for (const int32_t op : order) {
    keys.push_back(order.size() > kFewOps ? OpKey(plan.ops[op]) : keys.size());
  }
  return FindRepeats(keys);
}

}  // namespace

Picture DrawBoundaries(const Side& side) {
  const Plan& plan = *side.plan;
  Picture picture = Start(plan);
  OpCanvas canvas(picture, side);
  std::vector<bool> crosses(plan.tensors.size());
  for (const Switch& change : plan.switches) {
    for (const int32_t tensor : change.tensors) crosses[tensor] = true;
  }
  const Outline outline = OutlineSegments(plan, plan.segments, kMostBoundarySegments);
  for (const OutlineRow& row : outline.rows) {
    switch (row.kind) {
      case OutlineRow::Kind::kItem:
        DrawBoundaryRow(canvas, plan, row.members, crosses);
        break;
      case OutlineRow::Kind::kGap:
        canvas.AddGap(OpsOf(plan.segments, row.members));
        break;
      case OutlineRow::Kind::kOpen:
        canvas.OpenRepeat(row.count);
        break;
      case OutlineRow::Kind::kClose:
        canvas.CloseRepeat();
        break;
    }
  }
  picture.Note(
      "Each segment shows a few of the ops at its boundaries and of its refused ops; the rest is "
      "folded.");
  picture.ExplainOutline(outline, "segment");
  canvas.Finish();
  return picture;
}

Picture DrawNeighbourhood(const Side& side, int32_t op) {
  const Plan& plan = *side.plan;
  Picture picture = Start(plan);
  std::vector<int32_t> ops = Neighbours(plan, op);
  picture.Note(fmt::format("Only ops within {} steps of {} are drawn{}.", kNeighbourSteps,
                           OpNamesText(plan, {op}, 1),
                           ops.size() > kMostNeighbours
                               ? fmt::format(": the nearest {} of {}", kMostNeighbours, ops.size())
                               : ""));
  ops.resize(std::min(ops.size(), kMostNeighbours));

  // In order of execution; an op that runs nowhere follows the op before it in the source.
  std::vector<int32_t> position(plan.ops.size(), kNoIndex);
  int32_t next = 0;
  for (const int32_t running : ExecutionOrder(plan)) position[running] = next++;
  for (size_t i = 1; i < position.size(); ++i) {
    if (position[i] == kNoIndex) position[i] = position[i - 1];
  }
  llvm::sort(ops, [&](int32_t a, int32_t b) {
    return position[a] != position[b] ? position[a] < position[b] : a < b;
  });

  OpCanvas canvas(picture, side);
  canvas.Focus(op);
  canvas.AddOps(ops);
  canvas.Finish();
  return picture;
}

Picture DrawOps(const Side& side) {
  const Plan& plan = *side.plan;
  Picture picture = Start(plan);
  OpCanvas canvas(picture, side);
  const std::vector<int32_t> order = ExecutionOrder(plan);
  const llvm::ArrayRef<int32_t> ops = order;
  size_t drawn = 0;
  for (const Repeat& repeat : RepeatsOfOps(plan, order)) {
    // A frame around one or two ops would hide how they branch, and save little.
    const bool folds = repeat.count > 1 && (repeat.period > 2 || repeat.count > 4);
    const llvm::ArrayRef<int32_t> round =
        ops.slice(repeat.start, folds ? repeat.period : repeat.period * repeat.count);
    if (drawn > 0 && drawn + round.size() > kMostOps) {
      canvas.AddGap(ops.drop_front(repeat.start));
      picture.Note(
          fmt::format("This view stops at {} ops. For larger models, use --view boundaries "
                      "or --around OP.",
                      drawn));
      break;
    }
    drawn += round.size();
    if (folds) canvas.OpenRepeat(repeat.count);
    canvas.AddOps(round);
    if (!folds) continue;
    canvas.CloseRepeat();
    for (size_t i = repeat.period; i < repeat.period * repeat.count; ++i) {
      canvas.AddCopy(ops[repeat.start + i], round[i % repeat.period]);
    }
    picture.ExplainOutline({.repeats = true}, "op");
  }
  if (plan.totals.folded_ops > 0) {
    picture.Note(fmt::format(
        "{} not drawn.",
        Plural(plan.totals.folded_ops, "op that runs nowhere is", "ops that run nowhere are")));
  }
  canvas.Finish();
  return picture;
}

}  // namespace seamline::diagram
