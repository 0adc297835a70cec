#include "ir/support/csv.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "ir/support/strings.h"

namespace seamline {

using llvm::StringRef;

std::optional<CsvHeader> CsvHeader::Find(std::string_view line,
                                         std::initializer_list<std::string_view> names) {
  if (!StringRef(line).contains_insensitive(*names.begin())) return std::nullopt;
  CsvHeader header;
  for (const char separator : {',', ';', '\t', '|'}) {
    header.separator_ = separator;
    header.columns_ = header.Split(Lowercase(line));
    const auto has = [&](std::string_view name) { return header.Column(name) < header.size(); };
    if (llvm::all_of(names, has)) return header;
  }
  return std::nullopt;
}

CsvHeader::Row CsvHeader::Split(std::string_view line) const {
  Row cells(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    std::string& cell = cells.back();
    if (quoted && line.substr(i).starts_with("\"\"")) {
      cell += line[i++];
    } else if (line[i] == '"' && (quoted || StringRef(cell).trim().empty())) {
      quoted = !quoted;
    } else if (line[i] == separator_ && !quoted) {
      cells.emplace_back();
    } else {
      cell += line[i];
    }
  }
  for (std::string& cell : cells) cell = StringRef(cell).trim().str();
  return cells;
}

bool CsvHeader::HoldsData(const Row& row) {
  return llvm::count_if(row, [](const std::string& cell) { return !cell.empty(); }) > 1;
}

size_t CsvHeader::Column(std::string_view name) const {
  return std::ranges::find(columns_, name) - columns_.begin();
}

std::string CsvHeader::Cell(const Row& row, std::string_view name) const {
  const size_t column = Column(name);
  return column < std::min(row.size(), size()) ? row[column] : "";
}

std::optional<double> CsvHeader::Number(const Row& row, std::string_view name) const {
  std::string text = Cell(row, name);
  if (separator_ == ';') std::ranges::replace(text, ',', '.');
  for (size_t comma = 0; (comma = text.find(',')) != std::string::npos; text.erase(comma, 1)) {
    if (std::min(text.find_first_of(",.", comma + 1), text.size()) != comma + 4)
      return std::nullopt;
  }
  return ParseDouble(text);
}

}  // namespace seamline
