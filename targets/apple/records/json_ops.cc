#include "targets/apple/records/json_ops.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <map>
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

// Not a tally, which has an object of counts where an op has its device.
bool NamesDevice(const json& entry) {
  const json& device = Preferred(entry);
  return !device.is_null() && (!device.is_object() || device.contains("deviceType"));
}

bool IsOpList(const json& value) {
  if (value.is_object()) {
    return !value.empty() && llvm::all_of(value, [](const json& entry) {
      return NamesDevice(entry) && OpType(entry).is_string();
    });
  }
  return value.is_array() && llvm::any_of(value, [](const json& entry) {
           return NamesDevice(entry) && (OpType(entry).is_string() || !OutputOf(entry).empty() ||
                                         Member(entry, "name").is_string());
         });
}

struct OpList {
  std::string label;  // what the document calls the run or model
  std::vector<RecordedOp> ops;
};

Status ReadOpList(const json& list, const std::string& function, int depth,
                  std::vector<RecordedOp>& ops) {
  if (depth > kMaxBlockDepth) return Fail("blocks nest more than {} deep", kMaxBlockDepth);
  for (const auto& item : list.items()) {
    Result<RecordedOp> op = ReadJsonOp(item.value());
    if (!op.ok()) return op.error().In(fmt::format("op {}", ops.size() + 1));
    if (op->function.empty()) op->function = function;
    if (list.is_object() && op->name.empty()) op->name = item.key();
    ops.push_back(*std::move(op));
    for (const json& block : Member(item.value(), "blocks")) {
      SL_TRY(ReadOpList(Member(block, {"operations", "ops"}), function, depth + 1, ops));
    }
  }
  return {};
}

class Gatherer {
 public:
  Status Search(const json& node, const std::string& function, const std::string& label,
                bool lists_functions, int depth) {
    if (IsOpList(node)) {
      if (!lists.contains(function)) functions.push_back(function);
      return ReadOpList(node, function, 0, lists[function].emplace_back(OpList{label}).ops);
    }
    if (!node.is_structured() || depth == kSearchDepth) return {};
    const std::string own_label = TextOf(Member(node, {"label", "model", "name", "path"}), label);
    for (const auto& item : node.items()) {
      const bool names_function =
          node.is_object() && (lists_functions || Member(item.value(), "block").is_object());
      SL_TRY(Search(item.value(), names_function ? item.key() : function, own_label,
                    item.key() == "functions", depth + 1));
    }
    return {};
  }

  std::vector<std::string> functions;  // in the order found
  std::map<std::string, std::vector<OpList>> lists;
};

// The numbers in a label that are sizes of the model's inputs, less those that are not:
// "router_b16" fits a batch of 16. A 1 on a later axis says nothing.
int LabelFit(const std::string& label, const Module& model) {
  std::set<int64_t> sizes;
  for (const ValueId input : model[model[model.default_function].body].arguments) {
    const Dims& dims = model[input].type.dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (axis == 0 || dims[axis] != 1) sizes.insert(dims[axis]);
    }
  }
  int fit = 0;
  for (llvm::StringRef rest = label; !(rest = rest.drop_until(llvm::isDigit)).empty();
       rest = rest.drop_while(llvm::isDigit)) {
    fit += sizes.contains(ParseInt(rest.take_while(llvm::isDigit)).value_or(-1)) ? 1 : -1;
  }
  return fit;
}

// By the names of their ops, and among equals by their labels.
Result<OpList*> ChooseOpList(std::vector<OpList>& lists, const Module* model) {
  std::multimap<std::pair<double, int>, OpList*, std::greater<>> ranked;
  std::set<std::string_view> names;
  for (size_t i = 0; model != nullptr && i < model->num_layers(); ++i) {
    names.insert({(*model)[LayerId(i)].output, (*model)[LayerId(i)].name});
  }
  names.erase("");
  std::vector<std::string> labels;
  for (OpList& list : lists) {
    const auto known = llvm::count_if(list.ops, [&](const RecordedOp& op) {
      return names.contains(op.output) || names.contains(op.name);
    });
    const double share = static_cast<double>(known) / static_cast<double>(list.ops.size());
    ranked.insert({{share, model != nullptr ? LabelFit(list.label, *model) : 0}, &list});
    if (!list.label.empty() && labels.size() < 8) labels.push_back(list.label);
  }
  if (ranked.count(ranked.begin()->first) == 1) return ranked.begin()->second;
  return Fail("it holds several lists of ops{}; keep the one for this model and these units",
              labels.empty() ? "" : fmt::format(" ({}), which fit alike", Join(labels, ", ")));
}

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

Result<std::vector<RecordedOp>> GatherJsonOps(const json& document, const Module* model,
                                              std::vector<std::string>& notes) {
  // Lists beside the main one, such as the costliest ops, only repeat it.
  const json& main = Member(document, {"ops", "operations", "layers"});
  Gatherer gatherer;
  SL_TRY(gatherer.Search(IsOpList(main) ? main : document, "", "", false, 0));
  std::vector<RecordedOp> ops;
  for (const std::string& function : gatherer.functions) {
    std::vector<OpList>& lists = gatherer.lists[function];
    SL_ASSIGN(OpList* const list, ChooseOpList(lists, lists.size() > 1 ? model : nullptr));
    if (lists.size() > 1) {
      notes.push_back(
          fmt::format("The record holds {} lists of ops, of which {} fits this model best.",
                      lists.size(), list->label.empty() ? "one" : Quote(list->label)));
    }
    std::ranges::move(list->ops, std::back_inserter(ops));
  }
  return ops;
}

}  // namespace seamline::apple
