#include "passes/analyses/diff.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/analyses/capture_plan.h"
#include "passes/analyses/lowered_join.h"
#include "passes/analyses/mismatches.h"
#include "passes/planner.h"

namespace seamline {
namespace {

std::string MessageOn(const RecordedOp& recorded, Device device) {
  for (const RecordedBackend& backend : recorded.backends) {
    if (backend.device == device && !backend.message.empty()) return backend.message;
  }
  return "";
}

// The refusal that bears on where the op ran: the predicted device's, else the accelerator's.
std::string MessageFor(const RecordedOp& recorded, const DiffOp& op, Device accelerator) {
  for (const Device device : {op.predicted.value_or(accelerator), accelerator}) {
    std::string message = MessageOn(recorded, device);
    if (device != op.actual && !message.empty()) return message;
  }
  return "";
}

void PairOps(const RecordJoin& join, Diff& diff) {
  const Record& record = diff.record;
  const bool recorded_costs =
      !record.rest && llvm::any_of(record.ops, [](const RecordedOp& op) { return op.cost; });
  for (const PlanOp& planned : diff.predicted.ops) {
    DiffOp op{.predicted = planned.device,
              .cost = recorded_costs ? std::nullopt : planned.cost.optional()};
    const RecordedOp* recorded = join.Find(record, planned.layer_id);
    // A record that names only some ops cannot tell the rest from those that are folded away.
    if (recorded != nullptr || (planned.device && join.devices.covers(planned.layer_id))) {
      op.actual = join.devices[planned.layer_id];
    }
    if (recorded != nullptr) {
      op.recorded = join.ops[planned.layer_id];
      op.support_differs =
          planned.device && recorded->supported && *recorded->supported != planned.supported;
      op.message = MessageFor(*recorded, op, diff.predicted.accelerator);
      if (recorded_costs) op.cost = recorded->cost;
    }
    if (op.cost && record.predict) op.ms = *op.cost * record.predict->median_ms;
    diff.ops.push_back(std::move(op));
  }
}

// The record's refusals of each op. One that our rules foresaw keeps their name, limit and fix.
std::multimap<LayerId, Reason> RecordedRefusals(const RecordJoin& join, const Diff& diff) {
  std::multimap<LayerId, Reason> refusals;
  for (const PlanOp& op : diff.predicted.ops) {
    const RecordedOp* recorded = join.Find(diff.record, op.layer_id);
    if (recorded == nullptr) continue;
    for (const DeviceTotal& total : diff.predicted.totals.devices) {
      const std::string message = MessageOn(*recorded, total.device);
      if (recorded->supported ? recorded->supported->contains(total.device) : message.empty()) {
        continue;
      }
      const auto* ours = std::ranges::find(op.reasons, total.device, &Reason::device);
      const bool foreseen = ours != op.reasons.end() && !op.unknown;
      if (foreseen && message.empty()) continue;
      Refusal refusal = foreseen ? ours->refusal : Refusal{.rule = "recorded"};
      refusal.message = message.empty() ? "refused, by the record, which gives no reason" : message;
      refusal.evidence = Evidence::kMeasured;
      refusal.source = FileName(diff.record.file);
      refusals.emplace(op.layer_id, Reason{total.device, std::move(refusal)});
    }
  }
  return refusals;
}

// Where the record has the cost of every op, its shares replace our estimates' in the actual plan.
void AdoptRecordedCosts(Diff& diff) {
  if (diff.record.coverage != Record::Coverage::kWhole) return;
  double sum = 0;
  for (const DiffOp& op : diff.ops) {
    if (op.recorded == kNoIndex || !op.actual) continue;
    if (!diff.record.ops[op.recorded].cost) return;
    sum += *op.cost;
  }
  if (sum <= 0) return;
  Plan& plan = diff.actual;
  for (Segment& segment : plan.segments) segment.cost = 0;
  for (Cause& cause : plan.causes) cause.cost = 0;
  for (DeviceTotal& total : plan.totals.devices) total.cost = 0;
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    PlanOp& op = plan.ops[i];
    if (diff.ops[i].cost) *diff.ops[i].cost /= sum;
    op.cost = diff.ops[i].cost.value_or(0);
    if (op.segment != kNoIndex) plan.segments[op.segment].cost += *op.cost;
    if (op.cause != kNoIndex) plan.causes[op.cause].cost += *op.cost;
    for (DeviceTotal& total : plan.totals.devices)
      total.cost += op.device == total.device ? *op.cost : 0;
  }
}

void Count(Agreement& agreement, bool agreed, double weight = 1) {
  agreement.total += weight;
  if (agreed) agreement.agreed += weight;
}

void CountOps(Diff& diff) {
  DiffSummary& summary = diff.summary;
  for (const DiffOp& op : diff.ops) {
    if (op.predicted && !op.actual) ++summary.silent_ops;
    if (!op.predicted || !op.actual) continue;
    const bool agreed = op.predicted == op.actual;
    ++summary.confusion[{*op.predicted, *op.actual}];
    Count(summary.ops, agreed);
    Count(summary.cost, agreed, op.cost.value_or(0));
    if (op.recorded != kNoIndex && diff.record.ops[op.recorded].supported) {
      Count(summary.support, !op.support_differs);
    }
  }
}

void CountCauses(Diff& diff) {
  DiffSummary& summary = diff.summary;
  for (const DiffOp& op : diff.ops) {
    if (!op.predicted || !op.actual) continue;
    if (!op.support_differs && op.cause != Mismatch::kSupportRule) {
      Count(summary.choice, op.predicted == op.actual);
    }
    if (op.cause == Mismatch::kTie) ++summary.ties;
    summary.differs |= op.cause != Mismatch::kNone && op.cause != Mismatch::kTie;
  }
}

void CountSwitches(Diff& diff) {
  const auto recorded_switches = [&](const Plan& plan) {
    std::set<std::tuple<int32_t, Device, Device>> switches;
    for (const Switch& at : plan.switches) {
      if (at.at != kNoIndex && diff.ops[at.at].actual) switches.emplace(at.at, at.from, at.to);
    }
    return switches;
  };
  const auto predicted = recorded_switches(diff.predicted);
  const auto actual = recorded_switches(diff.actual);
  diff.summary.predicted_switches = std::ssize(predicted);
  diff.summary.actual_switches = std::ssize(actual);
  diff.summary.matched_switches =
      llvm::count_if(actual, [&](const auto& at) { return predicted.contains(at); });
}

DiffTotal TotalOn(Device device, const Diff& diff, const IdMap<LayerId, bool>& recordable) {
  DiffTotal total{.device = device, .actual_ops = 0};
  for (size_t i = 0; i < diff.ops.size(); ++i) {
    const PlanOp& planned = diff.predicted.ops[i];
    const DiffOp& op = diff.ops[i];
    const bool counts = diff.totals_only()
                            ? recordable.covers(planned.layer_id) && recordable[planned.layer_id]
                            : op.actual.has_value();
    if (counts && op.predicted == device) {
      ++total.predicted_ops;
      total.predicted_cost += planned.cost.value_or(0);
    }
    if (op.actual == device) ++*total.actual_ops;
    // Without costs in the record, these are our estimates for the recorded devices.
    const bool recorded = op.recorded != kNoIndex && diff.record.ops[op.recorded].cost;
    if (op.actual) {
      const double cost = (recorded ? op.cost : diff.actual.ops[i].cost.optional()).value_or(0);
      total.actual_cost = total.actual_cost.value_or(0) + (op.actual == device ? cost : 0);
    }
  }
  if (!diff.totals_only()) return total;
  for (const RecordedTotal& recorded : diff.record.totals) {
    if (recorded.cost && !total.actual_cost) total.actual_cost = 0;
    if (recorded.device != device) continue;
    total.actual_ops = recorded.ops;
    total.actual_cost = recorded.cost;
  }
  return total;
}

void SumDevices(const Module& module, const PlanOptions& options, Diff& diff) {
  IdMap<LayerId, bool> recordable(module.num_layers());
  for (const LayerId id : RecordableLayers(diff.record, module, options.function))
    recordable[id] = true;
  std::vector<Device> devices;
  devices.reserve(diff.predicted.totals.devices.size());
  for (const DeviceTotal& total : diff.predicted.totals.devices) devices.push_back(total.device);
  const size_t allowed = devices.size();
  std::set<Device> recorded;
  for (const DiffOp& op : diff.ops) {
    if (op.actual) recorded.insert(*op.actual);
  }
  for (const RecordedTotal& total : diff.record.totals) recorded.insert(total.device);
  for (const Device device : recorded) {
    if (!llvm::is_contained(devices, device)) devices.push_back(device);
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    const DiffTotal total = TotalOn(devices[i], diff, recordable);
    if (i < allowed || total.actual_ops > 0) diff.summary.totals.push_back(total);
  }
}

// Totals differ if more ops moved than there are ties to explain it.
void JudgeTotals(Diff& diff) {
  DiffSummary& summary = diff.summary;
  int64_t gained = 0;
  int64_t actual_off_cpu = 0;
  for (const DiffTotal& total : summary.totals) {
    gained += std::max<int64_t>(0, total.actual_ops.value_or(0) - total.predicted_ops);
    if (!total.device.is_host()) actual_off_cpu += total.actual_ops.value_or(1);
  }
  const int64_t ties = llvm::count_if(diff.predicted.ops,
                                      [](const PlanOp& op) { return op.margin == Margin::kTie; });
  summary.differs = gained > ties;
  summary.ties = summary.differs ? 0 : gained;
  summary.cpu_fallback = summary.differs && actual_off_cpu == 0 && gained > 1;
}

void AddNotes(const RecordJoin& join, Diff& diff) {
  diff.notes = diff.record.notes;
  llvm::append_range(diff.notes, join.notes);
  if (diff.method == JoinMethod::kAligned) {
    diff.notes.emplace_back(
        "The record's ops are not quite the model's, so they are aligned by type; check that both "
        "come from the same export.");
  }
  const auto folded =
      llvm::count_if(diff.ops, [](const DiffOp& op) { return op.actual && !op.predicted; });
  if (folded > 0) {
    diff.notes.push_back(fmt::format(
        "The record gives a device to {} that the plan folds away; they are not compared.",
        Plural(folded, "op")));
  }
}

}  // namespace

