#include "targets/plain_record.h"

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "passes/target/target.h"

namespace seamline {
namespace {

Result<Device> DeviceNamed(const nlohmann::json& name, const TargetInfo& target) {
  std::vector<std::string> names;
  for (const Device device : target.all_devices) {
    if (DeviceName(device) == TextOf(name)) return device;
    names.emplace_back(DeviceName(device));
  }
  return Fail("{} is not a device of {}, which has {}", Quote(TextOf(name).substr(0, 40)),
              target.name, Join(names, ", "));
}

std::optional<int32_t> PositionIn(const nlohmann::json& entry, std::string_view key) {
  const std::optional<int64_t> count = CountOf(Member(entry, key));
  if (!count || *count > std::numeric_limits<int32_t>::max()) return std::nullopt;
  return static_cast<int32_t>(*count);
}

Result<RecordedOp> ReadPlainOp(const nlohmann::json& entry, const TargetInfo& target) {
  RecordedOp op{.function = TextOf(Member(entry, "function")),
                .subgraph = PositionIn(entry, "subgraph"),
                .index = PositionIn(entry, "index"),
                .type = TextOf(Member(entry, "op")),
                .output = TextOf(Member(entry, "output")),
                .name = TextOf(Member(entry, "name")),
                .cost = NumberOf(Member(entry, "cost"))};
  if (op.index || entry.contains("path")) op.path = TextOf(Member(entry, "path"));
  if (op.cost && (*op.cost < 0 || *op.cost > 1)) return Fail("its cost is not a share from 0 to 1");
  if (const auto& name = Member(entry, {"preferred", "device"}); !name.is_null()) {
    SL_ASSIGN(op.device, DeviceNamed(name, target));
  }
  for (const nlohmann::json& name : Member(entry, "supported")) {
    SL_ASSIGN(const Device device, DeviceNamed(name, target));
    if (!op.supported) op.supported.emplace();
    op.supported->insert(device);
  }
  return op;
}

}  // namespace

Result<std::optional<Record>> ReadPlainRecord(const RecordSource& source) {
  if (!HoldsJson(source.text)) return std::nullopt;
  const Result<nlohmann::json> document = ParseJsonInput(source.text);
  if (!document.ok() || !Member(*document, "ops").is_array()) return std::nullopt;
  SL_TRY(CheckSchema(*document));
  const TargetInfo& target = *source.target;
  Record record{.chip = TextOf(Member(*document, {"chip", "target"})),
                .accelerator = target.accelerator};
  if (!target.units.empty()) record.units = TextOf(Member(*document, "compute_units"));
  for (const nlohmann::json& entry : Member(*document, "ops")) {
    Result<RecordedOp> op = ReadPlainOp(entry, target);
    if (!op.ok()) return op.error().In(fmt::format("op {}", record.ops.size() + 1));
    record.ops.push_back(*std::move(op));
  }
  return record;
}

}  // namespace seamline
