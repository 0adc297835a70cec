// What a model offers its callers, whichever function and shapes were planned.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

struct ModelInterface {};

// Of the model as it was loaded, before any pass.
std::shared_ptr<const ModelInterface> DescribeInterface(const Module& module);

nlohmann::ordered_json InterfaceJson(const ModelInterface& interface);
// Null if `json` is.
Result<std::shared_ptr<const ModelInterface>> ReadInterface(const nlohmann::json& json);

}  // namespace seamline