std::string_view MismatchName(Mismatch mismatch) {
  static constexpr std::array kNames = {"none", "support-rule", "cost-estimate",
                                        "tie",  "knock-on",     "cpu-fallback"};
  return kNames[static_cast<size_t>(mismatch)];
}

Result<Diff> MakeDiff(const Module& module, const Target& target, const PlanOptions& options,
                      Record record) {
  SL_ASSIGN(record, InSourceOps(std::move(record), module, target, options));
  SL_ASSIGN(const RecordJoin join, JoinRecord(record, module, options.function));
  Diff diff{.record = std::move(record), .method = join.method, .unmatched = join.unmatched};
  SL_ASSIGN(diff.predicted, MakePlan(module, target, options));
  if (diff.totals_only()) {
    diff.actual = diff.predicted;
  } else {
    PlanOptions following = options;
    following.recorded = join.devices;
    following.recorded_refusals = RecordedRefusals(join, diff);
    SL_ASSIGN(diff.actual, MakePlan(module, target, following));
  }
  PairOps(join, diff);
  AdoptRecordedCosts(diff);
  SumDevices(module, options, diff);
  if (diff.totals_only()) {
    JudgeTotals(diff);
  } else {
    CountOps(diff);
    if (diff.summary.ops.total == 0) {
      return Fail("{}: the record gives none of the model's ops a device", diff.record.file);
    }
    ExplainMismatches(target.info(), diff);
    CountCauses(diff);
    CountSwitches(diff);
  }
  AddNotes(join, diff);
  return diff;
}

Result<Plan> RecordedPlan(const Diff& diff) {
  if (diff.totals_only()) {
    return Fail("{}: the record has totals only, so it places no op; `seamline diff` compares them",
                diff.record.file);
  }
  Plan plan = diff.actual;
  llvm::append_range(plan.notes, diff.notes);
  if (diff.summary.silent_ops > 0) {
    plan.notes.push_back(fmt::format("The record is silent on {}, shown as predicted.",
                                     Plural(diff.summary.silent_ops, "op")));
  }
  if (!diff.unmatched.empty()) {
    plan.notes.push_back(fmt::format("The record has {} that the model lacks.",
                                     Plural(std::ssize(diff.unmatched), "op")));
  }
  AddMeasuredTimes(diff.record, plan);
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    const DiffOp& op = diff.ops[i];
    if (op.cause == Mismatch::kTie) {
      plan.ops[i].margin = Margin::kTie;
      plan.ops[i].runner_up = op.predicted;
    }
    if (!op.ms) continue;
    plan.ops[i].figures.push_back({Symbol("derived_ms"), Symbol("share of measured time"),
                                   Figure::Unit::kMilliseconds, *op.ms});
  }
  return plan;
}

}  // namespace seamline
