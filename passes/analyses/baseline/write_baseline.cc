#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/baseline/baseline.h"
#include "passes/analyses/baseline/saved_graph.h"
#include "passes/analyses/baseline/saved_placement.h"
#include "passes/plan/interface.h"
#include "passes/plan/plan_json.h"
#include "passes/plan/saved_plan.h"
#include "passes/target/target.h"

namespace seamline {
namespace baseline {
namespace {

using Plans = std::vector<const Plan*>;
using Lines = std::vector<std::string>;

// A figure that is only shown, or weighed against others.
constexpr int kShownDigits = 4;
// A latency: it must pass a limit of 0% against itself.
constexpr int kHeldDigits = 7;

// A list or an object, with a line for each of its parts.
std::string Block(std::string_view brackets, const Lines& parts, size_t depth) {
  if (parts.empty()) return std::string(brackets);
  const std::string indent(depth, ' ');
  return fmt::format("{0}\n{2} {3}\n{2}{1}", brackets[0], brackets[1], indent,
                     Join(parts, ",\n " + indent));
}

std::string Keyed(std::string_view key, std::string_view text) {
  return fmt::format("{}: {}", DumpJsonLine(key), text);
}

// What many cases refer to, each under a key of its own.
class Table {
 public:
  // The same entry gets the same key, unless it is `taken`.
  std::string Add(const std::string& name, const Json& entry,
                  const std::set<std::string>& taken = {}) {
    const std::string text = DumpJsonLine(entry);
    for (int n = 1;; ++n) {
      std::string key = n == 1 ? name : fmt::format("{}#{}", name, n);
      if (!taken.contains(key) && entries_.try_emplace(key, text).first->second == text) return key;
    }
  }

  std::string Text() const {
    Lines lines;
    lines.reserve(entries_.size());
    for (const auto& [key, text] : entries_) lines.push_back(Keyed(key, text));
    return Block("{}", lines, 1);
  }

