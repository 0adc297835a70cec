#include "tools/report/commands/diff.h"

#include <optional>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/json_writer.h"

namespace seamline {
namespace {

Json DeviceJson(std::optional<Device> device) {
  return device ? Json(DeviceName(*device)) : Json();
}

Json DevicesJson(DeviceSet devices) {
  Json list = Json::array();
  for (const Device device : devices) list.push_back(DeviceName(device));
  return list;
}

Json OpJson(const Diff& diff, size_t position) {
  const PlanOp& planned = diff.predicted.ops[position];
  const DiffOp& op = diff.ops[position];
  Json json = {{"function", planned.layer.function.str()}, {"index", planned.layer.index}};
  if (!planned.layer.path.empty()) json["path"] = planned.layer.path.str();
  if (planned.subgraph != kNoIndex) json["subgraph"] = planned.subgraph;
  json["op"] = planned.layer.type.base();
  json["output"] = TextOrNull(planned.layer.output);
  json["predicted"] = DeviceJson(op.predicted);
  json["actual"] = DeviceJson(op.actual);
  json["cause"] = op.cause == Mismatch::kNone ? Json() : Json(MismatchName(op.cause));
  if (op.predicted) json["confidence"] = ConfidenceName(planned.confidence);
  json["cost"] = Rounded(op.cost);
  if (op.ms) json["ms"] = Rounded(op.ms);
  if (!op.detail.empty()) json["detail"] = op.detail;
  if (op.blame != kNoIndex) json["follows"] = DisplayName(diff.predicted.ops[op.blame]);
  if (!op.message.empty()) json["message"] = op.message;
  if (op.support_differs) {
    json["predicted_supported"] = DevicesJson(planned.supported);
    json["actual_supported"] = DevicesJson(*diff.record.ops[op.recorded].supported);
  }
  if (!planned.source.empty()) json["source"] = planned.source.str();
  return json;
}

Json RecordJson(const Diff& diff) {
  const Record& record = diff.record;
  Json json = {{"file", FileName(record.file)},
               {"format", record.format},
               {"chip", TextOrNull(record.chip)},
               {"os", TextOrNull(record.os)},
               {"compute_units", TextOrNull(record.units)},
               {"joined_by", JoinMethodName(diff.method)}};
  for (const auto& [name, timing] : record.Times()) {
    json["times"][std::string(name)] = {{"runs", timing.runs},
                                        {"median_ms", Rounded(timing.median_ms)},
                                        {"min_ms", Rounded(timing.min_ms)},
                                        {"max_ms", Rounded(timing.max_ms)}};
  }
  for (const Figure& figure : record.figures) {
    json["figures"][std::string(figure.key.str())] = Rounded(figure.value);
  }
  return json;
}

Json SummaryJson(const Diff& diff) {
  const DiffSummary& summary = diff.summary;
  Json json = {{"differs", summary.differs},
               {"cpu_fallback", summary.cpu_fallback},
               {"compared", static_cast<int64_t>(summary.ops.total)},
               {"mismatches", static_cast<int64_t>(summary.ops.total - summary.ops.agreed)},
               {"ties", summary.ties},
               {"silent", summary.silent_ops},
               {"unmatched", diff.unmatched.size()}};
  json["agreement"] = {{"ops", Rounded(summary.ops.share())},
                       {"cost", Rounded(summary.cost.share())},
                       {"support", Rounded(summary.support.share())},
                       {"choice", Rounded(summary.choice.share())}};
  json["switches"] = diff.totals_only() ? Json()
                                        : Json{{"predicted", summary.predicted_switches},
                                               {"actual", summary.actual_switches},
                                               {"matched", summary.matched_switches}};
  for (const DiffTotal& total : summary.totals) {
    const std::string name(DeviceName(total.device));
    json["devices"][name] = {{"predicted_ops", total.predicted_ops},
                             {"actual_ops", OrNull(total.actual_ops)},
                             {"predicted_cost", Rounded(total.predicted_cost)},
                             {"actual_cost", Rounded(total.actual_cost)}};
    if (diff.totals_only()) continue;
    for (const DiffTotal& actual : summary.totals) {
      json["confusion"][name][std::string(DeviceName(actual.device))] =
          summary.OpsMoved(total.device, actual.device);
    }
  }
  return json;
}

}  // namespace

std::string DiffJson(const Diff& diff) {
  const Plan& plan = diff.predicted;
  Json document = NewDocument();
  document["model"] = plan.model;
  document["target"] = plan.target;
  document["compute_units"] = TextOrNull(plan.units);
  document["record"] = RecordJson(diff);
  document["summary"] = SummaryJson(diff);
  Json& ops = document["ops"] = Json::array();
  for (size_t i = 0; i < diff.ops.size(); ++i) ops.push_back(OpJson(diff, i));
  Json& unmatched = document["unmatched"] = Json::array();
  for (const int32_t position : diff.unmatched) {
    const RecordedOp& op = diff.record.ops[position];
    unmatched.push_back({{"op", TextOrNull(op.type)},
                         {"output", TextOrNull(op.output.empty() ? op.name : op.output)},
                         {"actual", DeviceJson(op.device)}});
  }
  document["notes"] = diff.notes;
  return DumpJson(document);
}

}  // namespace seamline
