// The flags of `seamline verify`.
#include "tools/jobs/running/verify.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/run_flags.h"

namespace seamline {

void AddVerifyCommand(Command& root) {
  const auto flags = std::make_shared<Flags<VerifyRequest>>();
  Command command =
      root.AddCommand("verify", "Find where fp16 breaks a model, or where two models part");
  command.Argument("A", flags->model, "The model, which is run in its own types and in fp32");
  command.Argument("B", flags->other, "Another model, to check against A instead", false);
  command.Option("--tolerance", "ERROR", flags->tolerance,
                 "The largest difference that passes, as a share of an output's largest magnitude. "
                 "Default: 0.03 with fp16, else 0.0001");
  command.Option("--precision", "P", flags->run.precision,
                 "For two models: model (default), or fp32 to leave rounding out of it");
  command.Option("--source-map", "FILE", flags->source_map,
                 "The module that each op came from, as source_map.py saves it. Default: a guess");
  AddRunFlags(command, flags->run);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Flag("--markdown", flags->output.markdown, "Print Markdown, as for a pull request");
  command.Flag("--ops", flags->output.all_ops, "List every op's error");
  command.Examples({"seamline verify model.mlpackage --input image=cat.npy -o errors.html",
                    "seamline verify model.mlpackage fixed.mlpackage"});
  command.Run([flags](Host& host) { return DeliverRun(*flags, host); });
}

}  // namespace seamline
