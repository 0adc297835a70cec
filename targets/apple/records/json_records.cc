// The JSON formats: telling them apart, and what each says about the run as a whole.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/op_info.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "passes/analyses/record_join.h"
#include "targets/apple/products.h"
#include "targets/apple/records/json_ops.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/records/spelling.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

using nlohmann::json;

// A word, or MLComputeUnits' number.
Result<std::string_view> UnitsOf(const json& value) {
  static constexpr Units kByNumber[] = {Units::kCpuOnly, Units::kCpuAndGpu, Units::kAll,
                                        Units::kCpuAndNe};
  if (value.is_null() || value == json("") || value == "unknown") return "";
  const std::optional<int64_t> number = CountOf(value);
  if (number && *number < std::ssize(kByNumber)) return UnitsName(kByNumber[*number]);
  const std::string word = TextOf(value);  // some scripts add the number: "all(=2)"
  if (const std::optional<Units> units = ParseUnits(word.substr(0, word.find('('))))
    return UnitsName(*units);
  return Fail("its compute units are none of all, cpu-and-ne, cpu-and-gpu and cpu-only");
}

std::optional<Timing> TimingOfSeconds(const json& samples) {
  std::vector<double> ms;
  for (const json& sample : samples) {
    if (const std::optional<double> seconds = NumberOf(sample)) ms.push_back(*seconds * 1000);
  }
  if (ms.empty()) return std::nullopt;
  std::ranges::sort(ms);
  const double median = (ms[ms.size() / 2] + ms[(ms.size() - 1) / 2]) / 2;
  return Timing{std::ssize(ms), median, ms.front(), ms.back()};
}

// A capture's statistics, or Xcode's samples.
std::optional<Timing> TimingOf(const json& entry) {
  const std::optional<double> median = NumberOf(Member(entry, "median_ms"));
  if (!median) return TimingOfSeconds(Member(entry, "samples"));
  return Timing{CountOf(Member(entry, "runs")).value_or(1), *median,
                NumberOf(Member(entry, "min_ms")), NumberOf(Member(entry, "max_ms"))};
}

void ReadTimes(const json& times, Record& record) {
  record.compile = TimingOf(Member(times, "compile"));
  record.load = TimingOf(Member(times, "load"));
  record.predict = TimingOf(Member(times, "predict"));
}

// Of deviceInfo only the product's name and the OS are read: the rest identifies a person's device.
Result<Record> ReadXcode(const json& document) {
  const json& info = Member(document, "deviceInfo");
  const json& results = Member(document, "deviceResults");
  Record record{.format = "xcode",
                .chip = ChipName(TextOf(Member(info, "modelName"))),
                .os = TextOf(Member(info, "osNameAndVersionWithoutBuildNumber"))};
  SL_ASSIGN(record.units, UnitsOf(Member(document, "computeUnit")));
  SL_ASSIGN(record.ops, GatherJsonOps(Member(results, "modelStructure"), nullptr, record.notes));
  if (record.ops.empty()) return Fail("this Xcode report gives no op a device");
  ReadTimes(results, record);
  return record;
}

bool IsArgmax(const json& document) {
  return document.is_object() && !document.empty() &&
         Member(document.front(), "dispatch").is_string();
}

// A key is "18_ios16.conv_x_weight": an index, a type, and the parameters in any order. Both types
// and parameters hold underscores, so the type is the longest known one that fits.
std::string TypeInKey(std::string_view rest) {
  const std::string_view bare = rest.substr(rest.rfind('.') + 1);
  if (bare.starts_with("constexpr_")) return std::string(bare);
  std::string_view best;
  for (const OpInfo& info : DialectOps("mil")) {
    const std::string_view type = info.type.base();
    if (type.size() <= best.size() || !bare.starts_with(type)) continue;
    if (bare.size() == type.size() || bare[type.size()] == '_') best = type;
  }
  return std::string(best);
}

Result<Record> ReadArgmax(const json& document) {
  Record record{.format = "argmaxtools"};
  for (const auto& item : document.items()) {
    const auto [number, rest] = llvm::StringRef(item.key()).split('_');
    int32_t index = 0;
    if (number.getAsInteger(10, index)) {
      return Fail("the key {} does not start with an op's index", Quote(item.key()));
    }
    Result<RecordedOp> op = ReadJsonOp(item.value());
    if (!op.ok()) return op.error().In(fmt::format("op {}", index));
    op->index = index;
    op->type = TypeInKey(rest);
    if (op->cost) *op->cost /= 100;
    record.ops.push_back(*std::move(op));
  }
  std::ranges::stable_sort(record.ops, {}, &RecordedOp::index);
  return record;
}

// coreml-cli reports on a whole folder at once, so the op count tells which entry is meant.
Result<const json*> ChooseCliModel(const json& models, const Module* model) {
  if (models.size() == 1) return &Member(models.front(), "fallback");
  std::vector<const json*> fitting;
  Record any;
  FinishRecord(any);
  const int64_t count = model != nullptr ? std::ssize(RecordableLayers(any, *model)) : -1;
  for (const json& entry : models) {
    const json& fallback = Member(entry, "fallback");
    if (CountOf(Member(fallback, "total_ops")) == count) fitting.push_back(&fallback);
  }
  if (fitting.size() == 1) return fitting.front();
  return Fail("it covers {} models, and {} of them have as many ops as this one; record it alone",
              models.size(), fitting.size());
}

