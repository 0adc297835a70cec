#include "tools/report/chart/chart_page.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/chart/chart_wording.h"
#include "tools/report/text/html_file.h"

namespace seamline {
namespace {

class ChartWriter {
 public:
  explicit ChartWriter(const std::vector<OpChart>& charts)
      : charts_(charts),
        chart_(charts[0]),
        limits_(ChartLimits(charts)),
        hazards_(ChartHazards(charts)) {}

  std::string Body() const {
    const std::string& caveat = chart_.info.caveat;
    return fmt::format(
        R"(<header><div><h1>{}</h1><p class="dim">{}</p></div></header>
<main>
{}<p class="dim">{} A question mark means inferred, not measured or documented, and “…” stands for
an op's own value. To learn which device the runtime then picks, run <code>seamline plan</code>.</p>
<nav class="bar"><input id="search" type="search" placeholder="Search ops and limits" aria-label="Search ops and limits">
<a href="#ops">Ops</a>{}{}</nav>
<p id="nothing" role="status" hidden>No op, limit or hazard matches.</p>
<div id="ops">{}</div>
{}{}</main>
)",
        HtmlText(ChartTitle(charts_)), HtmlText(Tally()),
        caveat.empty() || charts_.size() > 1
            ? ""
            : fmt::format("<p class=\"caveat\">This target is {}.</p>\n", HtmlText(caveat)),
        chart_.general.empty()
            ? ""
            : R"(Even a “yes” must keep the <a href="#limits">limits on most ops</a>.)",
        limits_.empty() ? "" : R"(<a href="#limits">Limits</a>)",
        hazards_.empty() ? "" : R"(<a href="#hazards">Hazards</a>)", OpTables(),
        Entries("limits", "Limits: an op is refused when…", limits_),
        Entries("hazards", "Hazards: the op is taken, but…", hazards_));
  }

 private:
  // How the accelerator fares with the chart's first dialect.
  std::string Tally() const {
    if (chart_.rows.empty()) return "";
    const std::string_view dialect = chart_.rows[0].type.dialect();
    std::array<int, 4> counts = {};  // by Support
    int all = 0;
    for (const OpChart::Row& row : chart_.rows) {
      if (row.type.dialect() != dialect) continue;
      ++counts[static_cast<size_t>(row.cells[AcceleratorColumn(chart_)].support)];
      ++all;
    }
    if (charts_.size() > 1)
      return fmt::format("{} {} on {} targets", all, DialectTitle(dialect), charts_.size());
    return fmt::format(
        "Of {} {}, the {} takes {}, takes {} within limits, and refuses {}{}.", all,
        DialectTitle(dialect), DeviceLabel(chart_.info.accelerator), counts[3], counts[2],
        counts[1],
        counts[0] > 0 ? fmt::format("; {} unknown", Plural(counts[0], "is", "are")) : "");
  }

  // A rule's name, with a number if the rule has several entries.
  static std::string Anchor(const std::vector<ChartEntry>& entries, const ChartEntry& entry) {
    const auto earlier = std::count_if(entries.data(), &entry, [&](const ChartEntry& other) {
      return other.limit->rule == entry.limit->rule;
    });
    return HtmlText(fmt::format("rule-{}{}", entry.limit->rule,
                                earlier > 0 ? fmt::format("-{}", earlier + 1) : ""));
  }

