#include "tools/report/document.h"

#include "ir/fmt.h"
#include "ir/strings.h"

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

std::string Html(const Document& document) {
  std::string text = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      HtmlText(document.title), kPageStyle);
  for (const std::string& paragraph : document.paragraphs) {
    text += fmt::format("<p>{}</p>\n", HtmlText(paragraph));
  }
  for (const auto& [heading, table] : document.sections) {
    if (!table.empty()) text += fmt::format("<h2>{}</h2>\n{}", HtmlText(heading), table.Html());
  }
  return text + "</html>\n";
}

std::string Markdown(const Document& document) {
  std::string text = "# " + MarkdownText(document.title) + "\n";
  for (const std::string& paragraph : document.paragraphs) {
    text += "\n" + Wrap(MarkdownText(paragraph), Style().width);
  }
  for (const auto& [heading, table] : document.sections) {
    if (!table.empty())
      text += fmt::format("\n## {}\n\n{}", MarkdownText(heading), table.Markdown());
  }
  return text;
}

}  // namespace

std::string Document::Render(std::string_view format, const Style& style) const {
  if (format == ".html") return Html(*this);
  if (format == ".md") return Markdown(*this);
  std::string text = style.Paint(Tone::kBold, Printable(title)) + "\n";
  for (const std::string& paragraph : paragraphs) text += Wrap(Printable(paragraph), style.width);
  for (const auto& [heading, table] : sections) {
    if (table.empty()) continue;
    text += "\n" + style.Paint(Tone::kBold, Printable(heading)) + "\n" + table.Text(style, 2);
  }
  return text;
}

}  // namespace seamline
