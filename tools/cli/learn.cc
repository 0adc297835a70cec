// The flags of `seamline learn`.
#include "tools/jobs/learn.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace seamline {

void AddLearnCommand(Command& root) {
  const auto flags = std::make_shared<Flags<LearnRequest>>();
  Command command = root.AddCommand("learn", "A profile of a chip, from models and their captures");
  command.Argument("DIR", flags->options.folders, "Folders of models, with captures beside them");
  command.Option("-t,--target", "CHIP", flags->options.target,
                 "The chip to start from (default: the captures'); unknown-chip knows no ANE op");
  command.Option("--fitted", "DIR", flags->options.fitted_folder,
                 "A folder from tools/fit, in place of the built-in rates");
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Examples({"seamline learn probes -o my-chip.json",
                    "seamline plan model.mlpackage --target m4 --profile my-chip.json"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
