#include "tools/report/plan/matrix.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/analyses/sweep.h"
#include "passes/plan/plan_json.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kMaxGroups = 12;

// The op in case `i`, or null if that case does not have it.
const PlanOp* OpIn(const Matrix& matrix, const Disagreement& one, size_t i) {
  return one.positions[i] == kNoIndex ? nullptr : &matrix.plans[i].ops[one.positions[i]];
}

size_t FirstCase(const Disagreement& one) {
  return std::ranges::find_if(one.positions, [](int32_t at) { return at != kNoIndex; }) -
         one.positions.begin();
}

std::string_view DeviceIn(const PlanOp* op) {
  if (op == nullptr) return "";
  return op->device ? DeviceName(*op->device) : "folded";
}

// Whether the op moves only between compute units, of which some exclude a device that it ran on.
bool MovedByUnits(const Matrix& matrix, const Disagreement& one) {
  bool excluded = false;
  for (size_t i = 0; i < matrix.plans.size(); ++i) {
    for (size_t j = 0; j < matrix.plans.size(); ++j) {
      const PlanOp* here = OpIn(matrix, one, i);
      const PlanOp* there = OpIn(matrix, one, j);
      if (here == nullptr || there == nullptr || !here->device || here->device == there->device) {
        continue;
      }
      if (matrix.plans[i].units == matrix.plans[j].units) return false;
      const auto& allowed = matrix.plans[j].totals.devices;
      excluded |= std::ranges::count(allowed, *here->device, &DeviceTotal::device) == 0;
    }
  }
  return excluded;
}

// The first refusal that sets the cases apart: one that holds in some of them only.
std::string Distinction(const Matrix& matrix, const Disagreement& one) {
  std::string refusal;
  bool accepted = false;
  for (size_t i = 0; i < matrix.plans.size(); ++i) {
    const PlanOp* op = OpIn(matrix, one, i);
    if (op == nullptr) continue;
    accepted |= op->why != Why::kUnsupported;
    if (op->why == Why::kUnsupported && refusal.empty() && !op->reasons.empty()) {
      refusal = matrix.plans[i].causes[op->cause].refusal.rule;
    }
  }
  if (accepted && !refusal.empty()) return refusal;
  return MovedByUnits(matrix, one) ? "compute units" : "cost";
}

std::string CasesText(const Matrix& matrix, const Style& style) {
  std::vector<Column> columns = {{""}, {"case"}};
  std::vector<Device> devices;
  for (const Plan& plan : matrix.plans) {
    for (const DeviceTotal& total : plan.totals.devices) {
      if (std::ranges::count(devices, total.device) > 0) continue;
      devices.push_back(total.device);
      columns.push_back({fmt::format("{} ops", DeviceLabel(total.device)), Align::kRight});
    }
  }
  for (const char* heading : {"cost offloaded", "switches", "confidence", "latency", "blockers"}) {
    columns.push_back({heading, Align::kRight});
  }
  Table table(std::move(columns));
  std::string caveats;
  for (size_t i = 0; i < matrix.plans.size(); ++i) {
    const Plan& plan = matrix.plans[i];
    std::vector<Cell> row = {std::to_string(i + 1), matrix.labels[i]};
    for (const Device device : devices) {
      const auto total = std::ranges::find(plan.totals.devices, device, &DeviceTotal::device);
      row.emplace_back(total == plan.totals.devices.end() ? "-" : FormatCount(total->ops));
    }
    const auto blockers =
        std::ranges::count(plan.findings, FindingKind::kBlocker, &PlanFinding::kind);
    row.emplace_back(FormatShare(plan.OffloadedCost()));
    row.emplace_back(std::to_string(plan.switches.size()));
    row.emplace_back(PlanConfidence(plan));
    row.emplace_back(LatencyText(plan));
    row.emplace_back(std::to_string(blockers), blockers > 0 ? Tone::kBad : Tone::kPlain);
    table.Add(std::move(row));
    const std::string caveat = Wrap(Printable(plan.target + ": " + plan.caveat), style.width, "  ");
    if (!plan.caveat.empty() && caveats.find(caveat) == std::string::npos) caveats += caveat;
  }
  if (const std::string basis = LatencyBasis(matrix.plans.front()); !basis.empty()) {
    caveats.insert(0, Wrap("latency: " + Printable(basis), style.width, "  "));
  }
  return table.Text(style, 2) + (caveats.empty() ? "" : "\n") + caveats;
}

