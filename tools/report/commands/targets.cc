#include "tools/report/commands/targets.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/document.h"

namespace seamline {
namespace {

// A title, some sentences, and tables under their headings.
struct Sheet {
  struct Section {
    std::string heading;
    Table table;  // the section is left out if this is empty
  };

  std::string Render(std::string_view format, const Style& style) const {
    Document page(Document::Kind::kPage);
    page.Headline({title, Tone::kBold});
    for (const std::string& paragraph : paragraphs) page.Paragraph(paragraph);
    for (const auto& [heading, table] : sections) {
      if (table.empty()) continue;
      page.Heading(heading);
      page.Add(table);
    }
    if (format == ".html") return page.Html();
    return format == ".md" ? page.Markdown() : page.Text(style);
  }

  std::string title;
  std::vector<std::string> paragraphs;
  std::vector<Section> sections;
};

using Support = OpChart::Support;

constexpr std::array<std::string_view, 4> kSupportNames = {"unknown", "no", "limited", "yes"};
constexpr std::array kSupportTones = {Tone::kDim, Tone::kBad, Tone::kWarning, Tone::kGood};

std::string_view SupportName(Support support) {
  return kSupportNames[static_cast<size_t>(support)];
}

size_t AcceleratorColumn(const OpChart& chart) {
  return llvm::find(chart.devices, chart.info.accelerator) - chart.devices.begin();
}

// "yes", or "yes?" if that is only inferred.
Cell Mark(const OpChart::Cell& cell) {
  return {
      std::string(SupportName(cell.support)) + (cell.evidence == Evidence::kInferred ? "?" : ""),
      kSupportTones[static_cast<size_t>(cell.support)]};
}

std::string SamplesText(const OpChart::Cell& cell) {
  if (cell.accepted_samples + cell.refused_samples == 0) return {};
  return fmt::format("{} / {}", cell.accepted_samples, cell.refused_samples);
}

std::string DialectTitle(std::string_view dialect) {
  if (dialect == "mil") return "ML Program ops";
  if (dialect == "nn") return "NeuralNetwork layers";
  return dialect == "coreml" ? "Other Core ML model types" : fmt::format("{} ops", dialect);
}

// Calls `add(table, row number)` for each row, with a new section for each dialect.
void AddSections(const OpChart& chart, const std::vector<Column>& columns,
                 llvm::function_ref<void(Table&, size_t)> add, Sheet& document) {
  for (size_t i = 0; i < chart.rows.size(); ++i) {
    const std::string_view dialect = chart.rows[i].type.dialect();
    if (i == 0 || dialect != chart.rows[i - 1].type.dialect()) {
      document.sections.push_back({DialectTitle(dialect), Table(columns)});
    }
    add(document.sections.back().table, i);
  }
}

// Each limit once, with the ops and the targets that it holds for.
Table LimitsTable(const std::vector<OpChart>& charts) {
  struct Entry {
    const OpChart::Limit* limit;
    std::vector<std::string> ops;
    std::vector<std::string> where;
  };
  std::vector<Entry> entries;
  const auto add = [&](const OpChart& chart, std::string_view op, const OpChart::Limit& limit) {
    auto entry =
        llvm::find_if(entries, [&](const Entry& e) { return e.limit->text == limit.text; });
    if (entry == entries.end()) entry = entries.insert(entry, {&limit, {}, {}});
    if (limit.evidence < entry->limit->evidence) entry->limit = &limit;
    const std::string where(charts.size() > 1 ? chart.info.name : DeviceLabel(limit.device));
    if (!llvm::is_contained(entry->ops, op)) entry->ops.emplace_back(op);
    if (!llvm::is_contained(entry->where, where)) entry->where.push_back(where);
  };
  for (const OpChart& chart : charts) {
    for (const OpChart::Limit& limit : chart.general) add(chart, "most ops", limit);
  }
  for (const OpChart& chart : charts) {
    for (const OpChart::Row& row : chart.rows) {
      const bool is_main = row.type.dialect() == chart.rows.front().type.dialect();
      for (const OpChart::Cell& cell : row.cells) {
        for (const OpChart::Limit& limit : cell.limits) {
          add(chart, is_main ? row.type.base() : row.type.str(), limit);
        }
      }
    }
  }
  Table table({{"op", Align::kLeft, 28}, {"on"}, {"evidence"}, {"refused when"}});
  for (const Entry& entry : entries) {
    const bool everywhere = charts.size() > 1 && entry.where.size() == charts.size();
    table.Add({Join(entry.ops, ", "), everywhere ? "all" : Join(entry.where, ", "),
               EvidenceName(entry.limit->evidence), entry.limit->text});
  }
  return table;
}

Sheet OneTarget(const OpChart& chart) {
  const TargetInfo& info = chart.info;
  Sheet document{info.os.empty() ? info.title : fmt::format("{}, {}", info.title, info.os)};
  if (!info.caveat.empty()) document.paragraphs.push_back("This target is " + info.caveat + ".");
  const size_t main = AcceleratorColumn(chart);
  std::vector<Column> columns = {{"op"}};
  for (Device device : chart.devices) columns.push_back({std::string(DeviceLabel(device))});
  columns.push_back({fmt::format("{} evidence", DeviceLabel(info.accelerator))});
  columns.push_back({"passed / refused", Align::kRight});
  const auto add = [&](Table& table, size_t i) {
    const OpChart::Row& row = chart.rows[i];
    std::vector<Cell> cells = {row.type.base()};
    for (const OpChart::Cell& cell : row.cells) cells.push_back(Mark(cell));
    cells.emplace_back(EvidenceName(row.cells[main].evidence));
    cells.emplace_back(SamplesText(row.cells[main]));
    table.Add(std::move(cells));
  };
  AddSections(chart, columns, add, document);
  return document;
}

Sheet SeveralTargets(const std::vector<OpChart>& charts) {
  Sheet document{fmt::format("Ops on the {}, by target", DeviceLabel(charts[0].info.accelerator))};
  std::vector<Column> columns = {{"op"}};
  std::vector<std::string> names;
  for (const OpChart& chart : charts) {
    columns.push_back({chart.info.name});
    names.push_back(chart.info.name);
  }
  document.paragraphs.push_back(fmt::format("Generated by: seamline targets {}", Join(names, " ")));
  const auto add = [&](Table& table, size_t i) {
    std::vector<Cell> cells = {charts[0].rows[i].type.base()};
    for (const OpChart& chart : charts) {
      const OpChart::Cell& cell = chart.rows[i].cells[AcceleratorColumn(chart)];
      cells.push_back(Mark(cell));
      if (const std::string samples = SamplesText(cell); !samples.empty()) {
        cells.back().text += " " + samples;
      }
    }
    table.Add(std::move(cells));
  };
  AddSections(charts[0], columns, add, document);
  return document;
}

// A row per op, target and device, with the general limits first.
std::string ChartCsv(const std::vector<OpChart>& charts) {
  Table table({{"target"},
               {"op"},
               {"device"},
               {"support"},
               {"evidence"},
               {"passed"},
               {"refused"},
               {"limits"},
               {"source"}});
  for (const OpChart& chart : charts) {
    for (const OpChart::Limit& limit : chart.general) {
      table.Add({chart.info.name, "*", DeviceName(limit.device), SupportName(Support::kLimited),
                 EvidenceName(limit.evidence), "", "", limit.text, limit.source});
    }
    for (const OpChart::Row& row : chart.rows) {
      for (const auto& [device, cell] : llvm::zip(chart.devices, row.cells)) {
        std::vector<std::string> limits;
        limits.reserve(cell.limits.size());
        for (const OpChart::Limit& limit : cell.limits) limits.push_back(limit.text);
        table.Add({chart.info.name, row.type.str(), DeviceName(device), SupportName(cell.support),
                   EvidenceName(cell.evidence), std::to_string(cell.accepted_samples),
                   std::to_string(cell.refused_samples), Join(limits, "; "), cell.source});
      }
    }
  }
  return table.Csv();
}

Json LimitJson(const OpChart::Limit& limit) {
  return {{"device", DeviceName(limit.device)},
          {"text", limit.text},
          {"evidence", EvidenceName(limit.evidence)},
          {"source", limit.source}};
}

std::string ChartJson(const std::vector<OpChart>& charts) {
  Json ops = Json::array();
  Json general = Json::array();
  for (const OpChart& chart : charts) {
    for (const OpChart::Limit& limit : chart.general) {
      general.emplace_back(LimitJson(limit))["target"] = chart.info.name;
    }
    for (const OpChart::Row& row : chart.rows) {
      for (const auto& [device, cell] : llvm::zip(chart.devices, row.cells)) {
        Json limits = Json::array();
        for (const OpChart::Limit& limit : cell.limits) limits.push_back(LimitJson(limit));
        ops.push_back({{"target", chart.info.name},
                       {"op", row.type.str()},
                       {"device", DeviceName(device)},
                       {"support", SupportName(cell.support)},
                       {"evidence", EvidenceName(cell.evidence)},
                       {"passed", cell.accepted_samples},
                       {"refused", cell.refused_samples},
                       {"limits", std::move(limits)},
                       {"source", cell.source}});
      }
    }
  }
  Json document = NewDocument();
  document["general_limits"] = std::move(general);
  document["ops"] = std::move(ops);
  return DumpJson(document);
}

}  // namespace

std::string TargetListReport(const std::vector<TargetEntry>& targets, std::string_view format,
                             const Style& style) {
  Json json = NewDocument();
  Table table({{"target"}, {"name"}, {"evidence"}});
  Table products({{"chip"}, {"products"}});
  for (const TargetEntry& target : targets) {
    json["targets"].push_back({{"name", target.name},
                               {"family", target.family},
                               {"title", target.title},
                               {"evidence", target.evidence},
                               {"aliases", target.aliases}});
    table.Add({target.name, target.title, target.evidence});
    if (!target.aliases.empty()) products.Add({target.name, Join(target.aliases, ", ")});
  }
  if (format == ".json") return DumpJson(json);
  if (format == ".csv") return table.Csv();
  const Sheet document{"Targets",
                       {"For the ops that one takes, name it: seamline targets m4"},
                       {{"Chips and runtimes", table}, {"Products", products}}};
  return document.Render(format, style);
}

std::string ChartReport(const std::vector<OpChart>& charts, std::string_view format,
                        const Style& style) {
  if (format == ".json") return ChartJson(charts);
  if (format == ".csv") return ChartCsv(charts);
  Sheet document = charts.size() == 1 ? OneTarget(charts[0]) : SeveralTargets(charts);
  document.paragraphs.emplace_back(
      "A question mark means inferred, not measured or documented. Limited ops are under Limits, "
      "after the limits that hold for most ops. Counts are the distinct ops that passed and were "
      "refused in records of that very chip.");
  document.sections.insert(document.sections.begin() + (document.sections.empty() ? 0 : 1),
                           {"Limits", LimitsTable(charts)});
  return document.Render(format, style);
}

}  // namespace seamline
