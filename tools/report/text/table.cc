#include "tools/report/text/table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

std::vector<Cell> Headings(const std::vector<Column>& columns) {
  std::vector<Cell> row;
  row.reserve(columns.size());
  for (const Column& column : columns) row.emplace_back(column.heading, Tone::kDim);
  return row;
}

void AppendRow(std::string& out, const std::vector<Cell>& row, std::string_view separator,
               std::string (*escape)(std::string_view)) {
  for (size_t i = 0; i < row.size(); ++i) {
    if (i > 0) out += separator;
    out += escape(row[i].text);
  }
}

}  // namespace

void Table::Add(std::vector<Cell> row) {
  row.resize(columns_.size());
  rows_.push_back(std::move(row));
}

std::string Table::Text(const Style& style, int indent) const {
  const std::vector<Cell> headings = Headings(columns_);
  std::vector<const std::vector<Cell>*> rows;
  if (llvm::any_of(headings, [](const Cell& cell) { return !cell.text.empty(); })) {
    rows.push_back(&headings);
  }
  for (const std::vector<Cell>& row : rows_) rows.push_back(&row);

  std::vector<std::pair<std::string, int>> shown;  // each cell's text and width, row by row
  shown.reserve(rows.size() * columns_.size());
  std::vector<int> widths(columns_.size());
  for (const std::vector<Cell>* row : rows) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const int limit = columns_[i].max_width;
      std::string text = limit > 0 ? Shorten((*row)[i].text, limit) : Printable((*row)[i].text);
      const int width = TextWidth(text);
      widths[i] = std::max(widths[i], width);
      shown.emplace_back(std::move(text), width);
    }
  }

  std::string out;
  auto next = shown.begin();
  for (const std::vector<Cell>* row : rows) {
    int spaces = indent;  // owed, and written only if more text follows
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto& [text, width] = *next++;
      if (widths[i] == 0) continue;
      const int padding = widths[i] - width;
      const bool right = columns_[i].align == Align::kRight;
      if (right) spaces += padding;
      if (!text.empty()) {
        const Cell& cell = (*row)[i];
        out.append(std::exchange(spaces, 0), ' ');
        out += cell.device ? style.Paint(*cell.device, text) : style.Paint(cell.tone, text);
      }
      spaces += 2 + (right ? 0 : padding);
    }
    out += '\n';
  }
  return out;
}

std::string Table::Markdown() const {
  std::string out = "| ";
  AppendRow(out, Headings(columns_), " | ", MarkdownText);
  out += " |\n|";
  for (const Column& column : columns_) out += column.align == Align::kRight ? "--:|" : "---|";
  out += '\n';
  for (const std::vector<Cell>& row : rows_) {
    out += "| ";
    AppendRow(out, row, " | ", MarkdownText);
    out += " |\n";
  }
  return out;
}

std::string HtmlText(std::string_view text) {
  std::string out;
  for (const char c : Printable(text)) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"';
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

std::string_view ToneName(Tone tone) {
  constexpr std::string_view kTones[] = {"plain", "bold", "dim", "good", "warning", "bad"};
  return kTones[static_cast<size_t>(tone)];
}

std::string Table::Html() const {
  std::string out = "<div class=\"scroller\" tabindex=\"0\"><table>\n";
  const auto append = [&](const std::vector<Cell>& row, std::string_view tag) {
    out += "<tr>";
    for (const auto& [cell, column] : llvm::zip(row, columns_)) {
      out += fmt::format("<{0} class=\"{1}{2}\">{3}</{0}>", tag, ToneName(cell.tone),
                         column.align == Align::kRight ? " right" : "", HtmlText(cell.text));
    }
    out += "</tr>\n";
  };
  append(Headings(columns_), "th");
  for (const std::vector<Cell>& row : rows_) append(row, "td");
  return out + "</table></div>\n";
}

std::string Table::Csv() const {
  std::string out;
  AppendRow(out, Headings(columns_), ",", CsvField);
  out += '\n';
  for (const std::vector<Cell>& row : rows_) {
    AppendRow(out, row, ",", CsvField);
    out += '\n';
  }
  return out;
}

std::string MarkdownText(std::string_view text) {
  const std::string safe = Printable(text);
  std::string out;
  for (size_t i = 0; i < safe.size(); ++i) {
    const std::string_view before(safe.data(), i);
    const char next = safe.c_str()[i + 1];
    const char c = safe[i];
    const bool inside_word = i > 0 && llvm::isAlnum(before.back()) && llvm::isAlnum(next);
    const bool makes_link = (c == ':' && next == '/') || (c == '.' && before.ends_with("www"));
    if (std::string_view("\\`*[]<>|~&$").find(c) != std::string_view::npos || makes_link ||
        (c == '_' && !inside_word)) {
      out += '\\';
    }
    out += c;
    // Code hosts link mentions and ticket numbers even when escaped, but not across a joiner.
    if ((c == '@' || c == '#') && llvm::isAlnum(next)) out += "&zwj;";
  }
  return out;
}

std::string CsvField(std::string_view text) {
  std::string safe = Printable(text);
  const size_t first = safe.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(safe[first]) != std::string_view::npos) {
    const bool is_number = safe.find_first_not_of("+-.0123456789e") == std::string::npos;
    if (!is_number || !ParseDouble(safe)) safe.insert(0, 1, '\'');
  }
  if (safe.find_first_of("\",;") == std::string::npos) return safe;
  std::string out = "\"";
  for (const char c : safe) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

}  // namespace seamline
