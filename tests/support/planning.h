// Small plans for tests, and a three-device target whose costs the test writes on the ops.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "passes/planner.h"
#include "targets/apple/units.h"
#include "targets/registry.h"
#include "tests/support/testing.h"

namespace seamline {

using apple::Units;

// Places like Core ML. An op's attributes @cpu, @gpu and @ane are its costs in ms; an accelerator
// that has none refuses it, though @if_ane says what it would cost there. @barrier makes one.
class ScriptedTarget : public Target {
 public:
  static constexpr double kSwitchMs = 0.125;

  explicit ScriptedTarget(Units units = Units::kAll, std::string_view rule_text = "version 1") {
    Init({.name = "scripted",
          .unit_choices = apple::UnitChoices(),
          .units = std::string(UnitsName(units)),
          .backends = {{"cpu", Device::kCpu},
                       {"gpu", Device::kGpu, {1, 1, kSwitchMs}, kSwitchMs, kSwitchMs},
                       {"ane", apple::kNeuralEngine, {1, 1, kSwitchMs}, kSwitchMs, kSwitchMs}},
          .accelerator = apple::kNeuralEngine,
          .host_runs_everything = true,
          .unlisted = Refusal{.rule = "no_cost", .message = "has no cost here"},
          .placing = Placing::kShortestPath,
          .ties = Ties::kFavourAccelerator,
          .ordering = Ordering::kFile,
          .estimated_change_ms = kSwitchMs,
          .transfer_ms = 0.0625,
          .transfer_gigabytes_per_second = 1e-3});
    Ok(rules().Add(rule_text, "test.rules"));
  }

  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    for (const OpId op : graph.ops) {
      for (BackendId backend = 1; backend < info().backends.size(); ++backend) {
        if (OpView(graph.module, op).Has(info().backends[backend].name))
          support[op].backends.insert(backend);
      }
    }
    return {};
  }

  std::optional<double> Latency(const OpView& op, BackendId backend) const override {
    const std::string& name = info().backends[backend].name;
    return op.Has(name) ? op.Double(name) : op.Double("if_" + name);
  }

  bool IsBarrier(const OpView& op) const override { return op.Has("barrier"); }
};

// On `bare`, whose NPU takes the op type "t.s".
inline Plan PlanOnBare(const Module& module, PlanOptions options = {},
                       std::string_view rules = "version 1") {
  const std::unique_ptr<Target> target = Ok(MakeTarget({.name = "bare"}));
  target->rules().BeginLayer();
  Ok(target->rules().Add(rules, "test.rules"));
  for (size_t i = 0; i < module.num_ops(); ++i) {
    if (module[OpId(i)].type == "t.s" && options.allow.empty()) options.allow = {"t.s"};
  }
  return Ok(MakePlan(module, *target, options));
}

// "ane ane cpu", in source order; "-" for an op that is folded away.
inline std::string DevicesOf(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) names.emplace_back(op.device ? DeviceName(*op.device) : "-");
  return Join(names, " ");
}

// "npu(a b) cpu(c)", in order of execution.
inline std::string SegmentsOf(const Plan& plan) {
  std::vector<std::string> segments;
  for (const Segment& segment : plan.segments) {
    std::vector<std::string> names;
    names.reserve(segment.ops.size());
    for (const int32_t op : segment.ops) names.push_back(DisplayName(plan.ops[op]));
    segments.push_back(fmt::format("{}({})", DeviceName(segment.device), Join(names, " ")));
  }
  return Join(segments, " ");
}

}  // namespace seamline
