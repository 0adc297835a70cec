// analytics.mil, which Core ML leaves in its cache: the program as MIL text, each op with the
// backends that take it, their estimates and refusals, and the one chosen.
#include <llvm/ADT/StringRef.h>

#include <cmath>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/formats/coreml/mil_text.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/records/spelling.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

void ReadAttribute(const Attributes::Entry& entry, RecordedOp& op) {
  const auto [name, key] = llvm::StringRef(entry.name.str()).split('.');
  if (const auto* slots = std::get_if<std::vector<std::string>>(&entry.value);
      slots != nullptr && name == "BackendSupport") {
    for (const std::string& slot : *slots) AddSupport(op, slot);
  }
  RecordedBackend* backend = BackendOf(op, key);
  if (backend == nullptr) return;
  if (name == "ValidationMessage") backend->message = AsString(entry.value).value_or("");
  const std::optional<double> ms = AsDouble(entry.value);
  if (name == "EstimatedRuntime" && ms && std::isfinite(*ms) && *ms >= 0) backend->ms = ms;
}

// A function states a launch cost for each backend that the compute units allowed.
std::string_view UnitsOfFunction(const Function& function) {
  if (function.attributes.Find("Launch_classic_cpu_ms") == nullptr) return "";
  DeviceSet devices;
  if (function.attributes.Find("Launch_mps_graph_ms") != nullptr) devices.insert(Device::kGpu);
  if (function.attributes.Find("Launch_ane_ms") != nullptr) devices.insert(kNeuralEngine);
  return UnitsName(UnitsFor(devices));
}

}  // namespace

Result<std::optional<Record>> ReadAnalytics(const RecordSource& source) {
  if (!coreml::LooksLikeMilText(source.text)) return std::nullopt;
  if (source.text.find("SelectedBackend") == std::string_view::npos) {
    return Fail("this is a MIL program with no placement in it: a model, not an analytics.mil");
  }
  SL_ASSIGN(const Module module, coreml::ParseMilText(source.text, source.path));
  Record record;
  for (const FunctionId function : module.functions()) {
    if (record.units.empty()) record.units = UnitsOfFunction(module[function]);
    for (const OpId id : module.Walk(module[function].body)) {
      const Op& op = module[id];
      const std::optional<std::string> selected = op.attributes.String("SelectedBackend");
      if (!selected) continue;
      RecordedOp recorded{.function = std::string(module[function].name.str()),
                          .type = std::string(op.type.base()),
                          .output = op.results.empty() ? "" : module[op.results.front()].name};
      for (const Attributes::Entry& entry : op.attributes) ReadAttribute(entry, recorded);
      if (const Status status = SelectBackend(recorded, *selected); !status.ok()) {
        return status.error().In(module.Describe(id));
      }
      record.ops.push_back(std::move(recorded));
    }
  }
  ReadCachePath(source.path, record);
  Tidy(record);
  return record;
}

}  // namespace seamline::apple