 private:
  std::map<std::string, std::string> entries_;
};

// The members of a plan's summary that do not depend on the model.
Json TargetJson(const Plan& plan) {
  Json json = PlanSummaryJson(plan);
  for (const char* key :
       {"model", "format", "functions", "merge_regions", "confidence", "probability"})
    json.erase(key);
  Json devices = json["totals"]["devices"];
  for (Json& device : devices) {
    for (const char* key : {"ops", "segments", "cost", "ms", "latency_ms"}) device.erase(key);
  }
  json["totals"] = {{"devices", std::move(devices)}};
  json["estimate"] = {{"label", plan.estimate_label}, {"is_latency", plan.estimate_is_latency}};
  for (const Figure& figure : plan.totals.figures) {
    json["figures"].push_back({{"key", figure.key.str()},
                               {"label", figure.label.str()},
                               {"unit", kFigureUnitNames[static_cast<size_t>(figure.unit)]}});
  }
  return json;
}

void AddTotals(const Plan& plan, Json& line) {
  const Totals& totals = plan.totals;
  line["switches"] = plan.switches.size();
  if (const std::optional<Offload> offload = MeasureOffload(plan)) {
    line[offload->by_arithmetic ? "offloaded_arithmetic" : "offloaded"] =
        Rounded(offload->share, kShownDigits);
  }
  if (totals.latency_ms) line["latency_ms"] = Rounded(totals.latency_ms, kHeldDigits);
  if (const std::optional<TimeRange>& range = totals.latency_range_ms) {
    line["range_ms"] = {Rounded(range->low, kShownDigits), Rounded(range->high, kShownDigits)};
  }
  if (totals.ms) line["ms"] = Rounded(totals.ms, kHeldDigits);
  if (totals.overhead_ms > 0) line["overhead_ms"] = Rounded(totals.overhead_ms, kShownDigits);
  for (const DeviceTotal& total : totals.devices) {
    if (total.cost == 0 && total.latency_ms == 0) continue;
    line["devices"][std::string(DeviceName(total.device))] = {
        Rounded(total.cost, kShownDigits), Rounded(total.latency_ms, kShownDigits)};
  }
  if (totals.uncosted_ops > 0) line["uncosted_ops"] = totals.uncosted_ops;
  line["crossing_bytes"] = totals.crossing_bytes;
  line["weight_bytes"] = totals.weight_bytes;
  for (const Figure& figure : totals.figures)
    line["figures"][std::string(figure.key.str())] = Rounded(figure.value, 12);
  if (plan.probability) line["probability"] = Rounded(plan.probability, kShownDigits);
}

// The placement that most cases have, and then the others with their cases.
void AddPlacements(const std::vector<const OpPlacement*>& by_case, Json& line) {
  llvm::SmallMapVector<const OpPlacement*, std::vector<std::array<size_t, 2>>, 2> ranges;
  for (size_t i = 0; i < by_case.size(); ++i) {
    auto& own = ranges[by_case[i]];
    if (own.empty() || own.back()[1] + 1 != i) own.push_back({i, i});
    own.back()[1] = i;
  }
  const OpPlacement* usual = std::ranges::max_element(ranges, {}, [&](const auto& entry) {
                               return llvm::count(by_case, entry.first);
                             })->first;
  line.update(PlacementJson(*usual));
  for (const auto& [placement, cases] : ranges) {
    if (placement == usual) continue;
    line["except"].push_back({{"cases", cases}});
    line["except"].back().update(PlacementJson(*placement));
  }
}

// Plans that share a graph, in the order of the first of each.
std::vector<Plans> ByGraph(const Plans& plans) {
  std::vector<Plans> graphs;
  std::map<std::vector<std::string>, std::vector<size_t>> of_functions;
  for (const Plan* plan : plans) {
    std::vector<size_t>& known = of_functions[plan->functions];
    auto same =
        llvm::find_if(known, [&](size_t i) { return HaveOneGraph(*graphs[i].front(), *plan); });
    if (same == known.end()) {
      same = known.insert(same, graphs.size());
      graphs.emplace_back();
    }
    graphs[*same].push_back(plan);
  }
  return graphs;
}

class Writer {
 public:
  std::string Run(llvm::ArrayRef<const Plan*> plans) {
    Lines models;
    while (!plans.empty()) {
      const auto own =
          plans.take_while([&](const Plan* plan) { return plan->model == plans.front()->model; });
      models.push_back(ModelText(own.vec()));
      plans = plans.drop_front(own.size());
    }
    return Block("{}",
                 {Keyed("schema", std::to_string(kJsonSchema)),
                  Keyed("baseline_version", std::to_string(kBaselineVersion)),
                  Keyed("targets", targets_.Text()), Keyed("rules", rules_.Text()),
                  Keyed("models", Block("[]", models, 1))},
                 0) +
           "\n";
  }

 private:
  std::string ModelText(const Plans& plans) {
    Lines members = {Keyed("model", DumpJsonLine(plans.front()->model)),
                     Keyed("format", DumpJsonLine(plans.front()->format))};
    if (const auto offered = InterfaceOf(plans)) {
      const Json interface = InterfaceJson(*offered);
      Lines functions;
      for (const Json& function : interface["functions"])
        functions.push_back(DumpJsonLine(function));
      members.push_back(
          Keyed("interface", Block("{}",
                                   {Keyed("by_position", DumpJsonLine(offered->by_position)),
                                    Keyed("functions", Block("[]", functions, 4))},
                                   3)));
    }
    Lines graphs;
    for (const Plans& cases : ByGraph(plans)) graphs.push_back(GraphText(cases));
    members.push_back(Keyed("graphs", Block("[]", graphs, 3)));
    return Block("{}", members, 2);
  }

