// The op chart as a web page, in which every op and every limit has an anchor.
#pragma once

#include <string>
#include <vector>

#include "targets/op_chart.h"

namespace seamline {

// As in ChartReport, one chart gives ops against its devices, and several give ops against targets.
std::string ChartPage(const std::vector<OpChart>& charts);

}  // namespace seamline
