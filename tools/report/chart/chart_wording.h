// What the op chart's tables and its page share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "targets/op_chart.h"
#include "tools/report/text/table.h"

namespace seamline {

std::string_view SupportName(OpChart::Support support);
// "yes", or "yes?" if that is only inferred.
Cell SupportMark(const OpChart::Cell& cell);
// "12 / 3", for those that passed and were refused; empty if none is on record.
std::string SamplesText(const OpChart::Cell& cell);
std::string DialectTitle(std::string_view dialect);
// "M4, iOS 27 / macOS 27", or for several "Ops on the ANE, by target".
std::string ChartTitle(const std::vector<OpChart>& charts);
size_t AcceleratorColumn(const OpChart& chart);

// A limit or a hazard, once for all the ops and charts that have it.
struct ChartEntry {
  const OpChart::Limit* limit = nullptr;  // the one with the best evidence
  std::vector<Symbol> ops;                // empty for most ops
  std::string where;                      // devices, or with several charts targets
};
// The general ones first. Limits are the same if their rule and text are.
std::vector<ChartEntry> ChartLimits(const std::vector<OpChart>& charts);
std::vector<ChartEntry> ChartHazards(const std::vector<OpChart>& charts);

// Without its dialect, if that is the chart's first.
std::string_view ChartOpName(const OpChart& chart, Symbol type);

}  // namespace seamline
