#include <llvm/ADT/STLExtras.h>

#include <array>
#include <map>
#include <set>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/json.h"
#include "passes/analyses/baseline/baseline.h"
#include "passes/analyses/baseline/saved_graph.h"
#include "passes/analyses/baseline/saved_placement.h"
#include "passes/plan/interface.h"
#include "passes/plan/saved_plan.h"

namespace seamline {
namespace baseline {
namespace {

using nlohmann::json;

// A graph, and where its ops run in each of its cases.
class PlacedGraph {
 public:
  Status Read(const json& entry) {
    SL_TRY(graph_.Read(entry));
    for (const json& line : entry["ops"]) {
      SL_ASSIGN(OpPlacement usual, ReadPlacement(line));
      for (const json& other : Member(line, "except")) SL_TRY(ReadException(other));
      usual_.push_back(&*distinct_.insert(std::move(usual)).first);
    }
    return {};
  }

  const SavedGraph& graph() const { return graph_; }

  std::vector<const OpPlacement*> PlacementsIn(int64_t number) const {
    std::vector<const OpPlacement*> placements = usual_;
    for (const Exception& one : exceptions_) {
      if (one.first <= number && number <= one.last) placements[one.op] = one.placement;
    }
    return placements;
  }

 private:
  struct Exception {
    size_t op;
    int64_t first;  // case
    int64_t last;
    const OpPlacement* placement;
  };

  Status ReadException(const json& entry) {
    SL_ASSIGN(OpPlacement read, ReadPlacement(entry));
    const OpPlacement* placement = &*distinct_.insert(std::move(read)).first;
    for (const json& range : Member(entry, "cases")) {
      if (!range.is_array() || range.size() != 2 || !CountOf(range[0]) || !CountOf(range[1])) {
        return Damaged("except");
      }
      exceptions_.push_back({usual_.size(), *CountOf(range[0]), *CountOf(range[1]), placement});
    }
    return {};
  }

  SavedGraph graph_;
  std::set<OpPlacement> distinct_;
  std::vector<const OpPlacement*> usual_;  // by op
  std::vector<Exception> exceptions_;
};

std::array<double, 2> PairOf(const json& pair) {
  if (!pair.is_array() || pair.size() != 2) return {};
  return {NumberOf(pair[0]).value_or(0), NumberOf(pair[1]).value_or(0)};
}

void ReadTotals(const json& line, Plan& plan) {
  Totals& totals = plan.totals;
  totals.latency_ms = NumberOf(Member(line, "latency_ms"));
  if (const auto [low, high] = PairOf(Member(line, "range_ms")); line.contains("range_ms")) {
    totals.latency_range_ms = {low, high};
  }
  totals.ms = NumberOf(Member(line, "ms"));
  totals.overhead_ms = NumberOf(Member(line, "overhead_ms")).value_or(0);
  for (DeviceTotal& total : totals.devices) {
    const auto [cost, latency_ms] =
        PairOf(Member(Member(line, "devices"), DeviceName(total.device)));
    total.cost = cost;
    total.ms = cost * (totals.ms.value_or(0) - totals.overhead_ms);
    total.latency_ms = latency_ms;
  }
  totals.uncosted_ops = CountOf(Member(line, "uncosted_ops")).value_or(0);
  totals.crossing_bytes = CountOf(Member(line, "crossing_bytes")).value_or(0);
  totals.weight_bytes = CountOf(Member(line, "weight_bytes")).value_or(0);
  for (Figure& figure : totals.figures) {
    figure.value = NumberOf(Member(Member(line, "figures"), figure.key.str())).value_or(0);
  }
  plan.probability = NumberOf(Member(line, "probability"));
}

Result<RuleKeys> ReadRules(const json& line, const json& table, Plan& plan) {
  RuleKeys keys;
  for (const bool is_cause : {true, false}) {
    for (const json& item : Member(line, is_cause ? "causes" : "findings")) {
      const bool has_values = item.is_array() && item.size() == 2 && item[1].is_object();
      const std::string key = TextOf(has_values ? item[0] : item);
      json entry = Member(table, key);
      const std::string kind = TextOf(Member(entry, "kind"));
      const auto why = ParseEnum(kind, WhyName, Why::kFolded);
      const auto finding = ParseEnum(kind, FindingKindName, FindingKind::kAdvice);
      if (is_cause ? !why : !finding) return Damaged(key);
      if (has_values) entry.update(item[1]);
      (is_cause ? keys.causes : keys.findings).push_back(key);
      if (is_cause) {
        plan.causes.push_back({*why, ReadRefusal(entry)});
      } else {
        plan.findings.push_back({*finding, ReadRefusal(entry)});
      }
    }
  }
  return keys;
}

Result<MeasuredPlan> Restore(Plan plan, const PlacedGraph& graph, const json& line, int64_t number,
                             const json& rules) {
  SL_TRY(graph.graph().FillAll(Member(line, "sizes"), plan));
  SL_ASSIGN(const RuleKeys keys, ReadRules(line, rules, plan));
  const auto usual =
      ParseEnum(TextOf(Member(line, "confidence")), ConfidenceName, Confidence::kUnsure);
  if (!usual) return Damaged("confidence");
  SL_TRY(ApplyPlacements(graph.PlacementsIn(number), keys, *usual, plan));
  ReadTotals(line, plan);
  // As after a merge of two baselines, which takes a line from each.
  if (CountOf(Member(line, "switches")) != std::ssize(plan.switches)) return Damaged("switches");
  std::optional<Offload> offload;
  if (const auto share = NumberOf(Member(line, {"offloaded", "offloaded_arithmetic"}))) {
    offload = {*share, !line.contains("offloaded")};
  }
  return MeasuredPlan{std::move(plan), offload};
}

class Reader {
 public:
  Reader(std::string path, const json& document)
      : path_(std::move(path)),
        document_(document),
        rules_(std::make_shared<const json>(Member(document, "rules"))) {}

