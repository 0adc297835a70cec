#include "tools/report/diagram/segments.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string_view>

#include "ir/delegates.h"
#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/text/repeats.h"
#include "tools/report/text/wording.h"

namespace seamline::diagram {
namespace {

uint64_t TextKey(Symbol text) { return StableHash(text.str()); }

OutlineItem ItemFor(const Plan& plan, const Segment& segment) {
  uint64_t key = MixKey(TextKey(segment.function), TextKey(segment.backend));
  key = MixKey(MixKey(key, StableHash(DeviceName(segment.device))), segment.unsupported > 0);
  key = MixKey(MixKey(key, segment.cause), segment.path.empty());
  OutlineItem item = {.exact_key = key, .loose_key = key, .topic = segment.cause};
  for (const int32_t op : segment.ops) item.exact_key = MixKey(item.exact_key, OpKey(plan.ops[op]));
  // The count of ops decides where costs do not.
  item.weight = segment.cost + 1e-9 * static_cast<double>(segment.ops.size());
  return item;
}

}  // namespace

uint64_t OpKey(const PlanOp& op) {
  const uint64_t device = op.device ? StableHash(DeviceName(*op.device)) : 0;
  return MixKey(MixKey(TextKey(op.layer.type), device), static_cast<uint64_t>(op.why));
}

Outline OutlineSegments(const Plan& plan, llvm::ArrayRef<Segment> segments, size_t max_rows) {
  std::vector<OutlineItem> items;
  items.reserve(segments.size());
  for (const Segment& segment : segments) items.push_back(ItemFor(plan, segment));
  return MakeOutline(items, max_rows);
}

std::vector<int32_t> OpsOf(llvm::ArrayRef<Segment> segments, llvm::ArrayRef<int32_t> chosen) {
  std::vector<int32_t> ops;
  for (const int32_t segment : chosen) llvm::append_range(ops, segments[segment].ops);
  return ops;
}

std::vector<int32_t> ExecutionOrder(const Plan& plan) {
  std::vector<int32_t> ops;
  for (const Segment& segment : plan.segments) llvm::append_range(ops, segment.ops);
  return ops;
}

Stages FindStages(const Plan& plan, size_t max_rows) {
  std::vector<const Switch*> into(plan.segments.size());
  for (const Switch& change : plan.switches) into[change.segment] = &change;
  Stages stages;
  for (size_t i = 0; i < plan.segments.size(); ++i) {
    const Segment& segment = plan.segments[i];
    Segment* last = i > 0 ? &stages.segments.back() : nullptr;
    if (last == nullptr || plan.segments.size() <= max_rows || into[i] != nullptr ||
        last->device != segment.device || last->function != segment.function) {
      stages.segments.push_back(segment);
      stages.switches.push_back(into[i]);
      continue;
    }
    llvm::append_range(last->ops, segment.ops);
    last->unsupported += segment.unsupported;
    last->cost += segment.cost;
    if (last->path != segment.path) last->path = {};
    if (last->backend != segment.backend) last->backend = {};
    if (last->partition != segment.partition) last->partition = kNoIndex;
    if (last->cause == kNoIndex || (segment.cause != kNoIndex && segment.cause < last->cause)) {
      last->cause = segment.cause;
    }
  }
  return stages;
}

Badge BadgeOf(const Plan& plan, bool has_refused_op) {
  if (IsExcluded(plan)) return Badge::kNone;
  return has_refused_op ? Badge::kRefused : Badge::kSupported;
}

std::vector<int32_t> SwitchOps(const Plan& plan, const Switch& change) {
  std::vector<int32_t> ops;
  for (const int32_t tensor : change.tensors) {
    if (plan.tensors[tensor].producer != kNoIndex) ops.push_back(plan.tensors[tensor].producer);
  }
  if (ops.empty() && change.segment > 0 && !plan.segments[change.segment - 1].ops.empty()) {
    ops.push_back(plan.segments[change.segment - 1].ops.back());
  }
  const size_t writers = ops.size();
  const llvm::DenseSet<int32_t> crossing(change.tensors.begin(), change.tensors.end());
  for (const int32_t op : plan.segments[change.segment].ops) {
    if (llvm::any_of(plan.ops[op].inputs, [&](int32_t t) { return crossing.contains(t); })) {
      ops.push_back(op);
    }
  }
  if (ops.size() == writers && change.at != kNoIndex) ops.push_back(change.at);
  return ops;
}

std::string SwitchName(const Switch& change) {
  return fmt::format("{} → {}", DeviceLabel(change.from), DeviceLabel(change.to));
}

std::string SwitchSizeText(const Plan& plan, const Switch& change) {
  // A plan that is made from a record alone has no tensors at all.
  if (plan.tensors.empty()) return "size unknown";
  if (change.tensors.empty()) return "no new tensor crosses";
  return change.bytes ? FormatBytes(*change.bytes) : "size unknown";
}

std::string CostText(const Plan& plan, llvm::ArrayRef<int32_t> ops, bool repeated) {
  double cost = 0;
  size_t costed = 0;
  for (const int32_t op : ops) {
    cost += plan.ops[op].cost.value_or(0);
    costed += plan.ops[op].cost.has_value() ? 1 : 0;
  }
  if (costed == 0) return "no estimate";
  return fmt::format("{} of {}cost{}", FormatShare(cost), costed < ops.size() ? "known " : "",
                     repeated ? " in all" : "");
}

std::string OpsByDeviceText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  std::vector<std::string> parts;
  for (const DeviceTotal& total : plan.totals.devices) {
    const int64_t count =
        llvm::count_if(ops, [&](int32_t op) { return plan.ops[op].device == total.device; });
    if (count == 0) continue;
    parts.push_back(fmt::format("{} on the {}",
                                parts.empty() ? Plural(count, "op") : FormatCount(count),
                                DeviceLabel(total.device)));
  }
  return Join(parts, ", ");
}

std::string PlaceText(const Plan& plan, const Segment& segment) {
  if (plan.delegates && segment.partition != kNoIndex) {
    return fmt::format("delegate {}, {}", segment.partition,
                       (*plan.delegates)[segment.partition].backend);
  }
  std::vector<std::string> parts;
  if (plan.functions.size() > 1) parts.emplace_back(segment.function.str());
  if (const std::string_view path = segment.path.str(); !path.empty()) {
    const bool is_block = path.find('/') != std::string_view::npos;
    parts.push_back(fmt::format("{} {}", is_block ? "block" : "stage", path));
  }
  if (segment.partition != kNoIndex)
    parts.push_back(fmt::format("partition {}", segment.partition));
  return Join(parts, ", ");
}

}  // namespace seamline::diagram