  std::string SupportCell(const OpChart::Cell& cell) const {
    const Cell mark = SupportMark(cell);
    std::string text = mark.text;
    const auto entry = llvm::find_if(limits_, [&](const ChartEntry& candidate) {
      return !cell.limits.empty() && candidate.limit->IsSame(cell.limits[0]);
    });
    if (entry != limits_.end())
      text = fmt::format(R"(<a href="#{}">{}</a>)", Anchor(limits_, *entry), text);
    return fmt::format(R"(<td class="{}" title="{}">{}</td>)", ToneName(mark.tone),
                       HtmlText(fmt::format("{} {}", EvidenceName(cell.evidence), cell.source)),
                       text);
  }

  // The op's own limits and hazards, each a link to its entry.
  std::string Remarks(Symbol type) const {
    std::string html;
    for (const std::vector<ChartEntry>* entries : {&limits_, &hazards_}) {
      for (const ChartEntry& entry : *entries) {
        if (!llvm::is_contained(entry.ops, type)) continue;
        html += fmt::format(R"(<a href="#{}">{}{}</a>)", Anchor(*entries, entry),
                            entries == &hazards_ ? "hazard: " : "", HtmlText(entry.limit->text));
      }
    }
    return html;
  }

  std::string TableHead(std::string_view dialect) const {
    std::string html = fmt::format("<section><h2>{}</h2>\n<table><thead><tr><th>op</th>",
                                   HtmlText(DialectTitle(dialect)));
    if (charts_.size() > 1) {
      for (const OpChart& chart : charts_)
        html += fmt::format("<th>{}</th>", HtmlText(chart.info.name));
    } else {
      for (const Device device : chart_.devices)
        html += fmt::format("<th>{}</th>", HtmlText(DeviceLabel(device)));
      html += fmt::format(
          R"(<th class="more">{} evidence</th><th class="more">limits and hazards</th>)",
          HtmlText(DeviceLabel(chart_.info.accelerator)));
    }
    return html + "</tr></thead><tbody>\n";
  }

  std::string OpRow(size_t index) const {
    const OpChart::Row& row = chart_.rows[index];
    std::string html = fmt::format(R"(<tr id="{}" class="entry"><td>{}</td>)",
                                   HtmlText(row.type.str()), HtmlText(row.type.base()));
    if (charts_.size() > 1) {
      for (const OpChart& chart : charts_)
        html += SupportCell(chart.rows[index].cells[AcceleratorColumn(chart)]);
      return html + "</tr>\n";
    }
    for (const OpChart::Cell& cell : row.cells) html += SupportCell(cell);
    const OpChart::Cell& main = row.cells[AcceleratorColumn(chart_)];
    return html +
           fmt::format(R"(<td class="more dim">{}{}</td><td class="more remarks">{}</td></tr>)"
                       "\n",
                       EvidenceName(main.evidence),
                       SamplesText(main).empty()
                           ? ""
                           : fmt::format(": {} passed, {} refused", main.accepted_samples,
                                         main.refused_samples),
                       Remarks(row.type));
  }

  std::string OpTables() const {
    std::string html;
    for (size_t i = 0; i < chart_.rows.size(); ++i) {
      const std::string_view dialect = chart_.rows[i].type.dialect();
      if (i == 0 || dialect != chart_.rows[i - 1].type.dialect()) html += TableHead(dialect);
      html += OpRow(i);
      if (i + 1 == chart_.rows.size() || dialect != chart_.rows[i + 1].type.dialect()) {
        html += "</tbody></table></section>\n";
      }
    }
    return html;
  }

  std::string EntryHtml(const std::vector<ChartEntry>& entries, const ChartEntry& entry) const {
    const OpChart::Limit& limit = *entry.limit;
    std::vector<std::string> ops;
    ops.reserve(entry.ops.size());
    for (const Symbol type : entry.ops) {
      ops.push_back(fmt::format(R"(<a href="#{}">{}</a>)", HtmlText(type.str()),
                                HtmlText(ChartOpName(chart_, type))));
    }
    std::string html = fmt::format(
        R"(<article id="{}" class="entry"><p>{}</p><div><p><b>{}</b></p><p class="dim">{} · {}{}</p>)",
        Anchor(entries, entry), ops.empty() ? "most ops" : Join(ops, ", "), HtmlText(limit.text),
        HtmlText(entry.where), limit.gravity.empty() ? "" : limit.gravity + " · ",
        EvidenceName(limit.evidence));
    if (!limit.fix.empty()) html += fmt::format("<p>Fix: {}</p>", HtmlProse(limit.fix));
    std::string code;
    for (const std::string& line : Split(limit.source_text, '\n')) code += HtmlText(line) + '\n';
    return html +
           fmt::format(
               R"(<details><summary>{}</summary>{}<p class="dim">{}</p></details></div></article>)"
               "\n",
               code.empty() ? "Source" : "The exact rule",
               code.empty() ? "" : "<pre>" + code + "</pre>", HtmlText(limit.source));
  }

  std::string Entries(std::string_view id, std::string_view heading,
                      const std::vector<ChartEntry>& entries) const {
    if (entries.empty()) return "";
    std::string html = fmt::format("<section id=\"{}\"><h2>{}</h2>\n", id, heading);
    for (const ChartEntry& entry : entries) html += EntryHtml(entries, entry);
    return html + "</section>\n";
  }

  const std::vector<OpChart>& charts_;
  const OpChart& chart_;
  std::vector<ChartEntry> limits_;
  std::vector<ChartEntry> hazards_;
};

}  // namespace

std::string ChartPage(const std::vector<OpChart>& charts) {
  return HtmlFile({ChartTitle(charts),
                   ChartWriter(charts).Body(),
                   std::string(PageAsset("chart.css")),
                   {"dom.js", "chart.js"}});
}

}  // namespace seamline
