#include "tools/report/plan/batch.h"

#include <algorithm>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// A blocker, else the refusal whose fix would win most.
std::string MainProblem(const Plan& plan) {
  if (!plan.findings.empty() && plan.findings.front().kind == FindingKind::kBlocker) {
    return "blocker: " + plan.findings.front().about.rule;
  }
  if (plan.causes.empty() || plan.causes.front().why != Why::kUnsupported) return "";
  return OpTypesText(plan, plan.causes.front().ops, 1);
}

Table MakeTable(const std::vector<BatchEntry>& entries) {
  Table table({{"model", Align::kLeft, 40},
               {"case"},
               {"ops", Align::kRight},
               {"cost offloaded", Align::kRight},
               {"switches", Align::kRight},
               {"latency", Align::kRight},
               {"main fallback", Align::kLeft, 28},
               {"confidence"}});
  for (const BatchEntry& entry : entries) {
    if (!entry.error.empty()) table.Add({entry.path, Cell("error", Tone::kBad)});
    for (const BatchEntry::Case& one : entry.cases) {
      std::vector<Cell> row = {entry.path, one.label};
      row.insert(row.end(), one.cells.begin(), one.cells.end());
      table.Add(std::move(row));
    }
  }
  return table;
}

}  // namespace

std::vector<BatchEntry::Case> SummariseCases(const Matrix& matrix) {
  std::vector<BatchEntry::Case> cases;
  for (size_t i = 0; i < matrix.plans.size(); ++i) {
    const Plan& plan = matrix.plans[i];
    cases.push_back({matrix.labels[i],
                     {std::to_string(plan.ops.size()), FormatShare(plan.OffloadedCost()),
                      std::to_string(plan.switches.size()), LatencyText(plan), MainProblem(plan),
                      std::string(PlanConfidence(plan))},
                     DumpJsonLine(CaseJson(matrix, i))});
  }
  return cases;
}

std::string BatchText(const std::vector<BatchEntry>& entries, const Style& style) {
  return MakeTable(entries).Text(style);
}

std::string BatchCsv(const std::vector<BatchEntry>& entries) { return MakeTable(entries).Csv(); }

std::string BatchJson(const std::vector<BatchEntry>& entries) {
  JsonWriter out;
  out.AddList("models", entries.size(), [&](size_t i) {
    const BatchEntry& entry = entries[i];
    Json json = {{"path", entry.path},
                 {"error", entry.error.empty() ? Json() : Json(entry.error)},
                 {"cases", Json::array()}};
    for (const BatchEntry::Case& one : entry.cases) json["cases"].push_back(Json::parse(one.json));
    return json;
  });
  return out.Finish();
}

}  // namespace seamline
