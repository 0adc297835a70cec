#include "passes/plan/plan_json.h"

#include <cmath>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/json_writer.h"
#include "passes/plan/interface.h"

namespace seamline {
namespace {

constexpr int kFloatDigits = 6;

Json RangeJson(const std::optional<TimeRange>& range) {
  return range ? Json{Rounded(range->low), Rounded(range->high)} : Json();
}

Json IndexJson(int32_t index) { return index == kNoIndex ? Json() : Json(index); }
Json ListJson(llvm::ArrayRef<int32_t> indices) { return indices.vec(); }

void AddText(Json& object, const char* key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

void AddFigures(Json& object, llvm::ArrayRef<Figure> figures) {
  constexpr double kLargestWhole = 0x1p62;
  for (const Figure& figure : figures) {
    const bool whole = figure.unit == Figure::Unit::kCount || figure.unit == Figure::Unit::kBytes;
    object[std::string(figure.key.str())] = whole && std::abs(figure.value) < kLargestWhole
                                                ? Json(std::llround(figure.value))
                                                : Rounded(figure.value);
  }
}

void AddVerdicts(Json& json, const PlanOp& op) {
  json["reasons"] = Json::array();
  for (const Reason& reason : op.reasons) {
    Json entry = {{"device", DeviceName(reason.device)}};
    entry.update(RefusalJson(reason.refusal));
    json["reasons"].push_back(std::move(entry));
  }
  if (op.unknown) json["unknown"] = true;
  if (op.undecided) json["undecided"] = true;
  if (op.cause != kNoIndex) json["cause"] = op.cause;
  if (op.blame != kNoIndex) json["blame"] = op.blame;
  if (op.margin != Margin::kClear) json["margin"] = op.margin == Margin::kTie ? "tie" : "close";
  if (op.runner_up) json["runner_up"] = DeviceName(*op.runner_up);
}

void AddStatistics(Json& json, const PlanOp& op) {
  json["ms"] = Rounded(op.ms);
  json["latency_ms"] = Rounded(op.latency_ms.optional(), kFloatDigits);
  Json estimates = Json::object();
  for (const Device device : op.supported) {
    const float ms = op.EstimateOn(device);
    if (ms >= 0) estimates[std::string(DeviceName(device))] = Rounded(ms, kFloatDigits);
  }
  json["estimates"] = std::move(estimates);
  json["flops"] = OrNull(op.work->flops.optional());
  json["input_bytes"] = OrNull(op.work->input_bytes.optional());
  json["weight_bytes"] = OrNull(op.work->weight_bytes.optional());
  json["output_bytes"] = OrNull(op.work->output_bytes.optional());
  AddFigures(json, op.figures);
}

Json TensorJson(const PlanTensor& tensor) {
  Json json = {{"name", tensor.name},
               {"type", tensor.type.ToString()},
               {"bytes", OrNull(tensor.type.bytes())}};
  if (tensor.is_weight) json["weight"] = true;
  return json;
}

Json SegmentJson(const Plan& plan, const Segment& segment) {
  Json json = {{"function", segment.function.str()},
               {"device", DeviceName(segment.device)},
               {"backend", segment.backend.str()},
               {"unsupported_ops", segment.unsupported},
               {"cause", IndexJson(segment.cause)},
               {"cost", Rounded(segment.cost)},
               {"ms", Rounded(segment.ms)},
               {"latency_ms", Rounded(segment.latency_ms, kFloatDigits)}};
  AddText(json, "path", segment.path.str());
  if (segment.partition != kNoIndex || plan.delegates)
    json["partition"] = IndexJson(segment.partition);
  if (segment.uncosted) json["uncosted"] = true;
  json["ops"] = segment.ops;
  return json;
}

Json SwitchJson(const Plan& plan, const Switch& change) {
  return {{"from", DeviceName(change.from)},
          {"to", DeviceName(change.to)},
          {"at", TextOrNull(plan.ops[change.at].layer.output)},
          {"bytes", OrNull(change.bytes)},
          {"op", change.at},
          {"segment", change.segment},
          {"tensors", change.tensors},
          {"cause", IndexJson(change.cause)},
          {"ms", Rounded(change.ms)},
          {"latency_ms", Rounded(change.latency_ms, kFloatDigits)}};
}

Json CauseJson(const Cause& cause) {
  Json json = {{"why", WhyName(cause.why)}};
  json.update(RefusalJson(cause.refusal));
  json["cost"] = Rounded(cause.cost);
  json["gain_ms"] = Rounded(cause.gain_ms);
  if (cause.joint_gain_ms) {
    json["joint_gain_ms"] = Rounded(cause.joint_gain_ms);
    json["companions"] = cause.companions;
  }
  json["ops"] = cause.ops;
  json["stranded"] = cause.stranded;
  return json;
}

Json RivalJson(const Rival& rival) {
  return {{"device", DeviceName(rival.device)},
          {"whole", rival.is_whole},
          {"probability", Rounded(rival.probability, 3)},
          {"lead", Rounded(rival.lead, 3)},
          {"because", rival.because},
          {"settle", TextOrNull(rival.settle)},
          {"ops", rival.ops}};
}

Json FindingsJson(const Plan& plan, FindingKind kind) {
  Json list = Json::array();
  for (const PlanFinding& finding : plan.findings) {
    if (finding.kind != kind) continue;
    list.push_back(RefusalJson(finding.about));
    list.back()["ops"] = finding.ops;
  }
  return list;
}

Json EstimateJson(const Plan& plan) {
  const Totals& totals = plan.totals;
  Json json = {{"ms", Rounded(totals.ms)},
               {"label", plan.estimate_label},
               {"overhead_ms", Rounded(totals.overhead_ms)},
               {"uncosted_ops", totals.uncosted_ops},
               {"rough_latency_ms", Rounded(totals.latency_ms)},
               {"latency_range_ms", RangeJson(totals.latency_range_ms)},
               {"is_latency", plan.estimate_is_latency}};
  if (totals.decoding) {
    json["decoding"] = {{"tokens_per_second", Rounded(totals.decoding->tokens_per_second)},
                        {"tokens_per_call", totals.decoding->tokens_per_call},
                        {"bound", totals.decoding->bound}};
  }
  for (const UnitsLatency& other : totals.alternatives) {
    json["by_compute_units"].push_back({{"compute_units", other.units},
                                        {"latency_ms", Rounded(other.ms)},
                                        {"latency_range_ms", RangeJson(other.range_ms)},
                                        {"may_be_fastest", other.may_be_fastest}});
  }
  if (totals.runtime_latency_ms)
    json["runtime_rough_latency_ms"] = Rounded(totals.runtime_latency_ms);
  AddFigures(json, totals.figures);
  return json;
}

// What the member of "estimate" with this key means.
Json FigureLabelJson(const Figure& figure) {
  return {{"key", figure.key.str()},
          {"label", figure.label.str()},
          {"unit", kFigureUnitNames[static_cast<size_t>(figure.unit)]}};
}

Json TotalsJson(const Plan& plan) {
  Json devices = Json::object();
  for (const DeviceTotal& total : plan.totals.devices) {
    Json& entry = devices[std::string(DeviceName(total.device))] = {
        {"ops", total.ops},
        {"segments", total.segments},
        {"cost", plan.totals.ms ? Rounded(total.cost) : Json()},
        {"ms", plan.totals.ms ? Rounded(total.ms) : Json()},
        {"latency_ms", plan.totals.ms ? Rounded(total.latency_ms, kFloatDigits) : Json()}};
    if (total.device.is_standard()) continue;
    entry["label"] = DeviceLabel(total.device);
    entry["hue"] = total.device.entry().hue;
  }
  return {{"ops", plan.ops.size()},
          {"regions", plan.regions.size()},
          {"switches", plan.switches.size()},
          {"offloaded_cost", Rounded(plan.OffloadedCost())},
          {"unknown_ops", plan.totals.unknown_ops},
          {"folded_ops", plan.totals.folded_ops},
          {"crossing_bytes", plan.totals.crossing_bytes},
          {"weight_bytes", plan.totals.weight_bytes},
          {"devices", std::move(devices)}};
}

}  // namespace

Json RefusalJson(const Refusal& refusal) {
  Json json = {{"rule", refusal.rule},
               {"message", refusal.message},
               {"evidence", EvidenceName(refusal.evidence)}};
  if (refusal.certainty != Certainty::kUnstated)
    json["certainty"] = CertaintyName(refusal.certainty);
  AddText(json, "found", refusal.found);
  AddText(json, "limit", refusal.limit);
  AddText(json, "source", refusal.source);
  AddText(json, "fix", refusal.fix);
  AddText(json, "recipe", refusal.recipe);
  return json;
}

Json PlanOpJson(const Plan& plan, const PlanOp& op) {
  constexpr size_t kUsualMembers = 32;
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(kUsualMembers);
  json["function"] = op.layer.function.str();
  AddText(json, "path", op.layer.path.str());
  if (op.subgraph != kNoIndex) json["subgraph"] = op.subgraph;
  json["index"] = op.layer.index;
  json["op"] = op.layer.type.base();
  json["output"] = TextOrNull(op.layer.output);
  AddText(json, "name", op.layer.name);
  json["device"] = op.device ? Json(DeviceName(*op.device)) : Json();
  Json supported = Json::array();
  for (const Device device : op.supported) supported.push_back(DeviceName(device));
  json["supported"] = std::move(supported);
  json["region"] = IndexJson(op.region);
  json["cost"] = Rounded(op.cost);
  json["why"] = op.device ? Json(WhyName(op.why)) : Json();
  if (op.device) {
    json["confidence"] = ConfidenceName(op.confidence);
    json["probability"] = Rounded(op.probability, 3);
  }
  if (op.rival != kNoIndex) json["rival"] = op.rival;
  AddVerdicts(json, op);
  json["backend"] = TextOrNull(op.backend.str());
  json["segment"] = IndexJson(op.segment);
  if (op.composite != kNoIndex) json["composite"] = plan.composites[op.composite].name;
  if (op.fused_into != kNoIndex) json["fused_into"] = op.fused_into;
  for (const Part& part : op.parts) {
    json["parts"].push_back(
        {{"op", part.type.base()}, {"device", DeviceName(part.device)}, {"ms", Rounded(part.ms)}});
  }
  AddStatistics(json, op);
  json["inputs"] = ListJson(op.inputs);
  json["outputs"] = ListJson(op.outputs);
  AddText(json, "source", op.source.str());
  if (!op.source.empty()) json["source_is_guess"] = op.source_is_guess;
  AddText(json, "source_location", op.source_location.str());
  return json;
}

Json PlanSummaryJson(const Plan& plan) {
  return {{"model", plan.model},
          {"format", plan.format},
          {"functions", plan.functions},
          {"target", plan.target},
          {"target_title", plan.target_title},
          {"caveat", TextOrNull(plan.caveat)},
          {"os", TextOrNull(plan.os)},
          {"rules_version", plan.rules_version},
          {"compute_units", plan.units_name()},
          {"accelerator", DeviceName(plan.accelerator)},
          {"strategy", StrategyName(plan.strategy)},
          {"merge_regions", plan.merged},
          {"recorded", plan.recorded},
          {"confidence",
           plan.probability ? Json(ConfidenceName(ConfidenceOf(*plan.probability))) : Json()},
          {"probability", Rounded(plan.probability, 3)},
          {"totals", TotalsJson(plan)},
          {"estimate", EstimateJson(plan)}};
}

std::string PlanJson(const Plan& plan, const JsonWriter::Sink& sink) {
  JsonWriter out(sink);
  out.AddMembers(PlanSummaryJson(plan));
  out.Add("blockers", FindingsJson(plan, FindingKind::kBlocker));
  out.Add("hazards", FindingsJson(plan, FindingKind::kHazard));
  out.Add("advice", FindingsJson(plan, FindingKind::kAdvice));
  out.AddList("rivals", plan.rivals.size(), [&](size_t i) { return RivalJson(plan.rivals[i]); });
  out.Add("notes", plan.notes);
  if (plan.interface) out.Add("interface", InterfaceJson(*plan.interface));
  out.AddList("figures", plan.totals.figures.size(),
              [&](size_t i) { return FigureLabelJson(plan.totals.figures[i]); });
  if (const auto& delegates = plan.delegates)
    out.AddList("delegates", delegates->size(),
                [&](size_t i) { return DelegateJson((*delegates)[i], i); });
  out.AddList("causes", plan.causes.size(), [&](size_t i) { return CauseJson(plan.causes[i]); });
  out.AddList("switches", plan.switches.size(),
              [&](size_t i) { return SwitchJson(plan, plan.switches[i]); });
  out.AddList("segments", plan.segments.size(),
              [&](size_t i) { return SegmentJson(plan, plan.segments[i]); });
  out.AddList("ops", plan.ops.size(), [&](size_t i) { return PlanOpJson(plan, plan.ops[i]); });
  out.AddList("regions", plan.regions.size(), [&](size_t i) {
    return Json{{"id", i},
                {"device", DeviceName(plan.regions[i].device)},
                {"segment", plan.regions[i].segment}};
  });
  out.AddList("composites", plan.composites.size(), [&](size_t i) {
    return Json{{"name", plan.composites[i].name}, {"ops", plan.composites[i].ops}};
  });
  out.Add("inputs", plan.inputs);
  out.Add("outputs", plan.outputs);
  out.AddList("tensors", plan.tensors.size(),
              [&](size_t i) { return TensorJson(plan.tensors[i]); });
  return out.Finish();
}

}  // namespace seamline
