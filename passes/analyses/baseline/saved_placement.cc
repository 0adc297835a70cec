#include "passes/analyses/baseline/saved_placement.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ir/support/json.h"
#include "passes/analyses/baseline/saved_graph.h"
#include "passes/analyses/compare.h"
#include "passes/plan/build_plan.h"
#include "passes/plan/saved_plan.h"

namespace seamline::baseline {
namespace {

using Seat = OpPlacement::Seat;

std::optional<int32_t> StepOf(const nlohmann::json& value) {
  constexpr double kFarthest = 1e9;
  const std::optional<double> step = NumberOf(value);
  if (!step || std::abs(*step) > kFarthest) return std::nullopt;
  return static_cast<int32_t>(*step);
}

Symbol UsualFunction(const Plan& plan, const PlanOp& op) {
  return plan.functions.size() == 1 ? Symbol(plan.functions.front()) : op.layer.function;
}

// `last` is the segment of the op before.
int32_t UsualStep(const Plan& plan, int32_t last, Device device) {
  return last == kNoIndex || plan.segments[last].device != device ? 1 : 0;
}

std::vector<int32_t> UnsupportedOps(const Plan& plan) {
  std::vector<int32_t> ops;
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    if (plan.ops[i].why == Why::kUnsupported) ops.push_back(i);
  }
  return ops;
}

int64_t CountBefore(const std::vector<int32_t>& sorted, int32_t op) {
  return std::ranges::lower_bound(sorted, op) - sorted.begin();
}

void AddSeats(const Plan& plan, std::vector<OpPlacement>& placements) {
  std::multimap<int32_t, int32_t> others;  // an op that was lowered may lie in several segments
  for (int32_t id = 0; id < std::ssize(plan.segments); ++id) {
    for (const int32_t op : plan.segments[id].ops) {
      if (plan.ops[op].segment != id) others.emplace(op, id);
    }
  }
  int32_t last = kNoIndex;
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    const PlanOp& op = plan.ops[i];
    if (!op.device) continue;
    const auto seat = [&](int32_t id) {
      const Segment& segment = plan.segments[id];
      return Seat{
          id - last, std::string(DeviceName(segment.device)),
          std::string(segment.function == UsualFunction(plan, op) ? "" : segment.function.str())};
    };
    const Seat own = seat(op.segment);
    const auto [first, end] = others.equal_range(i);
    if (first != end || own != Seat{UsualStep(plan, last, *op.device), placements[i].device}) {
      placements[i].seats.push_back(own);
      for (auto other = first; other != end; ++other)
        placements[i].seats.push_back(seat(other->second));
    }
    last = op.segment;
  }
}

class Placer {
 public:
  Placer(const std::vector<const OpPlacement*>& placements, const RuleKeys& keys, Plan& plan)
      : placements_(placements), plan_(plan) {
    for (int32_t i = 0; i < std::ssize(keys.causes); ++i) causes_[keys.causes[i]] = i;
    for (int32_t i = 0; i < std::ssize(keys.findings); ++i) findings_[keys.findings[i]] = i;
    for (const OpPlacement* one : placements) most_segments_ += 1 + std::ssize(one->seats);
  }

  Status Run(Confidence usual) {
    for (int32_t i = 0; i < std::ssize(plan_.ops); ++i) {
      plan_.ops[i].confidence = placements_[i]->confidence.value_or(usual);
      SL_TRY(Place(i));
    }
    SL_TRY(Blame());
    if (llvm::any_of(plan_.causes, [](const Cause& cause) { return cause.ops.empty(); })) {
      return Damaged("causes");
    }
    SL_TRY(FinishSegments());
    FindSwitches(plan_);
    return {};
  }

 private:
  Result<DeviceTotal*> TotalOf(std::string_view device) {
    for (DeviceTotal& total : plan_.totals.devices) {
      if (DeviceName(total.device) == device) return &total;
    }
    return Damaged(device);
  }

