// The options that choose a diagram, for every command that draws one.
#pragma once

#include <string>

#include "ir/result.h"
#include "tools/cli/command.h"
#include "tools/report/plan_files.h"

namespace seamline {

struct ViewFlags {
  std::string view;
  std::string around;
};

// --view and --around.
void AddViewFlags(Command& command, ViewFlags& flags);
Result<ViewOptions> ReadViewOptions(const ViewFlags& flags);

}  // namespace seamline
