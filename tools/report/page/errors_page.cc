#include "tools/report/page/errors_page.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/support/strings.h"
#include "tools/report/diagram/errors.h"
#include "tools/report/text/html_file.h"

namespace seamline {
namespace {

// A bar for each op, or for the worst of a few. Pointing at a bar names its op. Only the bars
// stretch with the window: the words are HTML, which keeps its size.
std::string ErrorChart(const Verification& result) {
  constexpr size_t kMostBars = 400;
  const size_t count = result.trace.size();
  const size_t each = count / kMostBars + 1;
  const auto depth = [](double error) { return 100 * (1 - diagram::ErrorLevel(error)); };
  const auto error_of = [](const TracedOp& op) {
    return op.difference ? op.difference->error() : -1;
  };
  std::string html = "<figure id=\"chart\">\n<div class=\"plot\">\n";
  for (const int power : {0, -2, -4, -6}) {
    const double error = std::pow(10.0, power);
    html += fmt::format(R"(<i style="top:{:.1f}%"><span>{:g}</span></i>)", depth(error), error);
  }
  html += fmt::format(R"(<svg viewBox="0 0 {} 100" preserveAspectRatio="none" role="img" )"
                      R"(aria-label="The error of each op">)",
                      std::max<size_t>(count, 1));
  for (size_t first = 0; first < count; first += each) {
    const auto ops = llvm::ArrayRef<TracedOp>(result.trace).drop_front(first).take_front(each);
    const TracedOp& op = *std::ranges::max_element(ops, {}, error_of);
    if (!op.difference) continue;
    const double top = std::min(depth(error_of(op)), 99.0);
    html += fmt::format(
        R"(<rect x="{}" y="{:.1f}" width="{:.2f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)"
        "\n",
        first, top, static_cast<double>(ops.size()) * 0.9, 100 - top,
        diagram::ErrorColours(error_of(op), result.tolerance).solid,
        HtmlText(fmt::format("{} '{}' {}: {}", op.type.base(), op.output, op.source.str(),
                             FormatError(error_of(op)))));
  }
  html += fmt::format(R"(</svg><i class="tolerance" style="top:{:.1f}%"></i>)",
                      depth(result.tolerance));
  if (result.first_fault) {
    const double left = 100 * (result.first_fault->op + 0.45) / static_cast<double>(count);
    html += left > 50 ? fmt::format(R"(<b class="late" style="right:{:.1f}%">first fault</b>)",
                                    100 - left)
                      : fmt::format(R"(<b style="left:{:.1f}%">first fault</b>)", left);
  }
  return html +
         "</div>\n<figcaption>The error of each op, in order. The dashed line is the tolerance: "
         "blue is within it, orange beyond it, and red not finite.</figcaption>\n</figure>\n";
}

// What is wrong, how sure that is, and what to do.
std::array<std::string, 3> VerifyAnswers(const VerifyView& view) {
  const Verification& result = view.result;
  const std::string sure =
      fmt::format("Run here on {}, not on a device. {}",
                  Plural(std::ssize(result.cases), "set of inputs", "sets of inputs"),
                  result.passed ? "A pass holds for these inputs only."
                                : "Other inputs may give other values.");
  if (result.passed) {
    return {"Nothing: every output is within the tolerance.", sure,
            "Give real data with `--input`, if you have not: it can reach other ranges."};
  }
  if (!result.first_fault) {
    return {"An output differs, and no one op is to blame.", sure,
            "Compare the outputs that failed, below, in the two models."};
  }
  return {FaultText(view, *result.first_fault), sure, RemedyText(view, *result.first_fault)};
}

}  // namespace

Result<std::string> ErrorsPage(const VerifyView& view, const Document& report, const Table& trace) {
  diagram::Picture picture = diagram::DrawErrors(view);
  picture.TakeCaptions();
  SL_ASSIGN(const std::string svg, picture.Render(".svg"));
  const auto [wrong, sure, next] = VerifyAnswers(view);
  const std::string body = fmt::format(
      R"(<header><div><h1>{}</h1><p class="dim">Verified against {}</p></div></header>
<main class="prose">
<section class="verdict" data-tone="{}"><h2 id="headline">{}</h2>
<dl id="answers"><div><dt>What is wrong</dt><dd>{}</dd></div>
<div><dt>How sure</dt><dd>{}</dd></div>
<div><dt>What to do</dt><dd>{}</dd></div></dl></section>
{}<h2>Outputs and inputs</h2>
{}<details><summary>Error along the graph</summary><div class="scroller picture" tabindex="0">{}</div></details>
<details><summary>Every op</summary>{}</details>
</main>
)",
      HtmlText(view.model), HtmlText(view.reference), view.result.passed ? "good" : "bad",
      HtmlText(VerifyHeadline(view)), HtmlText(wrong), HtmlProse(sure), HtmlProse(next),
      ErrorChart(view.result), report.HtmlBlocks(), svg.substr(svg.find("<svg")), trace.Html());
  return HtmlFile({VerifyHeadline(view), body, std::string(PageAsset("errors.css"))});
}

}  // namespace seamline
