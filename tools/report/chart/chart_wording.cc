#include "tools/report/chart/chart_wording.h"

#include <llvm/ADT/STLExtras.h>

#include <array>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr std::array<std::string_view, 4> kSupportNames = {"unknown", "no", "limited", "yes"};
constexpr std::array kSupportTones = {Tone::kDim, Tone::kBad, Tone::kWarning, Tone::kGood};

class EntryList {
 public:
  explicit EntryList(size_t charts) : charts_(charts) {}

  void Add(const OpChart& chart, const OpChart::Limit& limit, llvm::ArrayRef<Symbol> ops) {
    const size_t at =
        llvm::find_if(entries_,
                      [&](const ChartEntry& entry) { return entry.limit->IsSame(limit); }) -
        entries_.begin();
    if (at == entries_.size()) {
      entries_.push_back({&limit});
      places_.emplace_back();
    }
    ChartEntry& entry = entries_[at];
    if (limit.evidence < entry.limit->evidence) entry.limit = &limit;
    for (const Symbol op : ops) {
      if (!llvm::is_contained(entry.ops, op)) entry.ops.push_back(op);
    }
    const std::string place(charts_ > 1 ? chart.info.name : DeviceLabel(limit.device));
    if (!llvm::is_contained(places_[at], place)) places_[at].push_back(place);
    entry.where = charts_ > 1 && places_[at].size() == charts_ ? "all" : Join(places_[at], ", ");
  }

  std::vector<ChartEntry> Take() && { return std::move(entries_); }

 private:
  size_t charts_;
  std::vector<ChartEntry> entries_;
  std::vector<std::vector<std::string>> places_;  // by entry
};

}  // namespace

std::string_view SupportName(OpChart::Support support) {
  return kSupportNames[static_cast<size_t>(support)];
}

size_t AcceleratorColumn(const OpChart& chart) {
  return llvm::find(chart.devices, chart.info.accelerator) - chart.devices.begin();
}

Cell SupportMark(const OpChart::Cell& cell) {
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

std::string ChartTitle(const std::vector<OpChart>& charts) {
  const TargetInfo& info = charts[0].info;
  if (charts.size() > 1)
    return fmt::format("Ops on the {}, by target", DeviceLabel(info.accelerator));
  return info.os.empty() ? info.title : fmt::format("{}, {}", info.title, info.os);
}

std::vector<ChartEntry> ChartLimits(const std::vector<OpChart>& charts) {
  EntryList list(charts.size());
  for (const OpChart& chart : charts) {
    for (const OpChart::Limit& limit : chart.general) list.Add(chart, limit, {});
  }
  for (const OpChart& chart : charts) {
    for (const OpChart::Row& row : chart.rows) {
      for (const OpChart::Cell& cell : row.cells) {
        for (const OpChart::Limit& limit : cell.limits) list.Add(chart, limit, row.type);
      }
    }
  }
  return std::move(list).Take();
}

std::vector<ChartEntry> ChartHazards(const std::vector<OpChart>& charts) {
  EntryList list(charts.size());
  for (const OpChart& chart : charts) {
    for (const OpChart::Hazard& hazard : chart.hazards) list.Add(chart, hazard.about, hazard.ops);
  }
  return std::move(list).Take();
}

std::string_view ChartOpName(const OpChart& chart, Symbol type) {
  const bool is_main = !chart.rows.empty() && type.dialect() == chart.rows[0].type.dialect();
  return is_main ? type.base() : type.str();
}

}  // namespace seamline
