#include "tools/report/commands/what_if.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr std::string_view kCaveat =
    "Accuracy is not assessed: pruning and clustering lose some, and usually need retraining. "
    "CPU operators are not counted.";

Cell Change(double before, double after) {
  const double percent = before > 0 ? std::round(100 * (after / before - 1)) : 0;
  if (percent == 0) return {};
  return {fmt::format("{:+.0f}%", percent), percent < 0 ? Tone::kGood : Tone::kWarning};
}

Cell Change(int64_t before, int64_t after) {
  return Change(static_cast<double>(before), static_cast<double>(after));
}

// Cycles can pass what an integer holds only in a model that no device could run.
int64_t Whole(double value) { return std::llround(std::min(value, 0x1p62)); }

Json EstimateJson(const WhatIfReport& report, const ethos::ModelEstimate& estimate) {
  return {{"cycles", Whole(estimate.cycles)},
          {"ms", Rounded(Milliseconds(report.hardware, estimate.cycles))},
          {"macs", Whole(estimate.macs)},
          {"sram_bytes", estimate.sram_bytes},
          {"flash_bytes", estimate.flash_bytes},
          {"dram_bytes", estimate.dram_bytes},
          {"constant_bytes", estimate.constant_bytes}};
}

std::vector<std::string> Blockers(const Plan& plan) {
  std::vector<std::string> messages;
  for (const PlanFinding& finding : plan.findings) {
    if (finding.kind == FindingKind::kBlocker) messages.push_back(finding.about.message);
  }
  return messages;
}

}  // namespace

Document WhatIfDocument(const WhatIfReport& report) {
  const ethos::WhatIf& what_if = report.what_if;
  Document document;
  document.Line({{report.plan.model, Tone::kBold}, " on " + TargetText(report.plan)});
  for (const std::string& message : Blockers(report.plan)) document.Paragraph(message, "Blocker: ");
  if (what_if.layers.empty()) {
    document.Paragraph("Nothing to prune or cluster: " + what_if.reason + ".");
    return document;
  }

  const bool dram = report.hardware.external.kind == ethos::Memory::Kind::kDram;
  const Column change = {"", Align::kRight};
  Table table({{"setting"},
               {dram ? "constants in DRAM" : "flash", Align::kRight},
               change,
               {"cycles", Align::kRight},
               change,
               {"time", Align::kRight},
               {"SRAM peak", Align::kRight},
               change});
  const ethos::ModelEstimate& before = what_if.outcomes.front().estimate;
  for (const auto& [setting, after] : what_if.outcomes) {
    table.Add({setting.Name(), FormatBytes(after.constant_bytes),
               Change(before.constant_bytes, after.constant_bytes),
               FormatCount(Whole(after.cycles)), Change(before.cycles, after.cycles),
               FormatMs(Milliseconds(report.hardware, after.cycles)), FormatBytes(after.sram_bytes),
               Change(before.sram_bytes, after.sram_bytes)});
  }
  document.Line(
      {fmt::format("Changing the weights of {}:", Plural(std::ssize(what_if.layers), "layer"))});
  document.Gap();
  document.Add(std::move(table));
  document.Gap();
  document.Paragraph(kCaveat);
  return document;
}

std::string WhatIfJson(const WhatIfReport& report) {
  Json document = NewDocument();
  document["model"] = report.plan.model;
  document["target"] = report.plan.target;
  document["accuracy_assessed"] = false;
  document["reason"] = report.what_if.reason.empty() ? Json() : Json(report.what_if.reason);
  document["blockers"] = Blockers(report.plan);
  Json& settings = document["settings"] = Json::array();
  for (const auto& [change, estimate] : report.what_if.outcomes) {
    settings.push_back({{"name", change.Name()},
                        {"prune", change.two_of_four    ? Json("2:4")
                                  : change.sparsity > 0 ? Json(change.sparsity)
                                                        : Json()},
                        {"cluster", change.clusters > 0 ? Json(change.clusters) : Json()},
                        {"estimate", EstimateJson(report, estimate)}});
  }
  Json& layers = document["layers"] = Json::array();
  for (const OpId op : report.what_if.layers) {
    const Layer& layer = report.module[report.module[op].origins.front()];
    Json cycles = Json::array();
    Json bytes = Json::array();
    for (const ethos::WhatIf::Outcome& outcome : report.what_if.outcomes) {
      cycles.push_back(Whole(outcome.estimate.ops[op].cycles));
      bytes.push_back(outcome.estimate.ops[op].weight_bytes);
    }
    layers.push_back({{"function", layer.function.str()},
                      {"index", layer.index},
                      {"op", layer.type.base()},
                      {"output", layer.output},
                      {"cycles", cycles},
                      {"encoded_weight_bytes", bytes}});
  }
  return DumpJson(document);
}

std::string WhatIfCsv(const WhatIfReport& report) {
  std::vector<Column> columns = {{"setting"}};
  const Json keys = EstimateJson(report, {});
  for (const auto& item : keys.items()) columns.push_back({item.key()});
  Table table(columns);
  for (const ethos::WhatIf::Outcome& outcome : report.what_if.outcomes) {
    std::vector<Cell> row = {outcome.change.Name()};
    for (const Json& value : EstimateJson(report, outcome.estimate)) row.emplace_back(value.dump());
    table.Add(row);
  }
  return table.Csv();
}

}  // namespace seamline