// Ops that move alike, for the same reason, share a row; the largest groups come first.
std::vector<std::vector<const Disagreement*>> Group(const Matrix& matrix,
                                                    const std::vector<Disagreement>& all,
                                                    bool singly) {
  std::vector<std::vector<const Disagreement*>> groups;
  std::map<std::string, size_t> by_key;
  for (const Disagreement& one : all) {
    std::string key = singly ? std::to_string(groups.size()) : Distinction(matrix, one);
    for (size_t i = 0; i < matrix.plans.size(); ++i)
      key += fmt::format(" {}", DeviceIn(OpIn(matrix, one, i)));
    const auto [entry, added] = by_key.try_emplace(key, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(&one);
  }
  std::ranges::stable_sort(groups,
                           [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return groups;
}

}  // namespace

std::string MatrixText(const Matrix& matrix, const Style& style, bool all_ops) {
  std::string text = style.Paint(Tone::kBold, Printable(matrix.plans.front().model)) + "\n\n" +
                     CasesText(matrix, style);
  const std::vector<Disagreement> all = FindDisagreements(matrix.plans);
  if (all.empty()) return text + "\nNo op changes device.\n";

  std::vector<Column> columns = {{"ops", Align::kLeft, 44}, {"first", Align::kLeft, 28}};
  for (size_t i = 0; i < matrix.plans.size(); ++i) columns.push_back({std::to_string(i + 1)});
  columns.push_back({"because of"});
  Table table(std::move(columns));
  auto groups = Group(matrix, all, all_ops);
  const size_t hidden = all_ops ? 0 : groups.size() - std::min(groups.size(), kMaxGroups);
  groups.resize(groups.size() - hidden);
  for (const auto& group : groups) {
    const size_t first = FirstCase(*group.front());
    std::vector<int32_t> ops;
    ops.reserve(group.size());
    for (const Disagreement* one : group) ops.push_back(one->positions[first]);
    const Plan& plan = matrix.plans[first];
    std::vector<Cell> row = {OpTypesText(plan, ops, 2), DisplayName(plan.ops[ops.front()])};
    for (size_t i = 0; i < matrix.plans.size(); ++i) {
      const PlanOp* op = OpIn(matrix, *group.front(), i);
      row.push_back(op != nullptr && op->device ? Cell(*op->device) : Cell(DeviceIn(op)));
    }
    row.emplace_back(Distinction(matrix, *group.front()));
    table.Add(std::move(row));
  }
  const auto count = static_cast<int64_t>(all.size());
  text += "\n" + style.Paint(Tone::kBold, Plural(count, "op changes device", "ops change device")) +
          "\n" + table.Text(style, 2);
  if (hidden > 0)
    text += fmt::format("  and {} more; --ops lists every op\n",
                        Plural(static_cast<int64_t>(hidden), "group"));
  return text;
}

Json CaseJson(const Matrix& matrix, size_t i) {
  Json json = {{"label", matrix.labels[i]}};
  json.update(PlanSummaryJson(matrix.plans[i]));
  json["blockers"] = Json::array();
  for (const PlanFinding& finding : matrix.plans[i].findings) {
    if (finding.kind != FindingKind::kBlocker) continue;
    json["blockers"].push_back(RefusalJson(finding.about));
  }
  return json;
}

std::string MatrixJson(const Matrix& matrix) {
  JsonWriter out;
  out.Add("model", matrix.plans.front().model);
  out.AddList("cases", matrix.plans.size(), [&](size_t i) { return CaseJson(matrix, i); });
  const std::vector<Disagreement> all = FindDisagreements(matrix.plans);
  out.AddList("differences", all.size(), [&](size_t n) {
    const size_t first = FirstCase(all[n]);
    const Json full = PlanOpJson(matrix.plans[first], *OpIn(matrix, all[n], first));
    Json json;
    for (const char* key : {"function", "path", "subgraph", "index", "op", "output"}) {
      if (full.contains(key)) json[key] = full[key];
    }
    for (size_t i = 0; i < matrix.plans.size(); ++i) {
      const PlanOp* op = OpIn(matrix, all[n], i);
      const bool runs = op != nullptr && op->device;
      json["devices"].push_back(runs ? Json(DeviceName(*op->device)) : Json());
      json["why"].push_back(runs ? Json(WhyName(op->why)) : Json());
    }
    return json;
  });
  return out.Finish();
}

std::string MatrixCsv(const Matrix& matrix) {
  std::vector<Column> columns = {{"function"}, {"index"}, {"op"}, {"output"}};
  for (const std::string& label : matrix.labels) columns.push_back({label});
  Table table(std::move(columns));
  for (const Disagreement& one : FindDisagreements(matrix.plans)) {
    const Layer& layer = OpIn(matrix, one, FirstCase(one))->layer;
    std::vector<Cell> row = {layer.function.str(), std::to_string(layer.index), layer.type.base(),
                             layer.output.str()};
    for (size_t i = 0; i < matrix.plans.size(); ++i)
      row.emplace_back(DeviceIn(OpIn(matrix, one, i)));
    table.Add(std::move(row));
  }
  return table.Csv();
}

}  // namespace seamline
