#include "passes/plan/interface.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/delegates.h"
#include "ir/formats/text/scanner.h"
#include "ir/support/json.h"
#include "ir/support/json_writer.h"

namespace seamline {
namespace {

bool CallsByPosition(const Module& module) {
  return module.format == "tflite" || module.format == "executorch";
}

// A default among ranges says nothing more, but a default that stands alone does.
llvm::ArrayRef<Dims> ListedShapes(const FlexibleInput& input) {
  if (!input.enumerated.empty() || !input.ranges.empty() || !input.default_shape) {
    return input.enumerated;
  }
  return *input.default_shape;
}

EntryPoint DescribeEntryPoint(const Module& module, const Function& function) {
  llvm::SmallDenseMap<uint32_t, const FlexibleInput*> flexible;
  for (const FlexibleInput& input : function.flexible_inputs) flexible[input.value.index] = &input;
  static const FlexibleInput fixed;
  EntryPoint entry{std::string(function.name.str())};
  for (const ValueId id : module[function.body].arguments) {
    const FlexibleInput* found = flexible.lookup(id.index);
    const FlexibleInput& input = found != nullptr ? *found : fixed;
    entry.inputs.push_back(
        {module[id].name, module[id].type, ListedShapes(input).vec(), input.ranges});
  }
  for (const ValueId id : module[function.body].results) {
    entry.outputs.push_back({module[id].name, module[id].type});
  }
  // Such a file has no names. Those in the module change with the ops, and with what is known of
  // them.
  if (HasDelegates(function)) {
    for (const auto& [stem, ports] :
         {std::pair("input", &entry.inputs), std::pair("output", &entry.outputs)}) {
      for (size_t i = 0; i < ports->size(); ++i) (*ports)[i].name = fmt::format("{}_{}", stem, i);
    }
  }
  return entry;
}

Json InterfacePortsJson(const std::vector<InterfacePort>& ports) {
  Json list = Json::array();
  for (const InterfacePort& port : ports) {
    Json entry = {{"name", port.name}, {"type", port.type.ToString()}};
    for (const Dims& shape : port.shapes) {
      entry["shapes"].push_back(llvm::ArrayRef<int64_t>(shape).vec());
    }
    for (const FlexibleInput::Range& range : port.ranges) {
      entry["ranges"].push_back(
          Json::array({range.lower, range.upper < 0 ? Json() : Json(range.upper)}));
    }
    list.push_back(std::move(entry));
  }
  return list;
}

Error DamagedInterface(std::string_view key) {
  return Fail("the plan is damaged: \"{}\" in \"interface\" cannot be read", key);
}

// A size that is null or negative is unknown.
Result<Dims> ReadInterfaceSizes(const nlohmann::json& list, std::string_view key) {
  if (!list.is_array()) return DamagedInterface(key);
  Dims sizes;
  for (const nlohmann::json& size : list) {
    if (!size.is_null() && !size.is_number_integer()) return DamagedInterface(key);
    sizes.push_back(size.is_null() ? kUnknownDim : std::max(size.get<int64_t>(), kUnknownDim));
  }
  return sizes;
}

Result<std::vector<InterfacePort>> ReadInterfacePorts(const nlohmann::json& function,
                                                      std::string_view key) {
  if (!Member(function, key).is_array()) return DamagedInterface(key);
  std::vector<InterfacePort> ports;
  for (const nlohmann::json& entry : Member(function, key)) {
    const std::string type = TextOf(Member(entry, "type"));
    text::Scanner scanner(type, "");
    InterfacePort port{TextOf(Member(entry, "name")), scanner.ParseType()};
    if (scanner.error()) return DamagedInterface("type");
    for (const nlohmann::json& shape : Member(entry, "shapes")) {
      SL_ASSIGN(port.shapes.emplace_back(), ReadInterfaceSizes(shape, "shapes"));
    }
    for (const nlohmann::json& range : Member(entry, "ranges")) {
      SL_ASSIGN(const Dims ends, ReadInterfaceSizes(range, "ranges"));
      if (ends.size() != 2) return DamagedInterface("ranges");
      port.ranges.push_back({ends[0], ends[1]});
    }
    ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace

std::vector<FunctionId> EntryPointsOf(const Module& module) {
  std::vector<FunctionId> functions = {module.default_function};
  for (const FunctionId id : module.functions()) {
    const Attributes& attributes = module[id].attributes;
    if (id != module.default_function && attributes.Find("subgraph") == nullptr &&
        attributes.Find("device") == nullptr && !IsDelegate(module[id])) {
      functions.push_back(id);
    }
  }
  return functions;
}

std::shared_ptr<const ModelInterface> DescribeInterface(const Module& module) {
  const std::vector<FunctionId> functions = EntryPointsOf(module);
  auto interface = std::make_shared<ModelInterface>();
  interface->by_position = CallsByPosition(module);
  interface->functions.reserve(functions.size());
  for (const FunctionId id : functions) {
    interface->functions.push_back(DescribeEntryPoint(module, module[id]));
  }
  return interface;
}

Json InterfaceJson(const ModelInterface& interface) {
  Json functions = Json::array();
  for (const EntryPoint& function : interface.functions) {
    functions.push_back({{"name", function.name},
                         {"inputs", InterfacePortsJson(function.inputs)},
                         {"outputs", InterfacePortsJson(function.outputs)}});
  }
  return {{"by_position", interface.by_position}, {"functions", std::move(functions)}};
}

Result<std::shared_ptr<const ModelInterface>> ReadInterface(const nlohmann::json& json) {
  if (json.is_null()) return nullptr;
  ModelInterface interface{.by_position = Member(json, "by_position") == true};
  for (const nlohmann::json& entry : Member(json, "functions")) {
    EntryPoint function{TextOf(Member(entry, "name"))};
    SL_ASSIGN(function.inputs, ReadInterfacePorts(entry, "inputs"));
    SL_ASSIGN(function.outputs, ReadInterfacePorts(entry, "outputs"));
    interface.functions.push_back(std::move(function));
  }
  if (interface.functions.empty()) return DamagedInterface("functions");
  return std::make_shared<const ModelInterface>(std::move(interface));
}

}  // namespace seamline
