#include "tools/report/text/document.h"

#include <algorithm>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; }
th { position: sticky; top: 0; background: Canvas; text-align: left; }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #8884; }
.right { text-align: right; }
.good { background: #2a52; } .warning { background: #ea03; } .bad { background: #e333; }
.dim { opacity: .6; } .bold { font-weight: 600; }
)";

std::string Painted(const Cell& cell, const Style& style) {
  const std::string text = Printable(cell.text);
  return cell.device ? style.Paint(*cell.device, text) : style.Paint(cell.tone, text);
}

}  // namespace

std::string Document::Words(const Block& block) {
  if (block.form != Form::kLine) return block.spans.empty() ? "" : block.spans.front().text;
  std::string words;
  for (const Cell& span : block.spans) words += span.text;
  return words;
}

std::string Document::Title() const {
  const auto headline = std::ranges::find(blocks_, Form::kHeadline, &Block::form);
  return headline != blocks_.end() ? Words(*headline) : "";
}

std::string Document::Text(const Style& style) const {
  std::string text;
  for (const Block& block : blocks_) {
    switch (block.form) {
      case Form::kHeading:
        text += '\n';
        [[fallthrough]];
      case Form::kHeadline:
      case Form::kLine:
        for (const Cell& span : block.spans) text += Painted(span, style);
        text += '\n';
        break;
      case Form::kParagraph:
        text += Wrap(Painted(block.spans[0], style), style.width, Painted(block.spans[1], style));
        break;
      case Form::kList:
        for (const Item& item : block.items) {
          for (const std::string& line : item) {
            text +=
                Wrap(Printable(line), style.width, &line == &item.front() ? Words(block) : "    ");
          }
        }
        break;
      case Form::kTable:
        text += block.table.Text(style, block.indent);
        break;
      case Form::kTerminal:
        text += block.text(style);
        break;
    }
  }
  return text;
}

std::string Document::Markdown() const {
  const bool is_page = kind_ == Kind::kPage;
  std::string text = (is_page ? "# " : "### ") + MarkdownText(Title()) + '\n';
  for (const Block& block : blocks_) {
    if (block.form == Form::kHeadline || block.form == Form::kTerminal) continue;
    const std::string words = MarkdownText(Words(block));
    text += '\n';
    if (block.form == Form::kHeading) {
      text += is_page ? fmt::format("## {}\n", words) : fmt::format("**{}**\n", words);
    } else if (block.form == Form::kTable) {
      text += block.table.Markdown();
    } else if (block.form != Form::kList) {
      text += is_page ? Wrap(words, Style().width) : words + '\n';
    }
    for (const Item& item : block.items) {
      for (const std::string& line : item) {
        text += (&line == &item.front() ? "- " : "  - ") + MarkdownText(line) + '\n';
      }
    }
  }
  return text;
}

std::string Document::Html() const {
  std::string text = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      HtmlText(Title()), kPageStyle);
  for (const Block& block : blocks_) {
    if (block.form == Form::kHeading) {
      text += fmt::format("<h2>{}</h2>\n", HtmlText(Words(block)));
    } else if (block.form == Form::kLine || block.form == Form::kParagraph) {
      text += fmt::format("<p>{}</p>\n", HtmlText(Words(block)));
    } else if (block.form == Form::kTable) {
      text += block.table.Html();
    } else if (block.form == Form::kList) {
      text += "<ul>\n";
      for (const Item& item : block.items) {
        for (const std::string& line : item) {
          text += (&line == &item.front() ? "<li>" : "<br>") + HtmlText(line) + '\n';
        }
      }
      text += "</ul>\n";
    }
  }
  return text + "</html>\n";
}

}  // namespace seamline