  std::string GraphText(const Plans& plans) {
    std::set<OpPlacement> distinct;
    std::vector<std::vector<const OpPlacement*>> placements(plans.front()->ops.size());
    std::vector<Json> rules(plans.size(), Json::object());
    for (size_t n = 0; n < plans.size(); ++n) {
      std::vector<OpPlacement> own = PlacementsOf(*plans[n], AddRules(*plans[n], rules[n]));
      for (size_t i = 0; i < own.size(); ++i) {
        const bool repeats = n > 0 && *placements[i].back() == own[i];
        placements[i].push_back(repeats ? placements[i].back()
                                        : &*distinct.insert(std::move(own[i])).first);
      }
    }
    GraphWriter graph(plans);
    const Json inputs = graph.Inputs();
    Lines ops;
    for (int32_t i = 0; i < std::ssize(placements); ++i) {
      Json line = graph.Op(i);
      AddPlacements(placements[i], line);
      ops.push_back(DumpJsonLine(line));
    }
    const Json outputs = graph.Outputs();
    Lines cases;
    for (size_t n = 0; n < plans.size(); ++n) {
      const Plan& plan = *plans[n];
      const std::string name =
          plan.units_name() == kAllUnits ? plan.target : plan.target + " " + plan.units;
      Json line = {{"target", targets_.Add(name, TargetJson(plan))}};
      if (Json sizes = graph.Sizes(n); !sizes.empty()) line["sizes"] = std::move(sizes);
      AddTotals(plan, line);
      line["confidence"] = ConfidenceName(UsualConfidence(plan));
      line.update(rules[n]);
      cases.push_back(DumpJsonLine(line));
    }
    return Block("{}",
                 {Keyed("functions", DumpJsonLine(plans.front()->functions)),
                  Keyed("cases", Block("[]", cases, 5)), Keyed("inputs", DumpJsonLine(inputs)),
                  Keyed("ops", Block("[]", ops, 5)), Keyed("outputs", DumpJsonLine(outputs))},
                 4);
  }

  // The table has what a rule always says. Words that hold a value go with the case, in `line`.
  RuleKeys AddRules(const Plan& plan, Json& line) {
    std::set<std::string> taken;
    const auto add = [&](const char* list, std::string_view kind, const Refusal& refusal,
                         const std::vector<int32_t>& ops) {
      Json entry = {{"kind", kind}};
      entry.update(RefusalJson(refusal));
      Json values = Json::object();
      std::string name = refusal.rule;
      if (!refusal.found.empty()) {
        for (const char* key : {"message", "found", "limit"}) {
          if (entry.contains(key)) values[key] = entry[key];
          entry.erase(key);
        }
      } else if (!ops.empty()) {
        // One rule may refuse many types of op, each in words of its own.
        const std::string_view type = plan.ops[ops.front()].layer.type.base();
        if (refusal.message.ends_with(type)) name += fmt::format("/{}", type);
      }
      const std::string& key = *taken.insert(rules_.Add(name, entry, taken)).first;
      line[list].push_back(values.empty() ? Json(key) : Json::array({key, values}));
      return key;
    };
    RuleKeys keys;
    for (const Cause& cause : plan.causes)
      keys.causes.push_back(add("causes", WhyName(cause.why), cause.refusal, cause.ops));
    for (const PlanFinding& finding : plan.findings) {
      keys.findings.push_back(
          add("findings", FindingKindName(finding.kind), finding.about, finding.ops));
    }
    return keys;
  }

  Table targets_;
  Table rules_;
};

}  // namespace
}  // namespace baseline

std::string BaselineName(const std::string& path) {
  const std::string name =
      (std::filesystem::path(path) / "").lexically_normal().parent_path().string();
  return Json::parse(DumpJsonLine(name));  // JSON cannot hold bytes that are not UTF-8
}

std::string BaselineJson(llvm::ArrayRef<const Plan*> plans) {
  return baseline::Writer().Run(plans);
}

}  // namespace seamline
