// What `probe` wrote: for the terminal, as JSON, and as the index in its folder.
#pragma once

#include <string>
#include <vector>

#include "passes/probe/probe.h"
#include "tools/report/style.h"

namespace seamline {

struct ProbeView {
  const std::vector<Probe>& probes;
  std::string model;  // the file's name; empty for the standard sweep
  std::string target;
  std::string folder;
};

std::string ProbesText(const ProbeView& view, const Style& style);
std::string ProbesJson(const ProbeView& view);
std::string ProbesMarkdown(const ProbeView& view);

}  // namespace seamline
