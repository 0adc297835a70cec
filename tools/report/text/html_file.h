// The frame of every web page: one file with its styles and script inside, and a policy that lets
// nothing else run or load.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seamline {

struct HtmlParts {
  std::string title;  // raw text
  std::string body;   // markup
  std::string style;  // follows base.css
  // Names in tools/report/page/assets, each after those that it imports.
  std::vector<std::string_view> scripts;
};

std::string HtmlFile(const HtmlParts& parts);

// A file of tools/report/page/assets.
std::string_view PageAsset(std::string_view name);

// `text` as markup, with what stands between backticks set as code.
std::string HtmlProse(std::string_view text);

}  // namespace seamline
