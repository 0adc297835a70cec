#include "tools/report/page/errors_page.h"

#include <algorithm>
#include <cmath>

#include "tools/report/diagram/errors.h"

namespace seamline {
namespace {

// A bar for each op, or for the worst of a few. Pointing at a bar names its op.
std::string ErrorChart(const Verification& result) {
  constexpr size_t kMostBars = 800;
  constexpr double kLeft = 50;
  constexpr double kWidth = 840;
  constexpr double kTop = 22;
  constexpr double kHeight = 175;
  const auto y = [&](double error) { return kTop + kHeight * (1 - diagram::ErrorLevel(error)); };
  std::string svg =
      R"(<svg id="chart" viewBox="0 0 900 222" role="img" aria-label="The error of each op" )"
      R"(style="width:100%;background:#fff;font:11px sans-serif">)";
  const auto rule = [&](double error, const char* style) {
    svg += fmt::format(R"(<path d="M{} {:.1f}h{}" {}/>)", kLeft, y(error), kWidth, style);
  };
  for (int power = 0; power >= -7; --power) {
    const double error = std::pow(10.0, power);
    rule(error, R"(stroke="#e4e7ec")");
    svg += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end" fill="{}">{:g}</text>)",
                       kLeft - 6, y(error) + 4, diagram::kGrey, error);
  }
  const size_t count = result.trace.size();
  const size_t each = count / kMostBars + 1;
  const double pitch = kWidth / static_cast<double>(std::max<size_t>(count, 1));
  const auto error_of = [](const TracedOp& op) {
    return op.difference ? op.difference->error() : -1;
  };
  for (size_t first = 0; first < count; first += each) {
    const auto ops = llvm::ArrayRef<TracedOp>(result.trace).drop_front(first).take_front(each);
    const TracedOp& op = *std::ranges::max_element(ops, {}, error_of);
    if (!op.difference) continue;
    const double top = std::min(y(error_of(op)), kTop + kHeight - 1);
    svg += fmt::format(
        R"(<rect x="{:.2f}" y="{:.1f}" width="{:.2f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)"
        "\n",
        kLeft + pitch * static_cast<double>(first), top,
        pitch * static_cast<double>(ops.size()) * 0.9, kTop + kHeight - top,
        diagram::ErrorColours(error_of(op), result.tolerance).solid,
        HtmlText(fmt::format("{} '{}' {}: {}", op.type.base(), op.output, op.source.str(),
                             FormatError(error_of(op)))));
  }
  rule(result.tolerance, R"(stroke="#1c2430" stroke-dasharray="4 3")");
  if (result.first_fault) {
    const double x = kLeft + pitch * (result.first_fault->op + 0.45);
    const bool is_late = x > kWidth / 2;
    svg += fmt::format(
        R"(<path d="M{0:.1f} 20l-5 -9h10z" fill="{1}"/><text x="{2:.1f}" y="18" fill="{1}" )"
        R"(text-anchor="{3}">first fault</text>)",
        x, diagram::kAlarm, x + (is_late ? -9 : 9), is_late ? "end" : "start");
  }
  return svg + fmt::format(R"(<text x="{}" y="214" fill="{}">The ops in order. The dashed line is )"
                           "the tolerance.</text></svg>\n",
                           kLeft, diagram::kGrey);
}

}  // namespace

Result<std::string> ErrorsPage(const VerifyView& view, std::string report) {
  diagram::Picture picture = diagram::DrawErrors(view);
  picture.DropTitle();
  SL_ASSIGN(const std::string svg, picture.Render(".svg"));
  // The table of all ops is the last section.
  report.insert(report.rfind("<h2>"),
                "<h2>Error along the graph</h2>\n<div style=\"overflow:auto\">" +
                    svg.substr(svg.find("<svg")) + "</div>\n");
  return report.insert(report.find("</h1>\n") + 6, ErrorChart(view.result));
}

}  // namespace seamline
