// Tables for the terminal, Markdown and CSV. Cells take raw text from a model: each rendering
// escapes it so that it stays text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "passes/target/device.h"
#include "tools/report/text/style.h"

namespace seamline {

enum class Align : uint8_t { kLeft, kRight };

struct Column {
  std::string heading;
  Align align = Align::kLeft;
  int max_width = 0;  // on a terminal, longer cells lose their middle; 0 for no limit
};

struct Cell {
  Cell() = default;
  Cell(const char* text, Tone tone = Tone::kPlain) : text(text), tone(tone) {}
  Cell(std::string_view text, Tone tone = Tone::kPlain) : text(text), tone(tone) {}
  Cell(std::string text, Tone tone = Tone::kPlain) : text(std::move(text)), tone(tone) {}
  // In the device's colour; the device's label unless `text` is given.
  Cell(Device device) : text(DeviceLabel(device)), device(device) {}
  Cell(std::string text, Device device) : text(std::move(text)), device(device) {}

  std::string text;
  Tone tone = Tone::kPlain;
  std::optional<Device> device;
};

//   Table table({{"op"}, {"device"}, {"cost", Align::kRight}});
//   table.Add({name, op.device, FormatShare(cost)});
class Table {
 public:
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Cells that are left out are empty.
  void Add(std::vector<Cell> row);
  bool empty() const { return rows_.empty(); }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::vector<Cell>>& rows() const { return rows_; }

  // The line of headings is left out if all are empty.
  std::string Text(const Style& style, int indent = 0) const;
  std::string Markdown() const;
  std::string Csv() const;
  // Cells have their tone as a class, and "right" if so aligned. A wide table scrolls.
  std::string Html() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

// `text` such that Markdown shows it as it is, on one line: no markup, link, mention or HTML.
std::string MarkdownText(std::string_view text);

std::string HtmlText(std::string_view text);
// A tone as a class of the pages' style sheet: "bad".
std::string_view ToneName(Tone tone);

// One RFC 4180 field. What a spreadsheet would run as a formula gets an apostrophe in front.
std::string CsvField(std::string_view text);

}  // namespace seamline
