#include "passes/plan/saved_plan.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "ir/formats/text/scanner.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "passes/plan/interface.h"
#include "passes/plan/plan_json.h"
#include "passes/target/target.h"

namespace seamline {
namespace {

using nlohmann::json;

std::string Text(const json& object, std::string_view key) { return TextOf(Member(object, key)); }
bool IsSet(const json& object, std::string_view key) { return Member(object, key) == true; }
int64_t Count(const json& object, std::string_view key) {
  return CountOf(Member(object, key)).value_or(0);
}
std::optional<double> Number(const json& object, std::string_view key) {
  return NumberOf(Member(object, key));
}

std::optional<TimeRange> RangeAt(const json& object, std::string_view key) {
  const json& ends = Member(object, key);
  if (!ends.is_array() || ends.size() != 2 || !NumberOf(ends[0]) || !NumberOf(ends[1])) return {};
  return TimeRange{*NumberOf(ends[0]), *NumberOf(ends[1])};
}

// Every position is checked against its list, since reports follow them without looking. The first
// fault is kept, and reading goes on with harmless values.
class PlanReader {
 public:
  explicit PlanReader(const json& document) : document_(document) {}

  Result<Plan> ReadSummary() && {
    ReadDevices();
    ReadHeading();
    ReadTotals();
    if (error_) return *error_;
    return std::move(plan_);
  }

  Result<Plan> Read() && {
    SL_TRY(CheckSchema(document_));
    for (const char* list : {"ops", "tensors", "segments", "switches", "causes", "regions"}) {
      if (!Member(document_, list).is_array()) return Fail("the plan has no \"{}\" list", list);
    }
    ReadDevices();
    ReadHeading();
    ReadTotals();
    for (const json& entry : Member(document_, "tensors")) ReadTensor(entry);
    for (const json& entry : Member(document_, "ops")) ReadOp(entry);
    for (const json& entry : Member(document_, "segments")) ReadSegment(entry);
    for (const json& entry : Member(document_, "switches")) ReadSwitch(entry);
    for (const json& entry : Member(document_, "causes")) ReadCause(entry);
    for (const json& entry : Member(document_, "regions")) {
      plan_.regions.push_back({DeviceAt(entry, "device"), Index(entry, "segment", "segments")});
    }
    for (const json& entry : Member(document_, "rivals")) ReadRival(entry);
    SL_ASSIGN(plan_.interface, ReadInterface(Member(document_, "interface")));
    ReadFindings("blockers", FindingKind::kBlocker);
    ReadFindings("hazards", FindingKind::kHazard);
    ReadFindings("advice", FindingKind::kAdvice);
    plan_.inputs = Indices(document_, "inputs", "tensors");
    plan_.outputs = Indices(document_, "outputs", "tensors");
    if (error_) return *error_;
    for (const int32_t input : plan_.inputs) plan_.tensors[input].is_input = true;
    for (const int32_t output : plan_.outputs) plan_.tensors[output].is_output = true;
    return std::move(plan_);
  }

 private:
  void Require(bool holds, std::string_view key, std::string_view what) {
    if (!holds && !error_) error_ = Fail("the plan is damaged: \"{}\" is not {}", key, what);
  }

  std::optional<int32_t> Position(const json& value, std::string_view key, std::string_view list) {
    const std::optional<int64_t> position = CountOf(value);
    const bool valid = position && std::cmp_less(*position, Member(document_, list).size());
    if (!valid) Require(false, key, fmt::format("a position in \"{}\"", list));
    return valid ? std::optional(static_cast<int32_t>(*position)) : std::nullopt;
  }
  int32_t Index(const json& entry, std::string_view key, std::string_view list) {
    return Position(Member(entry, key), key, list).value_or(kNoIndex);
  }
  int32_t OptionalIndex(const json& entry, std::string_view key, std::string_view list) {
    return Member(entry, key).is_null() ? kNoIndex : Index(entry, key, list);
  }
  std::vector<int32_t> Indices(const json& entry, std::string_view key, std::string_view list) {
    std::vector<int32_t> positions;
    for (const json& value : Member(entry, key)) {
      if (const auto position = Position(value, key, list)) positions.push_back(*position);
    }
    return positions;
  }
  int32_t Small(const json& entry, std::string_view key, int32_t otherwise) {
    return static_cast<int32_t>(std::min<int64_t>(CountOf(Member(entry, key)).value_or(otherwise),
                                                  std::numeric_limits<int32_t>::max()));
  }
  Device DeviceNamed(std::string_view name, std::string_view key) {
    const auto* own = llvm::find_if(devices_, [&](Device one) { return DeviceName(one) == name; });
    const std::optional<Device> device = own != devices_.end() ? *own : Device::Standard(name);
    Require(device.has_value(), key, "a device");
    return device.value_or(Device());
  }
  Device DeviceAt(const json& entry, std::string_view key) {
    return DeviceNamed(Text(entry, key), key);
  }

