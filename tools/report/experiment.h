// What `opt` shows: the passes that ran, and the plan before and after them.
#pragma once

#include <string>

#include "passes/experiment.h"
#include "tools/report/style.h"

namespace seamline {

struct ExperimentView {
  const Outcome& before;
  const Outcome& after;
  std::string baseline;  // what "before" is
  bool times = false;    // they differ from run to run, so they are shown only on request
};

std::string ExperimentText(const ExperimentView& view, const Style& style);
std::string ExperimentJson(const ExperimentView& view);

std::string PassListText(const Style& style);

}  // namespace seamline
