#include "tools/report/json.h"

#include <cmath>

namespace seamline {

Json NewDocument() { return {{"schema", kJsonSchema}}; }

std::string DumpJsonLine(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string DumpJson(const Json& document) {
  std::string text = "{";
  for (const auto& [key, value] : document.items()) {
    text += (text.size() > 1 ? ",\n " : "\n ") + DumpJsonLine(key) + ": ";
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += DumpJsonLine(value);
      continue;
    }
    const char* separator = "[\n  ";
    for (const Json& element : value) {
      text += separator + DumpJsonLine(element);
      separator = ",\n  ";
    }
    text += "\n ]";
  }
  return text + "\n}\n";
}

Json Rounded(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return {};
  const double scale = std::pow(10.0, 8 - std::floor(std::log10(std::abs(*value))));
  return std::isfinite(scale) && scale >= 1 ? std::round(*value * scale) / scale : *value;
}

}  // namespace seamline
