// What a model offers its callers, whichever function and shapes were planned.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// An input, a state or an output. It takes each of `shapes`, and all within `ranges`; with neither,
// whatever fits its type.
struct InterfacePort {
  std::string name;
  Type type;
  std::vector<Dims> shapes;
  std::vector<FlexibleInput::Range> ranges;  // one per dimension, or none
};

struct EntryPoint {
  std::string name;
  std::vector<InterfacePort> inputs;
  std::vector<InterfacePort> outputs;
};

struct ModelInterface {
  std::vector<EntryPoint> functions;  // the default one first
  bool by_position = false;           // callers pass tensors in order, and not by name
  bool is_partial = false;            // the model may offer more; never written
};

// The functions that a caller can choose, the default one first. Outlined regions and TFLite
// subgraphs are parts of a model, not ways to call it.
std::vector<FunctionId> EntryPointsOf(const Module& module);

// Of the model as it was loaded, before any pass. For many plans, see PlanOptions::interface.
std::shared_ptr<const ModelInterface> DescribeInterface(const Module& module);

nlohmann::ordered_json InterfaceJson(const ModelInterface& interface);
// Null if `json` is.
Result<std::shared_ptr<const ModelInterface>> ReadInterface(const nlohmann::json& json);

}  // namespace seamline
