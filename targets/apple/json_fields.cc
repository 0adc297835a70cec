#include "targets/apple/json_fields.h"

#include <nlohmann/json.hpp>

namespace seamline::apple {

const nlohmann::json& Field(const nlohmann::json& json, std::string_view key) {
  static const nlohmann::json null;
  const auto found = json.find(key);
  return found != json.end() ? *found : null;
}

std::string StringField(const nlohmann::json& json, std::string_view key,
                        std::string_view fallback) {
  const nlohmann::json& field = Field(json, key);
  return field.is_string() ? field.get<std::string>() : std::string(fallback);
}

int64_t IntField(const nlohmann::json& json, std::string_view key, int64_t fallback) {
  const nlohmann::json& field = Field(json, key);
  return field.is_number_integer() ? field.get<int64_t>() : fallback;
}

}  // namespace seamline::apple
