#include "passes/analyses/capture_plan.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

Cause CauseOf(const RecordedOp& op, Device accelerator, const std::string& file) {
  Cause cause{.why = Why::kCheaperElsewhere,
              .refusal = {.rule = "recorded", .evidence = Evidence::kMeasured, .source = file}};
  std::string& message = cause.refusal.message;
  for (const RecordedBackend& backend : op.backends) {
    if (backend.device == accelerator) message = backend.message;
  }
  if (op.supported ? !op.supported->contains(accelerator) : !message.empty()) {
    cause.why = Why::kUnsupported;
    if (message.empty()) message = "refused, by the record, which gives no reason";
  } else {
    message = fmt::format("the runtime chose the {}", DeviceLabel(*op.device));
  }
  return cause;
}

void AddOps(const Record& record, std::string_view function, Plan& plan) {
  std::map<std::string, int32_t> causes;
  for (const RecordedOp& recorded : record.ops) {
    if (!recorded.device || recorded.function != function) continue;
    const auto position = static_cast<int32_t>(plan.ops.size());
    PlanOp& op = plan.ops.emplace_back();
    op.layer = {
        .function = Symbol(plan.functions.front()),
        .path = Symbol(recorded.path.value_or("")),
        .index = recorded.index.value_or(position),
        .type = Symbol(record.dialect + "." + recorded.type.substr(recorded.type.rfind('.') + 1)),
        .output = recorded.output,
        .name = recorded.name};
    op.device = recorded.device;
    op.supported = recorded.supported.value_or(DeviceSet());
    op.supported.insert(*op.device);
    op.cost = recorded.cost;
    op.why = Why::kOffloaded;
    if (op.device == plan.accelerator) continue;
    Cause cause = CauseOf(recorded, plan.accelerator, plan.model);
    op.why = cause.why;
    if (op.why == Why::kUnsupported) op.reasons.push_back({plan.accelerator, cause.refusal});
    const auto [entry, added] = causes.try_emplace(cause.refusal.message, plan.causes.size());
    if (added) plan.causes.push_back(std::move(cause));
    op.cause = entry->second;
    plan.causes[op.cause].ops.push_back(position);
    plan.causes[op.cause].cost += op.cost.value_or(0);
  }
}

void AddSegments(Plan& plan) {
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    PlanOp& op = plan.ops[i];
    if (plan.segments.empty() || plan.segments.back().device != op.device) {
      if (i > 0) {
        plan.switches.push_back(
            {.segment = static_cast<int32_t>(plan.segments.size()),
             .from = plan.segments.back().device,
             .to = *op.device,
             .at = i,
             .cause = op.cause != kNoIndex ? op.cause : plan.segments.back().cause});
      }
      plan.segments.push_back(
          {.function = op.layer.function, .device = *op.device, .cause = op.cause});
    }
    Segment& segment = plan.segments.back();
    op.segment = static_cast<int32_t>(plan.segments.size()) - 1;
    op.region = i;
    plan.regions.push_back({*op.device, op.segment});
    segment.ops.push_back(i);
    segment.cost += op.cost.value_or(0);
    segment.uncosted |= !op.cost;
    if (op.why == Why::kUnsupported && segment.unsupported++ == 0) segment.cause = op.cause;
  }
}

void AddTotals(Plan& plan) {
  std::vector<DeviceTotal>& totals = plan.totals.devices;
  totals.push_back({plan.accelerator});
  for (const Segment& segment : plan.segments) {
    auto total = std::ranges::find(totals, segment.device, &DeviceTotal::device);
    if (total == totals.end()) total = totals.insert(total, {segment.device});
    total->ops += std::ssize(segment.ops);
    total->cost += segment.cost;
    ++total->segments;
  }
  plan.totals.uncosted_ops = llvm::count_if(plan.ops, [](const PlanOp& op) { return !op.cost; });
}

}  // namespace

Result<Plan> PlanFromRecord(const Record& record, std::string_view function) {
  if (record.ops.empty() || record.coverage != Record::Coverage::kWhole ||
      llvm::any_of(record.ops, [](const RecordedOp& op) { return op.type.empty(); })) {
    return Fail(
        "{}: this record does not list every op with its type, so it needs its model: save "
        "`seamline plan MODEL --recorded FILE -o plan.json`, and compare that",
        record.file);
  }
  if (function.empty() || record.ops.front().function.empty())
    function = record.ops.front().function;
  Plan plan{.model = FileName(record.file),
            .format = record.format,
            .target = record.chip,
            .target_title = record.chip.empty() ? "an unknown chip" : record.chip,
            .os = record.os,
            .units = record.units,
            .recorded = true,
            .accelerator = record.accelerator,
            .main_accelerator = record.accelerator,
            .functions = {std::string(function.empty() ? "main" : function)}};
  AddOps(record, function, plan);
  if (plan.ops.empty())
    return Fail("{}: no op of '{}' has a device", record.file, plan.functions[0]);
  AddSegments(plan);
  AddTotals(plan);
  AddMeasuredTimes(record, plan);
  return plan;
}

void AddMeasuredTimes(const Record& record, Plan& plan) {
  for (const auto& [name, timing] : record.Times()) {
    plan.totals.figures.push_back({Symbol(fmt::format("measured_{}_ms", name)),
                                   Symbol(fmt::format("measured {}", name)),
                                   Figure::Unit::kMilliseconds, timing.median_ms});
  }
}

}  // namespace seamline
