#include "passes/plan/interface.h"

#include <nlohmann/json.hpp>

namespace seamline {

std::shared_ptr<const ModelInterface> DescribeInterface(const Module& /*module*/) { return {}; }

nlohmann::ordered_json InterfaceJson(const ModelInterface& /*interface*/) { return {}; }

Result<std::shared_ptr<const ModelInterface>> ReadInterface(const nlohmann::json& /*json*/) {
  return nullptr;
}

}  // namespace seamline
