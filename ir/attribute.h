// Small named facts on ops, functions and modules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/containers/shared_list.h"
#include "ir/support/symbol.h"

namespace seamline {

using Attribute = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

// Lenient readers: a bool is 0 or 1, an integer is a number, and a single value and a list of one
// stand for each other. Null if the attribute is something else.
std::optional<int64_t> AsInt(const Attribute& attribute);
std::optional<double> AsDouble(const Attribute& attribute);
std::optional<std::string> AsString(const Attribute& attribute);
std::optional<std::vector<int64_t>> AsInts(const Attribute& attribute);
std::optional<std::vector<double>> AsDoubles(const Attribute& attribute);

// As in the text IR: true, 3, 0.5, "same", [1, 1].
std::string FormatAttribute(const Attribute& attribute);

// Attributes in the order they were first set.
class Attributes {
 public:
  struct Entry {
    Symbol name;
    Attribute value;
  };

  const Attribute* Find(std::string_view name) const;
  std::optional<int64_t> Int(std::string_view name) const;
  std::optional<std::string> String(std::string_view name) const;
  void Set(std::string_view name, Attribute value);

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  SharedList<Entry> entries_;
};

}  // namespace seamline
