// Reading tables by their columns' names, as a spreadsheet may have saved them again: with another
// separator, quotes, or columns added or moved.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seamline {

class CsvHeader {
 public:
  using Row = std::vector<std::string>;

  // Null unless `line` has all of these columns. Names are given in lower case.
  static std::optional<CsvHeader> Find(std::string_view line,
                                       std::initializer_list<std::string_view> names);

  // The cells without their quotes and surrounding spaces.
  Row Split(std::string_view line) const;
  // Blank rows, and remarks in one cell, hold no data.
  static bool HoldsData(const Row& row);

  size_t size() const { return columns_.size(); }
  // size() if there is none of that name.
  size_t Column(std::string_view name) const;
  // Empty if the column or the cell is missing.
  std::string Cell(const Row& row, std::string_view name) const;
  // A comma is the decimal sign where ';' separates cells, and else groups thousands.
  std::optional<double> Number(const Row& row, std::string_view name) const;

 private:
  char separator_ = ',';
  Row columns_;
};

}  // namespace seamline
