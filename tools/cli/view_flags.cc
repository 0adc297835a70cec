#include "tools/cli/view_flags.h"

#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "ir/strings.h"

namespace seamline {

void AddViewFlags(Command& command, ViewFlags& flags) {
  command.Group("Output");
  command.Option("--view", "VIEW", flags.view,
                 "What a diagram shows: overview (default), boundaries or ops");
  command.Option("--around", "OP", flags.around, "Draw the neighbourhood of this op");
}

Result<ViewOptions> ReadViewOptions(const ViewFlags& flags) {
  if (flags.view.empty()) return ViewOptions{.around = flags.around};
  if (!flags.around.empty()) return Fail("--view and --around each choose the diagram; give one");
  const std::vector<std::string> names = {"overview", "boundaries", "ops"};  // by View
  const auto found = llvm::find(names, flags.view);
  if (found == names.end()) {
    return Fail("--view: {} is not one of {}{}", Quote(flags.view), Join(names, ", "),
                DidYouMean(flags.view, names));
  }
  return ViewOptions{.view = static_cast<View>(found - names.begin())};
}

}  // namespace seamline