  void ReadDevices() {
    for (const auto& item : Member(Member(document_, "totals"), "devices").items()) {
      const std::string label = Printable(Text(item.value(), "label"));
      Result<Device> device = Fail("it has no label");
      if (label.empty()) {
        device = DeviceNamed(item.key(), "devices");
      } else if (devices_.size() < kMaxBackends) {
        device =
            Device::Intern({Printable(item.key()), label,
                            static_cast<Device::Hue>(Count(item.value(), "hue") % kMaxBackends)});
      }
      Require(device.ok() && devices_.insert(*device), "devices", "a list of a target's devices");
    }
  }

  void ReadHeading() {
    plan_.model = Text(document_, "model");
    plan_.format = Text(document_, "format");
    plan_.target = Text(document_, "target");
    plan_.target_title = Text(document_, "target_title");
    plan_.caveat = Text(document_, "caveat");
    plan_.os = Text(document_, "os");
    plan_.rules_version = Text(document_, "rules_version");
    plan_.units = Text(document_, "compute_units");
    if (plan_.units == kAllUnits && plan_.os.empty()) plan_.units.clear();
    plan_.strategy = ParseEnum(Text(document_, "strategy"), StrategyName, Strategy::kFastest)
                         .value_or(Strategy::kRuntime);
    plan_.merged = IsSet(document_, "merge_regions");
    plan_.recorded = IsSet(document_, "recorded");
    // Under some compute units the accelerator has no totals.
    const std::string accelerator = Printable(Text(document_, "accelerator"));
    const auto* own =
        llvm::find_if(devices_, [&](Device one) { return DeviceName(one) == accelerator; });
    const Result<Device> device =
        own != devices_.end() ? *own : Device::Intern({accelerator, "", Device::kAcceleratorHue});
    Require(device.ok(), "accelerator", "a device");
    if (device.ok()) plan_.accelerator = *device;
    plan_.main_accelerator = plan_.accelerator;
    for (const json& name : Member(document_, "functions")) plan_.functions.push_back(TextOf(name));
    for (const json& note : Member(document_, "notes")) plan_.notes.push_back(TextOf(note));
  }

  void ReadTotals() {
    const json& counts = Member(document_, "totals");
    const json& estimate = Member(document_, "estimate");
    Totals& totals = plan_.totals;
    plan_.estimate_label = Text(estimate, "label");
    totals.ms = Number(estimate, "ms");
    totals.overhead_ms = Number(estimate, "overhead_ms").value_or(0);
    totals.latency_ms = Number(estimate, "rough_latency_ms");
    totals.latency_range_ms = RangeAt(estimate, "latency_range_ms");
    plan_.estimate_is_latency = IsSet(estimate, "is_latency");
    plan_.probability = Number(document_, "probability");
    if (const json& decoding = Member(estimate, "decoding"); decoding.is_object()) {
      totals.decoding = {Count(decoding, "tokens_per_call"),
                         Number(decoding, "tokens_per_second").value_or(0),
                         Text(decoding, "bound")};
    }
    for (const json& entry : Member(estimate, "by_compute_units")) {
      totals.alternatives.push_back(
          {Text(entry, "compute_units"), Number(entry, "latency_ms").value_or(0),
           RangeAt(entry, "latency_range_ms"), IsSet(entry, "may_be_fastest")});
    }
    totals.uncosted_ops = Count(estimate, "uncosted_ops");
    totals.unknown_ops = Count(counts, "unknown_ops");
    totals.folded_ops = Count(counts, "folded_ops");
    totals.crossing_bytes = Count(counts, "crossing_bytes");
    totals.weight_bytes = Count(counts, "weight_bytes");
    for (const Device device : devices_) {
      const json& entry = Member(Member(counts, "devices"), DeviceName(device));
      totals.devices.insert(
          totals.devices.begin(),
          {device, Count(entry, "ops"), Count(entry, "segments"), Number(entry, "ms").value_or(0),
           Number(entry, "cost").value_or(0), Number(entry, "latency_ms").value_or(0)});
    }
    std::ranges::stable_sort(totals.devices, {}, [&](const DeviceTotal& total) {
      return total.device != plan_.accelerator;
    });
    for (const json& entry : Member(document_, "figures")) {
      const auto& units = kFigureUnitNames;
      const auto* unit = std::ranges::find(units, Text(entry, "unit"));
      totals.figures.push_back(
          {Symbol(Text(entry, "key")), Symbol(Text(entry, "label")),
           static_cast<Figure::Unit>(unit == units.end() ? 0 : unit - units.begin()),
           Number(estimate, Text(entry, "key")).value_or(0)});
    }
  }

