// What `probe` wrote: for the terminal, as JSON, and as the index in its folder.
#pragma once

#include <string>
#include <vector>

#include "targets/apple/probe/probe.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

struct ProbeView {
  std::vector<Probe> probes;
  std::string model;  // the file's name; empty for the standard sweep
  std::string target;
  std::string folder;
};

Document ProbesDocument(const ProbeView& view);
std::string ProbesJson(const ProbeView& view);
std::string ProbesMarkdown(const ProbeView& view);

}  // namespace seamline
