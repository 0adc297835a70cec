// The flags of `seamline inspect`.
#include "tools/jobs/inspect.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace seamline {

void AddInspectCommand(Command& root) {
  const auto flags = std::make_shared<Flags<InspectRequest>>();
  Command command = root.AddCommand("inspect", "Inputs, outputs, functions and op counts");
  command.Argument("MODEL", flags->model, "The model");
  command.Flag("--ir", flags->ir, "Print the whole graph as text IR");
  command.Option("--etrecord", "FILE", flags->etrecord,
                 "The ETRecord of a .pte, for the ops inside its delegates");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Examples({"seamline inspect model.mlpackage", "seamline inspect model.onnx --ir | less"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
