// What `targets` shows: the list of targets, and charts of ops against devices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "targets/family.h"
#include "targets/op_chart.h"
#include "tools/report/text/style.h"

namespace seamline {

// `format` is ".md", ".csv", ".html", ".json", or empty for the terminal.
std::string TargetListReport(const std::vector<TargetEntry>& targets, std::string_view format,
                             const Style& style = {});

// One chart gives ops against its devices. Several, of the same ops, give ops against targets, for
// the accelerator of each.
std::string ChartReport(const std::vector<OpChart>& charts, std::string_view format,
                        const Style& style = {});

}  // namespace seamline
