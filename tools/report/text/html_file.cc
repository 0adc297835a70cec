#include "tools/report/text/html_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

#include "ir/support/embedded.h"
#include "ir/support/fmt.h"
#include "tools/report/text/table.h"

namespace seamline {
namespace {

// The modules as one, which then needs no imports.
std::string JoinedScript(const std::vector<std::string_view>& names) {
  std::string script = "\n";
  for (const std::string_view name : names) {
    for (llvm::StringRef rest(PageAsset(name)); !rest.empty();) {
      const auto [line, after] = rest.split('\n');
      if (!std::string_view(line).starts_with("import ")) script += line.str() + '\n';
      rest = after;
    }
  }
  return script;
}

}  // namespace

std::string_view PageAsset(std::string_view name) {
  return FindEmbeddedFile(fmt::format("tools/report/page/assets/{}", name)).value_or("");
}

std::string HtmlFile(const HtmlParts& parts) {
  std::string policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
  std::string script;
  if (!parts.scripts.empty()) {
    script = JoinedScript(parts.scripts);
    const auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(script));
    policy += fmt::format("; script-src 'sha256-{}'", llvm::encodeBase64(hash));
    script = fmt::format("<script type=\"module\">{}</script>\n", script);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{}">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
{}{}</body>
</html>
)",
                     policy, HtmlText(parts.title), PageAsset("base.css"), parts.style, parts.body,
                     script);
}

std::string HtmlProse(std::string_view text) {
  std::string out;
  for (size_t open = 0; (open = text.find('`')) != std::string_view::npos;) {
    const size_t close = text.find('`', open + 1);
    if (close == std::string_view::npos) break;
    out += fmt::format("{}<code>{}</code>", HtmlText(text.substr(0, open)),
                       HtmlText(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
  }
  return out + HtmlText(text);
}

}  // namespace seamline
