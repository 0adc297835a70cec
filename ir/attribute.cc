#include "ir/attribute.h"

#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

template <typename T>
const T* Single(const Attribute& attribute) {
  if (const auto* list = std::get_if<std::vector<T>>(&attribute)) {
    return list->size() == 1 ? list->data() : nullptr;
  }
  return std::get_if<T>(&attribute);
}

std::string Format(bool value) { return value ? "true" : "false"; }
std::string Format(int64_t value) { return std::to_string(value); }
std::string Format(double value) { return FormatExactDouble(value); }
std::string Format(const std::string& value) { return Quote(value); }

template <typename T>
std::string Format(const std::vector<T>& list) {
  std::string text;
  for (const T& item : list) text += (text.empty() ? "" : ", ") + Format(item);
  return "[" + text + "]";
}

}  // namespace

std::optional<int64_t> AsInt(const Attribute& attribute) {
  if (const auto* flag = std::get_if<bool>(&attribute)) return *flag ? 1 : 0;
  if (const auto* value = Single<int64_t>(attribute)) return *value;
  return std::nullopt;
}

std::optional<double> AsDouble(const Attribute& attribute) {
  if (const auto* value = Single<double>(attribute)) return *value;
  if (const auto value = AsInt(attribute)) return static_cast<double>(*value);
  return std::nullopt;
}

std::optional<std::string> AsString(const Attribute& attribute) {
  if (const auto* value = Single<std::string>(attribute)) return *value;
  return std::nullopt;
}

std::optional<std::vector<int64_t>> AsInts(const Attribute& attribute) {
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute)) return *list;
  if (const auto value = AsInt(attribute)) return std::vector{*value};
  return std::nullopt;
}

std::optional<std::vector<double>> AsDoubles(const Attribute& attribute) {
  if (const auto* list = std::get_if<std::vector<double>>(&attribute)) return *list;
  if (const auto* value = std::get_if<double>(&attribute)) return std::vector{*value};
  if (const auto ints = AsInts(attribute)) return std::vector<double>(ints->begin(), ints->end());
  return std::nullopt;
}

std::string FormatAttribute(const Attribute& attribute) {
  return std::visit([](const auto& value) { return Format(value); }, attribute);
}

const Attribute* Attributes::Find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry.value;
  }
  return nullptr;
}

std::optional<int64_t> Attributes::Int(std::string_view name) const {
  const Attribute* found = Find(name);
  return found != nullptr ? AsInt(*found) : std::nullopt;
}

std::optional<std::string> Attributes::String(std::string_view name) const {
  const Attribute* found = Find(name);
  return found != nullptr ? AsString(*found) : std::nullopt;
}

void Attributes::Set(std::string_view name, Attribute value) {
  for (Entry& entry : entries_.Edit()) {
    if (entry.name == name) {
      entry.value = std::move(value);
      return;
    }
  }
  entries_.push_back({Symbol(name), std::move(value)});
}

}  // namespace seamline
