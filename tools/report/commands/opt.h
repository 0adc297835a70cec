// What `opt` shows: the passes that ran, and the plan before and after them.
#pragma once

#include <string>

#include "passes/analyses/opt.h"
#include "tools/report/text/style.h"

namespace seamline {

struct ExperimentView {
  const Outcome& before;
  const Outcome& after;
  std::string baseline;  // what "before" is
  // The user's rule files: those on both sides, and those that only "after" has.
  std::vector<std::string> target_rules;
  std::vector<std::string> experiment_rules;
  bool times = false;  // they differ from run to run, so they are shown only on request
};

std::string ExperimentText(const ExperimentView& view, const Style& style);
std::string ExperimentJson(const ExperimentView& view);

std::string PassListText(const Style& style);
std::string PassListJson();

}  // namespace seamline
