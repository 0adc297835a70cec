// A report as headings, sentences, lists and tables, for the terminal, Markdown or a plain web
// page. It takes raw text from a model: each rendering wraps and escapes it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/report/text/style.h"
#include "tools/report/text/table.h"

namespace seamline {

class Document {
 public:
  // In Markdown, a comment has small headings, and leaves its lines for the reader's window to
  // wrap.
  enum class Kind : uint8_t { kComment, kPage };
  // A line, and lines that say more.
  using Item = std::vector<std::string>;

  explicit Document(Kind kind = Kind::kComment) : kind_(kind) {}

  // The outcome or title. It stands where it is added on a terminal, and first elsewhere.
  void Headline(Cell text) { blocks_.push_back({Form::kHeadline, {std::move(text)}}); }
  void Heading(std::string text, Tone tone = Tone::kBold) {
    blocks_.push_back({Form::kHeading, {Cell(std::move(text), tone)}});
  }
  // Never wrapped, so that a command in it can be copied.
  void Line(std::vector<Cell> spans) { blocks_.push_back({Form::kLine, std::move(spans)}); }
  // On a terminal, `lead` opens the first line, and the others are indented as far.
  void Paragraph(Cell text, Cell lead = {}) {
    blocks_.push_back({Form::kParagraph, {std::move(text), std::move(lead)}});
  }
  void List(std::vector<Item> items, std::string_view bullet = "  ") {
    blocks_.push_back({.form = Form::kList, .spans = {bullet}, .items = std::move(items)});
  }
  void Add(Table table, int indent = 2) {
    blocks_.push_back({.form = Form::kTable, .table = std::move(table), .indent = indent});
  }
  // What only a terminal shows: an empty line, or finished text such as a strip of segments.
  void Gap() {
    OnTerminal([](const Style&) { return std::string("\n"); });
  }
  void OnTerminal(std::function<std::string(const Style&)> text) {
    blocks_.push_back({.form = Form::kTerminal, .text = std::move(text)});
  }

  std::string Text(const Style& style) const;
  std::string Markdown() const;
  std::string Html() const;
  // All but the headline, for the body of another page.
  std::string HtmlBlocks() const;

 private:
  enum class Form : uint8_t { kHeadline, kHeading, kLine, kParagraph, kList, kTable, kTerminal };

  struct Block {
    Form form = Form::kLine;
    std::vector<Cell> spans;
    std::vector<Item> items;
    Table table{std::vector<Column>()};
    int indent = 0;
    std::function<std::string(const Style&)> text;
  };

  static std::string Words(const Block& block);
  std::string Title() const;

  Kind kind_;
  std::vector<Block> blocks_;
};

}  // namespace seamline
