#include <array>
#include <optional>
#include <vector>

#include "ir/support/json_writer.h"
#include "passes/plan/plan_json.h"
#include "tools/report/commands/compare.h"
#include "tools/report/text/fallback_wording.h"

namespace seamline {
namespace {

Json ChangesJson(const Plan& plan, const std::vector<FallbackChange>& changes) {
  Json list = Json::array();
  for (const FallbackChange& change : changes) {
    const PlanOp& first = plan.ops[change.ops.front()];
    list.push_back(
        {{"why", WhyName(first.why)},
         {"tie", change.tie},
         {"cause",
          change.cause == kNoIndex ? Json() : RefusalJson(plan.causes[change.cause].refusal)},
         {"cost", first.cost || change.cost > 0 ? Rounded(change.cost) : Json()},
         {"latency_ms",
          first.latency_ms || change.latency_ms > 0 ? Rounded(change.latency_ms, 6) : Json()},
         {"ops", OpListJson(plan, change.ops)},
         {"stranded", OpListJson(plan, change.stranded)}});
  }
  return list;
}

Json ChangedPortJson(const Plan& plan, int32_t tensor) {
  if (tensor == kNoIndex) return {};
  return {{"name", plan.tensors[tensor].name}, {"type", plan.tensors[tensor].type.ToString()}};
}

Json ChangedFindingsJson(const Plan& plan, const std::vector<int32_t>& findings) {
  Json list = Json::array();
  for (const int32_t i : findings) list.push_back(RefusalJson(plan.findings[i].about));
  return list;
}

Json InterfaceChangesJson(const std::vector<InterfaceChange>& changes) {
  static constexpr std::array kEffects = {"breaks", "may-break", "extends"};
  Json list = Json::array();
  for (const InterfaceChange& change : changes) {
    list.push_back({{"kind", change.kind},
                    {"effect", kEffects[static_cast<size_t>(change.effect)]},
                    {"function", change.function},
                    {"port", TextOrNull(change.port)},
                    {"message", change.message}});
  }
  return list;
}

Json SideJson(const Plan& plan, const std::optional<Offload>& offload) {
  Json json = PlanSummaryJson(plan);
  if (offload && !offload->by_arithmetic && !plan.OffloadedCost())
    json["totals"]["offloaded_cost"] = Rounded(offload->share);
  return json;
}

Json PaceJson(const std::optional<Pace>& pace) {
  static constexpr std::array kVerdicts = {"faster", "same", "too-close", "slower"};
  if (!pace) return {};
  return {{"verdict", kVerdicts[static_cast<size_t>(pace->Judge())]},
          {"ratio", Rounded(pace->ratio(), 4)}};
}

}  // namespace

std::string ComparisonJson(const Comparison& comparison) {
  const Plan& before = comparison.before;
  const Plan& after = comparison.after;
  Json document = NewDocument();
  document["unchanged"] = comparison.unchanged();
  document["before"] = SideJson(before, comparison.before_offload);
  document["after"] = SideJson(after, comparison.after_offload);
  document["introduced"] = ChangesJson(after, comparison.introduced);
  document["fixed"] = ChangesJson(before, comparison.fixed);
  document["latency"] = PaceJson(comparison.pace);
  document["new_blockers"] = ChangedFindingsJson(after, BlockersOnlyIn(after, before));
  document["fixed_blockers"] = ChangedFindingsJson(before, BlockersOnlyIn(before, after));
  document["new_hazards"] = ChangedFindingsJson(after, comparison.new_hazards);
  document["fixed_hazards"] = ChangedFindingsJson(before, comparison.fixed_hazards);
  document["interface"] = InterfaceChangesJson(comparison.interface);
  Json& ports = document["ports"] = Json::array();
  for (const PortChange& port : comparison.ports) {
    ports.push_back({{"kind", port.is_input ? "input" : "output"},
                     {"before", ChangedPortJson(before, port.before)},
                     {"after", ChangedPortJson(after, port.after)}});
  }
  document["added"] = OpListJson(after, comparison.added);
  document["removed"] = OpListJson(before, comparison.removed);
  document["retyped"] = OpListJson(after, comparison.retyped);
  document["moved"] = OpListJson(after, comparison.moved);
  document["notes"] = comparison.notes;
  return DumpJson(document);
}

}  // namespace seamline
