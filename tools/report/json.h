// Writing JSON documents, the same way for every command.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace seamline {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonSchema = 1;

// An object that opens with the schema's version.
Json NewDocument();

// One line per member, and one per element of a list of objects, so that files compare well line
// by line. Bytes that are not UTF-8 are replaced, and characters outside ASCII are escaped.
std::string DumpJson(const Json& document);
// On one line.
std::string DumpJsonLine(const Json& value);

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// To nine significant digits, which keeps files short and hides the last bits of sums.
Json Rounded(std::optional<double> value);

}  // namespace seamline