  void ReadTensor(const json& entry) {
    const std::string type = Text(entry, "type");
    text::Scanner scanner(type, "");
    plan_.tensors.push_back({.name = Text(entry, "name"),
                             .type = scanner.ParseType(),
                             .is_weight = IsSet(entry, "weight")});
    Require(!scanner.error(), "type", "a type");
  }

  void ReadVerdicts(const json& entry, PlanOp& op) {
    if (!Member(entry, "device").is_null()) op.device = DeviceAt(entry, "device");
    for (const json& name : Member(entry, "supported")) {
      Require(op.supported.insert(DeviceNamed(TextOf(name), "supported")), "supported",
              "a list of a target's devices");
    }
    for (const json& reason : Member(entry, "reasons")) {
      op.reasons.push_back({DeviceAt(reason, "device"), ReadRefusal(reason)});
    }
    op.why = ParseEnum(Text(entry, "why"), WhyName, Why::kFolded).value_or(Why::kFolded);
    op.confidence = ParseEnum(Text(entry, "confidence"), ConfidenceName, Confidence::kUnsure)
                        .value_or(Confidence::kSure);
    op.probability =
        static_cast<float>(std::clamp(Number(entry, "probability").value_or(1), 0.0, 1.0));
    op.rival = OptionalIndex(entry, "rival", "rivals");
    op.unknown = IsSet(entry, "unknown");
    op.undecided = IsSet(entry, "undecided");
    if (const std::string margin = Text(entry, "margin"); !margin.empty()) {
      op.margin = margin == "tie" ? Margin::kTie : Margin::kClose;
      op.runner_up = DeviceAt(entry, "runner_up");
    }
    const bool falls_back = op.device && op.device != plan_.accelerator && op.why != Why::kBoundary;
    op.cause = falls_back ? Index(entry, "cause", "causes") : kNoIndex;
    op.blame = op.why == Why::kStranded ? Index(entry, "blame", "ops") : kNoIndex;
    op.segment = op.device ? Index(entry, "segment", "segments") : kNoIndex;
    op.region = op.device ? Index(entry, "region", "regions") : kNoIndex;
  }

  void ReadOp(const json& entry) {
    const auto position = static_cast<int32_t>(plan_.ops.size());
    PlanOp& op = plan_.ops.emplace_back();
    op.layer = {Symbol(Text(entry, "function")), Symbol(Text(entry, "path")),
                Small(entry, "index", 0),        Symbol("saved." + Text(entry, "op")),
                Text(entry, "output"),           Text(entry, "name")};
    op.subgraph = Small(entry, "subgraph", kNoIndex);
    ReadVerdicts(entry, op);
    op.backend = Symbol(Text(entry, "backend"));
    op.fused_into = OptionalIndex(entry, "fused_into", "ops");
    op.cost = Number(entry, "cost");
    op.ms = Number(entry, "ms");
    op.latency_ms =
        static_cast<float>(std::clamp(Number(entry, "latency_ms").value_or(-1), -1.0, 1e30));
    for (const Device device : op.supported) {
      const double ms = Number(Member(entry, "estimates"), DeviceName(device)).value_or(-1);
      op.SetEstimateOn(device, static_cast<float>(std::clamp(ms, -1.0, 1e30)));
    }
    op.work = Work{Number(entry, "flops"), CountOf(Member(entry, "input_bytes")),
                   CountOf(Member(entry, "weight_bytes")), CountOf(Member(entry, "output_bytes"))};
    for (const int32_t input : Indices(entry, "inputs", "tensors")) op.inputs.push_back(input);
    for (const int32_t output : Indices(entry, "outputs", "tensors")) {
      op.outputs.push_back(output);
      plan_.tensors[output].producer = position;
    }
    op.source = Symbol(Text(entry, "source"));
    op.source_is_guess = IsSet(entry, "source_is_guess");
    op.source_location = Symbol(Text(entry, "source_location"));
  }