  Status Place(int32_t position) {
    const OpPlacement& placement = *placements_[position];
    PlanOp& op = plan_.ops[position];
    for (const std::string& key : placement.findings) {
      if (findings_.count(key) == 0) return Damaged(key);
      plan_.findings[findings_[key]].ops.push_back(position);
    }
    if (placement.device.empty()) {
      ++plan_.totals.folded_ops;
      return {};
    }
    SL_ASSIGN(DeviceTotal* const total, TotalOf(placement.device));
    ++total->ops;
    op.device = total->device;
    op.why = placement.why;
    op.unknown = placement.unknown;
    plan_.totals.unknown_ops += op.unknown ? 1 : 0;
    op.supported.insert(*op.device);
    if (!placement.tie.empty()) {
      SL_ASSIGN(const DeviceTotal* other, TotalOf(placement.tie));
      op.margin = Margin::kTie;
      op.runner_up = other->device;
    }
    if (op.why == Why::kUnsupported || op.why == Why::kCheaperElsewhere) {
      if (causes_.count(placement.rule) == 0) return Damaged("rule");
      op.cause = causes_[placement.rule];
      plan_.causes[op.cause].ops.push_back(position);
    }
    const int32_t last = last_;
    if (placement.seats.empty()) {
      return Sit(position, last + UsualStep(plan_, last, *op.device), *op.device, "");
    }
    for (const Seat& seat : placement.seats) {
      SL_ASSIGN(const DeviceTotal* there, TotalOf(seat.device));
      SL_TRY(Sit(position, int64_t{last} + seat.step, there->device, seat.function));
    }
    return {};
  }

  Status Sit(int32_t position, int64_t id, Device device, std::string_view function) {
    if (id < 0 || id >= most_segments_) return Damaged("segments");
    if (id >= std::ssize(plan_.segments)) plan_.segments.resize(id + 1);
    Segment& segment = plan_.segments[id];
    PlanOp& op = plan_.ops[position];
    if (segment.ops.empty()) {
      segment = {.function = function.empty() ? UsualFunction(plan_, op) : Symbol(function),
                 .path = op.layer.path,
                 .device = device,
                 .uncosted = true};
    }
    if (segment.device != device) return Damaged("segments");
    segment.ops.push_back(position);
    if (op.segment == kNoIndex) op.region = op.segment = last_ = static_cast<int32_t>(id);
    return {};
  }

  Status Blame() {
    const std::vector<int32_t> unsupported = UnsupportedOps(plan_);
    for (int32_t i = 0; i < std::ssize(plan_.ops); ++i) {
      PlanOp& op = plan_.ops[i];
      if (op.why != Why::kStranded) continue;
      const int32_t step = placements_[i]->blame;
      const int64_t rank = CountBefore(unsupported, i) + step - (step > 0 ? 1 : 0);
      if (rank < 0 || rank >= std::ssize(unsupported)) return Damaged("by");
      op.blame = unsupported[rank];
      op.cause = plan_.ops[op.blame].cause;
      plan_.causes[op.cause].stranded.push_back(i);
    }
    return {};
  }

  Status FinishSegments() {
    for (Segment& segment : plan_.segments) {
      if (segment.ops.empty()) return Damaged("segments");
      plan_.regions.push_back({segment.device, static_cast<int32_t>(plan_.regions.size())});
      ++(*TotalOf(DeviceName(segment.device)))->segments;
      if (segment.device == plan_.accelerator) continue;
      for (const int32_t position : segment.ops) {
        const PlanOp& op = plan_.ops[position];
        const bool is_first_refusal = op.why == Why::kUnsupported && segment.unsupported++ == 0;
        if (is_first_refusal || segment.cause == kNoIndex) segment.cause = op.cause;
      }
    }
    return {};
  }

  const std::vector<const OpPlacement*>& placements_;
  Plan& plan_;
  llvm::StringMap<int32_t> causes_;
  llvm::StringMap<int32_t> findings_;
  int64_t most_segments_ = 0;
  int32_t last_ = kNoIndex;
};

}  // namespace

