// A title, some sentences and headed tables, for the terminal, Markdown or a plain web page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/report/style.h"
#include "tools/report/table.h"

namespace seamline {

struct Document {
  struct Section {
    std::string heading;
    Table table;  // the section is left out if this is empty
  };

  // `format` is ".md", ".html", or anything else for the terminal.
  std::string Render(std::string_view format, const Style& style) const;

  std::string title;
  std::vector<std::string> paragraphs;
  std::vector<Section> sections;
};

}  // namespace seamline