  void ReadSegment(const json& entry) {
    plan_.segments.push_back({.function = Symbol(Text(entry, "function")),
                              .path = Symbol(Text(entry, "path")),
                              .device = DeviceAt(entry, "device"),
                              .backend = Symbol(Text(entry, "backend")),
                              .partition = Small(entry, "partition", kNoIndex),
                              .ops = Indices(entry, "ops", "ops"),
                              .unsupported = Small(entry, "unsupported_ops", 0),
                              .cause = OptionalIndex(entry, "cause", "causes"),
                              .ms = Number(entry, "ms").value_or(0),
                              .cost = Number(entry, "cost").value_or(0),
                              .latency_ms = Number(entry, "latency_ms").value_or(0),
                              .uncosted = IsSet(entry, "uncosted")});
    Require(!plan_.segments.back().ops.empty(), "ops", "a segment's list of ops");
  }

  void ReadSwitch(const json& entry) {
    plan_.switches.push_back({.segment = Index(entry, "segment", "segments"),
                              .from = DeviceAt(entry, "from"),
                              .to = DeviceAt(entry, "to"),
                              .at = Index(entry, "op", "ops"),
                              .tensors = Indices(entry, "tensors", "tensors"),
                              .bytes = CountOf(Member(entry, "bytes")),
                              .cause = OptionalIndex(entry, "cause", "causes"),
                              .ms = Number(entry, "ms").value_or(0),
                              .latency_ms = Number(entry, "latency_ms").value_or(0)});
    Require(plan_.switches.back().segment != 0, "segment", "one that a switch can enter");
  }

  void ReadCause(const json& entry) {
    plan_.causes.push_back(
        {.why = ParseEnum(Text(entry, "why"), WhyName, Why::kFolded).value_or(Why::kUnsupported),
         .refusal = ReadRefusal(entry),
         .ops = Indices(entry, "ops", "ops"),
         .stranded = Indices(entry, "stranded", "ops"),
         .cost = Number(entry, "cost").value_or(0),
         .gain_ms = Number(entry, "gain_ms")});
    Require(!plan_.causes.back().ops.empty(), "ops", "a cause's list of ops");
  }

  void ReadRival(const json& entry) {
    plan_.rivals.push_back({DeviceAt(entry, "device"), Indices(entry, "ops", "ops"),
                            IsSet(entry, "whole"), Number(entry, "probability").value_or(0),
                            Number(entry, "lead"), Text(entry, "because"), Text(entry, "settle")});
  }

  void ReadFindings(std::string_view key, FindingKind kind) {
    for (const json& entry : Member(document_, key)) {
      plan_.findings.push_back({kind, ReadRefusal(entry), Indices(entry, "ops", "ops")});
    }
  }

  const json& document_;
  DeviceSet devices_;
  Plan plan_;
  std::optional<Error> error_;
};

}  // namespace

Refusal ReadRefusal(const json& entry) {
  return {.rule = Text(entry, "rule"),
          .message = Text(entry, "message"),
          .found = Text(entry, "found"),
          .limit = Text(entry, "limit"),
          .evidence = ParseEnum(Text(entry, "evidence"), EvidenceName, Evidence::kUnknown)
                          .value_or(Evidence::kUnknown),
          .certainty = ParseEnum(Text(entry, "certainty"), CertaintyName, Certainty::kReportedOnce)
                           .value_or(Certainty::kUnstated),
          .source = Text(entry, "source"),
          .fix = Text(entry, "fix"),
          .recipe = Text(entry, "recipe")};
}

std::string_view FindingKindName(FindingKind kind) {
  constexpr std::array<std::string_view, 3> kNames = {"blocker", "hazard", "advice"};
  return kNames[static_cast<size_t>(kind)];
}

Result<Plan> ReadPlanSummary(const json& summary) { return PlanReader(summary).ReadSummary(); }

Result<std::vector<Plan>> ReadWholePlans(const json& document) {
  std::vector<Plan> plans;
  if (document.contains("cases")) {
    return Fail(
        "this summary of several cases has no ops; save them all with `seamline check MODEL "
        "--save-baseline FILE`");
  }
  if (document.contains("accelerator")) {
    SL_ASSIGN(plans.emplace_back(), PlanReader(document).Read());
  }
  for (const json& entry : Member(document, "plans")) {
    SL_ASSIGN(plans.emplace_back(), PlanReader(entry).Read());
  }
  return plans;
}

}  // namespace seamline
