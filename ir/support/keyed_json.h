// Reading a JSON file that a person wrote, so that each complaint names the key and its line.
//
//   KeyedJson file(path, text);
//   JsonKey root = file.root();
//   root.Allow({"name", "rate"});
//   const double rate = root["rate"].Number();
//   SL_TRY(file.status());
//
// The first complaint sticks, and reading goes on with harmless values.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

class JsonKey;

class KeyedJson {
 public:
  // One document, in which comments are allowed and no key is given twice.
  KeyedJson(std::string file, std::string text);
  ~KeyedJson();

  JsonKey root();
  Status status() const { return error_ ? Status(*error_) : Status(); }

 private:
  friend class JsonKey;
  struct Content;

  void Complain(size_t offset, std::string_view message);

  std::string file_;
  std::string text_;
  std::unique_ptr<Content> content_;
  std::optional<Error> error_;
};

// A value and the way to it, as in "backends[1].gflops". It may be absent; null counts as absent.
class JsonKey {
 public:
  const nlohmann::json& value() const { return *value_; }
  const std::string& path() const { return path_; }
  bool present() const;

  JsonKey operator[](std::string_view key) const;
  // Both are empty if it is absent. One string stands for a list of one.
  std::vector<JsonKey> Items() const;
  std::vector<std::pair<std::string, JsonKey>> Members() const;
  // It must be an object with no other keys than these.
  void Allow(const std::vector<std::string>& keys) const;

  // Without a default, it must be present.
  std::string Text(const std::optional<std::string>& otherwise = {}) const;
  double Number(std::optional<double> otherwise = {}) const;
  bool Flag(bool otherwise) const;
  // Its position in `words`.
  size_t Choice(const std::vector<std::string>& words, std::optional<size_t> otherwise = {}) const;

  // Unless `holds`, complains: "FILE:LINE:COLUMN: 'KEY' PROBLEM".
  void Require(bool holds, std::string_view problem) const;

 private:
  friend class KeyedJson;

  JsonKey(KeyedJson& file, const nlohmann::json& value, std::string path, size_t outer_offset);

  KeyedJson* file_;
  const nlohmann::json* value_;
  std::string path_;
  size_t offset_;  // of the key, or of the nearest one around it that is present
};

}  // namespace seamline
