#include "targets/apple/records/json_ops.h"

#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "targets/apple/records/spelling.h"

namespace seamline::apple {
namespace {

using nlohmann::json;

// How far below the top of a document a list of ops is looked for.
constexpr int kSearchDepth = 8;

const json* Usage(const json& entry) {
  const json& usage =
      Member(entry, {"deviceUsage", "device_usage", "compute_device_usage", "usage"});
  return usage.is_object() ? &usage : &entry;
}

const json& Preferred(const json& entry) {
  return Member(*Usage(entry),
                {"preferred", "preferred_device", "preferredDevice", "preferred_compute_device",
                 "preferredComputeDevice", "dispatch", "device", "compute_device", "placement"});
}

const json& OpType(const json& entry) {
  return Member(entry, {"op", "operator", "operatorName", "operator_name", "op_type", "opType",
                        "operation", "layer_type", "type"});
}

// A word, or Swift's encoding of an enum: {"deviceType": {"cpu": {}}}.
Result<std::optional<Device>> DeviceOf(const json& value) {
  const json& type = Member(value, "deviceType");
  if (type.is_object() && type.size() == 1) return ReadDevice(type.begin().key());
  if (!value.is_null() && !value.is_string()) return Fail("expected the name of a device");
  return ReadDevice(TextOf(value));
}

Result<std::optional<DeviceSet>> SupportOf(const json& value) {
  if (value.is_null()) return std::nullopt;
  if (!value.is_string() && !value.is_array()) return Fail("expected a list of supported devices");
  const json words = Split(TextOf(value), ',');
  DeviceSet devices;
  for (const json& element : value.is_array() ? value : words) {
    SL_ASSIGN(const std::optional<Device> device, DeviceOf(element));
    if (device) devices.insert(*device);
  }
  return devices;
}

Result<std::optional<double>> CostOf(const json& entry) {
  const json& field = Member(entry, {"cost", "estimated_cost", "estimatedCost", "cost_weight",
                                     "estimated_cost_weight", "weight"});
  const json& value = field.is_object() ? Member(field, "weight") : field;
  if (value.is_null() || value == json("")) return std::nullopt;
  const std::optional<double> cost = NumberOf(value);
  if (!cost || *cost < 0) return Fail("its cost is not a number of zero or more");
  return cost;
}

std::string OutputOf(const json& entry) {
  const json& field = Member(
      entry, {"output", "operator_id", "output_name", "outputs", "output_names", "outputNames"});
  const json& first = field.is_array() && !field.empty() ? field.front() : field;
  return TextOf(first.is_object() ? Member(first, "name") : first);
}

void ReadBackends(const json& entry, RecordedOp& op) {
  op.backend = TextOf(Member(entry, "backend"));
  for (const auto& item : Member(entry, "estimates").items()) {
    if (RecordedBackend* backend = BackendOf(op, item.key())) backend->ms = NumberOf(item.value());
  }
  for (const auto& item : Member(entry, {"messages", "validation_messages"}).items()) {
    if (RecordedBackend* backend = BackendOf(op, item.key())) {
      backend->message = TextOf(item.value());
    }
  }
}

bool IsOpList(const json& value) {
  return value.is_array() && llvm::any_of(value, [](const json& entry) {
           const json& device = Preferred(entry);
           return !device.is_null() && (OpType(entry).is_string() || !OutputOf(entry).empty() ||
                                        Member(entry, "name").is_string());
         });
}

class Gatherer {
 public:
  Status Search(const json& node, const std::string& function, bool lists_functions, int depth) {
    if (IsOpList(node)) {
      if (!seen_.insert(function).second) {
        return Fail("it holds several lists of ops; keep the one for this model and these units");
      }
      return ReadList(node, function, 0);
    }
    if (!node.is_structured() || depth == kSearchDepth) return {};
    for (const auto& item : node.items()) {
      const bool names_function =
          node.is_object() && (lists_functions || Member(item.value(), "block").is_object());
      SL_TRY(Search(item.value(), names_function ? item.key() : function, item.key() == "functions",
                    depth + 1));
    }
    return {};
  }

  std::vector<RecordedOp> ops;

 private:
  Status ReadList(const json& list, const std::string& function, int depth) {
    if (depth > kMaxBlockDepth) return Fail("blocks nest more than {} deep", kMaxBlockDepth);
    for (const json& entry : list) {
      Result<RecordedOp> op = ReadJsonOp(entry);
      if (!op.ok()) return op.error().In(fmt::format("op {}", ops.size() + 1));
      if (op->function.empty()) op->function = function;
      ops.push_back(*std::move(op));
      for (const json& block : Member(entry, "blocks")) {
        SL_TRY(ReadList(Member(block, {"operations", "ops"}), function, depth + 1));
      }
    }
    return {};
  }

  std::set<std::string> seen_;
};

}  // namespace

Result<RecordedOp> ReadJsonOp(const json& entry) {
  if (!entry.is_object()) return Fail("expected an object");
  RecordedOp op{.function = TextOf(Member(entry, {"function", "function_name"})),
                .type = TextOf(OpType(entry)),
                .output = OutputOf(entry),
                .name = TextOf(Member(entry, {"name", "layer", "layer_name", "op_name"}))};
  if (const json& path = Member(entry, "path"); path.is_string()) op.path = TextOf(path);
  const std::optional<int64_t> index = CountOf(Member(entry, "index"));
  if (index && *index <= std::numeric_limits<int32_t>::max()) {
    op.index = static_cast<int32_t>(*index);
  }
  SL_ASSIGN(op.device, DeviceOf(Preferred(entry)));
  SL_ASSIGN(
      op.supported,
      SupportOf(Member(*Usage(entry), {"supported", "supported_devices", "supportedDevices",
                                       "supported_compute_devices", "supportedComputeDevices"})));
  SL_ASSIGN(op.cost, CostOf(entry));
  ReadBackends(entry, op);
  return op;
}

Result<std::vector<RecordedOp>> GatherJsonOps(const json& document) {
  // Lists beside the main one, such as the costliest ops, only repeat it.
  const json& main = Member(document, {"ops", "operations", "layers"});
  Gatherer gatherer;
  SL_TRY(gatherer.Search(IsOpList(main) ? main : document, "", false, 0));
  return std::move(gatherer.ops);
}

}  // namespace seamline::apple
