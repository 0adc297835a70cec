// The commands, one file each. Each function adds its command to `root`.
#pragma once

#include "tools/cli/command.h"

namespace seamline {

void AddInspectCommand(Command& root);

}  // namespace seamline