Json PlacementJson(const OpPlacement& placement) {
  Json json = {{"on", TextOrNull(placement.device)}};
  if (placement.why != Why::kOffloaded && placement.why != Why::kFolded)
    json["why"] = WhyName(placement.why);
  if (!placement.rule.empty()) json["rule"] = placement.rule;
  if (placement.blame != 0) json["by"] = placement.blame;
  if (placement.unknown) json["unknown"] = true;
  if (!placement.tie.empty()) json["tie"] = placement.tie;
  if (placement.confidence) json["confidence"] = ConfidenceName(*placement.confidence);
  for (const Seat& seat : placement.seats) {
    json["segments"].push_back(Json::array({seat.step, seat.device}));
    if (!seat.function.empty()) json["segments"].back().push_back(seat.function);
  }
  if (!placement.findings.empty()) json["findings"] = placement.findings;
  return json;
}

Result<OpPlacement> ReadPlacement(const nlohmann::json& json) {
  if (!json.contains("on")) return Damaged("on");
  OpPlacement placement{.device = TextOf(Member(json, "on")),
                        .rule = TextOf(Member(json, "rule")),
                        .blame = StepOf(Member(json, "by")).value_or(0),
                        .unknown = Member(json, "unknown") == true,
                        .tie = TextOf(Member(json, "tie")),
                        .confidence = ParseEnum(TextOf(Member(json, "confidence")), ConfidenceName,
                                                Confidence::kUnsure)};
  const auto why =
      ParseEnum(TextOf(Member(json, "why"), WhyName(Why::kOffloaded)), WhyName, Why::kFolded);
  if (!why) return Damaged("why");
  placement.why = *why;
  for (const nlohmann::json& seat : Member(json, "segments")) {
    if (!seat.is_array() || seat.size() < 2 || !StepOf(seat[0])) return Damaged("segments");
    placement.seats.push_back(
        {*StepOf(seat[0]), TextOf(seat[1]), seat.size() > 2 ? TextOf(seat[2]) : ""});
  }
  for (const nlohmann::json& key : Member(json, "findings"))
    placement.findings.push_back(TextOf(key));
  return placement;
}

Confidence UsualConfidence(const Plan& plan) {
  std::array<int64_t, 3> counts = {};
  for (const PlanOp& op : plan.ops) {
    if (op.device) ++counts[static_cast<size_t>(SideConfidence(plan, op))];
  }
  return static_cast<Confidence>(std::ranges::max_element(counts) - counts.begin());
}

std::vector<OpPlacement> PlacementsOf(const Plan& plan, const RuleKeys& keys) {
  const Confidence usual = UsualConfidence(plan);
  const std::vector<int32_t> unsupported = UnsupportedOps(plan);
  std::vector<OpPlacement> placements(plan.ops.size());
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    const PlanOp& op = plan.ops[i];
    if (!op.device) continue;
    OpPlacement& placement = placements[i];
    placement.device = DeviceName(*op.device);
    placement.why = op.why;
    placement.unknown = op.unknown;
    if (op.blame != kNoIndex) {
      placement.blame = static_cast<int32_t>(CountBefore(unsupported, op.blame) -
                                             CountBefore(unsupported, i) + (op.blame > i ? 1 : 0));
    } else if (op.cause != kNoIndex) {
      placement.rule = keys.causes[op.cause];
    }
    if (op.margin == Margin::kTie) placement.tie = DeviceName(*op.runner_up);
    if (const Confidence own = SideConfidence(plan, op); own != usual) placement.confidence = own;
  }
  for (size_t i = 0; i < plan.findings.size(); ++i) {
    for (const int32_t op : plan.findings[i].ops)
      placements[op].findings.push_back(keys.findings[i]);
  }
  AddSeats(plan, placements);
  return placements;
}

Status ApplyPlacements(const std::vector<const OpPlacement*>& placements, const RuleKeys& keys,
                       Confidence usual, Plan& plan) {
  return Placer(placements, keys, plan).Run(usual);
}

}  // namespace seamline::baseline
