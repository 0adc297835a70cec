// Writing JSON documents, the same way for every command.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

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

// DumpJson a piece at a time, so that a long list never exists as a tree. It opens with the schema.
class JsonWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  // With a sink, the text goes there as it grows, and Finish gives only the rest.
  explicit JsonWriter(Sink sink = {});

  void Add(std::string_view key, const Json& value);
  void AddMembers(const Json& object);
  void AddList(std::string_view key, size_t size, llvm::function_ref<Json(size_t)> element);
  std::string Finish();

 private:
  void AddKey(std::string_view key);

  Sink sink_;
  std::string text_;
};

inline Json TextOrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// To so many significant digits, which keeps files short and hides the last bits of sums.
Json Rounded(std::optional<double> value, int digits = 9);

}  // namespace seamline
