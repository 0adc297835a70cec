#include "tools/report/text/document.h"

#include <algorithm>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/text/html_file.h"

namespace seamline {
namespace {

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
  return HtmlFile({.title = Title(),
                   .body = fmt::format("<main class=\"prose\">\n<h1>{}</h1>\n{}</main>\n",
                                       HtmlText(Title()), HtmlBlocks())});
}

std::string Document::HtmlBlocks() const {
  std::string text;
  for (const Block& block : blocks_) {
    if (block.form == Form::kHeading) {
      text += fmt::format("<h2>{}</h2>\n", HtmlText(Words(block)));
    } else if (block.form == Form::kLine || block.form == Form::kParagraph) {
      text += fmt::format("<p class=\"{}\">{}</p>\n",
                          ToneName(block.form == Form::kLine ? Tone::kPlain : block.spans[0].tone),
                          HtmlProse(Words(block)));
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
  return text;
}

}  // namespace seamline
