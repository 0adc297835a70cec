// Reading the JSON files in Core ML's bundles, where any member may be missing or of another kind.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "ir/result.h"

namespace seamline::coreml {

Result<nlohmann::json> ReadJsonFile(const std::string& path);

// Null if `object` is no object or lacks the member.
const nlohmann::json& Member(const nlohmann::json& object, std::string_view name);
// Empty if it is no string.
std::string Text(const nlohmann::json& value);

}  // namespace seamline::coreml
