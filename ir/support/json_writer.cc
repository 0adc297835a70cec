#include "ir/support/json_writer.h"

#include <cmath>
#include <utility>

namespace seamline {

Json NewDocument() { return {{"schema", kJsonSchema}}; }

std::string DumpJsonLine(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string DumpJson(const Json& document) {
  JsonWriter out;
  out.AddMembers(document);
  return out.Finish();
}

JsonWriter::JsonWriter(Sink sink)
    : sink_(std::move(sink)), text_("{\n \"schema\": " + std::to_string(kJsonSchema)) {}

void JsonWriter::AddKey(std::string_view key) { text_ += ",\n " + DumpJsonLine(key) + ": "; }

void JsonWriter::Add(std::string_view key, const Json& value) {
  if (value.is_array() && !value.empty() && value.front().is_object()) {
    AddList(key, value.size(), [&](size_t i) { return value[i]; });
    return;
  }
  AddKey(key);
  text_ += DumpJsonLine(value);
}

void JsonWriter::AddMembers(const Json& object) {
  for (const auto& [key, value] : object.items()) {
    if (key != "schema") Add(key, value);
  }
}

void JsonWriter::AddList(std::string_view key, size_t size,
                         llvm::function_ref<Json(size_t)> element) {
  AddKey(key);
  text_ += "[";
  for (size_t i = 0; i < size; ++i) {
    text_ += i == 0 ? "\n  " : ",\n  ";
    text_ += DumpJsonLine(element(i));
    if (constexpr size_t kPiece = 1 << 16; sink_ && text_.size() > kPiece) {
      sink_(text_);
      text_.clear();
    }
  }
  text_ += size == 0 ? "]" : "\n ]";
}

std::string JsonWriter::Finish() {
  text_ += "\n}\n";
  return std::move(text_);
}

Json Rounded(std::optional<double> value, int digits) {
  if (!value || !std::isfinite(*value)) return {};
  const double scale = std::pow(10.0, digits - 1 - std::floor(std::log10(std::abs(*value))));
  return std::isfinite(scale) && scale >= 1 ? std::round(*value * scale) / scale : *value;
}

}  // namespace seamline
