// Reading fields of a JSON object without exceptions: what is absent or of another type reads as
// the fallback.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace seamline::apple {

// Null if `json` has no such field.
const nlohmann::json& Field(const nlohmann::json& json, std::string_view key);
std::string StringField(const nlohmann::json& json, std::string_view key,
                        std::string_view fallback = {});
int64_t IntField(const nlohmann::json& json, std::string_view key, int64_t fallback = 0);

}  // namespace seamline::apple
