// Plans as graphs for Google's Model Explorer, which opens them with no adapter.
#pragma once

#include <string>
#include <vector>

#include "tools/report/plan/side.h"

namespace seamline {

inline constexpr const char* kExplorerExtension = ".explorer.json";

// Each plan gives a graph whose boxes are its segments and, if modules are known, one whose boxes
// are those. An op has its device's colour, and the switches are an overlay of edges.
std::string ExplorerJson(const std::vector<Side>& plans);

}  // namespace seamline