  Result<std::vector<SavedCase>> Run() && {
    const std::optional<int64_t> version = CountOf(Member(document_, "baseline_version"));
    if (!version) return Damaged("baseline_version");
    if (*version != kBaselineVersion) {
      return Fail("this baseline has version {}, and this Seamline reads up to version {}",
                  *version, kBaselineVersion);
    }
    for (const auto& target : Member(document_, "targets").items()) {
      SL_ASSIGN(targets_[target.key()], ReadPlanSummary(target.value()));
    }
    for (const json& model : Member(document_, "models")) SL_TRY(ReadModel(model));
    if (cases_.empty()) return Damaged("models");
    return std::move(cases_);
  }

 private:
  Status ReadModel(const json& model) {
    SL_ASSIGN(const auto interface, ReadInterface(Member(model, "interface")));
    if (interface == nullptr) return Damaged("interface");
    for (const json& entry : Member(model, "graphs")) {
      const auto graph = std::make_shared<PlacedGraph>();
      SL_TRY(graph->Read(entry));
      int64_t number = 0;
      for (const json& line : Member(entry, "cases")) {
        const auto target = targets_.find(TextOf(Member(line, "target")));
        if (target == targets_.end()) return Damaged("target");
        const auto heading = std::make_shared<Plan>(target->second);
        heading->model = TextOf(Member(model, "model"));
        heading->format = TextOf(Member(model, "format"));
        heading->interface = interface;
        SL_TRY(graph->graph().FillInputs(Member(line, "sizes"), *heading));
        cases_.push_back({heading,
                          [heading, graph, line, number, rules = rules_,
                           path = path_]() -> Result<MeasuredPlan> {
                            Result<MeasuredPlan> plan =
                                Restore(*heading, *graph, line, number, *rules);
                            if (!plan.ok()) return plan.error().In(path);
                            return plan;
                          }});
        ++number;
      }
    }
    return {};
  }

  std::string path_;
  const json& document_;
  std::shared_ptr<const json> rules_;
  std::map<std::string, Plan> targets_;
  std::vector<SavedCase> cases_;
};

Result<std::vector<SavedCase>> ReadCases(const std::string& path, std::string_view text) {
  SL_ASSIGN(const json document, ParseJsonInput(text));
  SL_TRY(CheckSchema(document));
  if (document.contains("baseline_version")) return Reader(path, document).Run();
  SL_ASSIGN(std::vector<Plan> plans, ReadWholePlans(document));
  std::vector<SavedCase> cases;
  cases.reserve(plans.size());
  for (Plan& plan : plans) {
    const auto whole = std::make_shared<const Plan>(std::move(plan));
    cases.push_back({whole, [whole] { return Measured(*whole); }});
  }
  return cases;
}

}  // namespace
}  // namespace baseline

Result<std::vector<SavedCase>> ReadSavedCases(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  if (!HoldsJson(text)) return std::vector<SavedCase>();
  Result<std::vector<SavedCase>> cases = baseline::ReadCases(path, text);
  if (!cases.ok()) return cases.error().In(path);
  return cases;
}

}  // namespace seamline
