#include "ir/formats/coreml/json_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/files.h"
#include "ir/strings.h"

namespace seamline::coreml {

Result<nlohmann::json> ReadJsonFile(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    const size_t offset = std::min(error.byte > 0 ? error.byte - 1 : 0, text.size());
    return Error{PointAt(path, text, offset, "this is not valid JSON")};
  } catch (const nlohmann::json::exception&) {
    return Fail("{}: has a number that is out of range", path);
  }
}

const nlohmann::json& Member(const nlohmann::json& object, std::string_view name) {
  static const nlohmann::json missing;
  const auto found = object.find(std::string(name));
  return found != object.end() ? *found : missing;
}

std::string Text(const nlohmann::json& value) {
  return value.is_string() ? value.get<std::string>() : std::string();
}

}  // namespace seamline::coreml