void ReadCliReason(const json& reason, Record& record) {
  const std::string text = TextOf(Member(reason, "reason"));
  // These two are coreml-cli's own labels, not Apple's messages.
  const bool refused = !text.starts_with("ANE supported") && !text.starts_with("ANE not available");
  for (const json& name : Member(reason, "ops")) {
    RecordedOp op{.output = TextOf(name), .device = Device::kCpu};
    if (refused) BackendOf(op, "ane")->message = text;
    record.ops.push_back(std::move(op));
  }
}

Result<Record> ReadCoreMlCli(const json& document, const Module* model) {
  SL_ASSIGN(const json* fallback, ChooseCliModel(Member(document, "models"), model));
  const json& hardware = Member(document, "hardware");
  Record record{.format = "coreml-cli",
                .chip = ChipName(TextOf(Member(hardware, "chip"))),
                .os = TextOf(Member(hardware, "os_version")),
                .coverage = Record::Coverage::kPartial};
  SL_ASSIGN(record.units, UnitsOf(Member(*fallback, "compute_units")));
  for (const json& reason : Member(*fallback, "reasons")) ReadCliReason(reason, record);
  std::vector<Device> unnamed;
  for (const Device device : {kNeuralEngine, Device::kGpu, Device::kCpu}) {
    const auto count = CountOf(Member(*fallback, fmt::format("{}_ops", DeviceName(device))));
    if (!count) return Fail("\"{}_ops\" is missing or not a count", DeviceName(device));
    record.totals.push_back({.device = device, .ops = count});
    if (*count > (device == Device::kCpu ? std::ssize(record.ops) : 0)) unnamed.push_back(device);
  }
  if (unnamed.size() == 1) record.rest = unnamed.front();
  return record;
}

Status ReadTotals(const json& counts, const json& costs, Record& record) {
  if (!counts.is_object()) return {};
  for (const auto& item : counts.items()) {
    SL_ASSIGN(const std::optional<Device> device, ReadDevice(item.key()));
    const std::optional<int64_t> count = CountOf(item.value());
    if (!count) return Fail("the number of ops on {} is not a count", Quote(item.key()));
    if (device) record.totals.push_back({*device, count, NumberOf(Member(costs, item.key()))});
  }
  return {};
}

std::string_view PlainFormatName(const json& document) {
  if (document.contains("ops_by_device")) return "placement-report";
  if (document.contains("chip") && document.contains("ops")) return "capture";
  const json& first = document.empty() ? document : document.front();
  return first.contains("operator_id") || first.contains("block") ? "coremlprofiler" : "json";
}

// A list of ops or totals, with whatever the script thought to say about the run.
Result<Record> ReadPlain(const json& document, const Module* model) {
  SL_TRY(CheckSchema(document));
  Record record{.format = std::string(PlainFormatName(document)),
                .chip = ChipName(TextOf(Member(document, {"chip", "target"}))),
                .os = TextOf(Member(document, {"os", "os_version"}))};
  // A device's name may be a person's, so it is kept only as the product that it stands for.
  for (const char* key : {"device", "device_name", "deviceName", "hardware", "machine", "soc"}) {
    if (record.chip.empty()) record.chip = TargetNamed(TextOf(Member(document, key)));
  }
  const std::initializer_list<std::string_view> units = {"compute_units", "computeUnits",
                                                         "compute_unit"};
  const json& stated = Member(document, units);
  SL_ASSIGN(record.units,
            UnitsOf(stated.is_null() ? Member(Member(document, "compute_plan"), units) : stated));
  SL_ASSIGN(record.ops, GatherJsonOps(document, model, record.notes));
  const json& summary = Member(document, "summary");
  if (document.contains("ops_by_device")) {
    SL_TRY(ReadTotals(Member(document, "ops_by_device"),
                      Member(document, "estimated_cost_by_device"), record));
  } else if (record.ops.empty() && summary.is_null()) {
    SL_TRY(ReadTotals(Member(document, {"preferred_tally", "preferred_device_class",
                                        "preferred_counts", "device_counts"}),
                      summary, record));
  } else {
    SL_TRY(ReadTotals(Member(summary, "by_count"), Member(summary, "by_cost_fraction"), record));
  }
  if (record.ops.empty() && record.totals.empty()) {
    return Fail("this JSON holds no list of ops with their devices, and no totals by device");
  }
  ReadTimes(Member(document, "times"), record);
  if (const json& times = Member(document, "latency_ms"); NumberOf(Member(times, "median"))) {
    record.predict = Timing{1, *NumberOf(Member(times, "median")), NumberOf(Member(times, "min")),
                            NumberOf(Member(times, "max"))};
  }
  return record;
}

Result<Record> ReadDocument(const json& document, const Module* model) {
  if (document.contains("deviceResults")) return ReadXcode(document);
  if (IsArgmax(document)) return ReadArgmax(document);
  const json& models = Member(document, "models");
  if (models.is_array() && !models.empty() && document.contains("hardware")) {
    if (!models.front().contains("fallback")) {
      return Fail("this coreml-cli report names no ops; run coreml-cli with --fallback --json");
    }
    return ReadCoreMlCli(document, model);
  }
  return ReadPlain(document, model);
}

}  // namespace

Result<std::optional<Record>> ReadJsonRecord(const RecordSource& source) {
  if (!HoldsJson(source.text)) return std::nullopt;
  SL_ASSIGN(const json document, ParseJsonInput(source.text));
  SL_ASSIGN(Record record, ReadDocument(document, source.model));
  Tidy(record);
  return record;
}

}  // namespace seamline::apple
