// The flags of `seamline run`.
#include "tools/jobs/running/run.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/run_flags.h"

namespace seamline {

void AddRunCommand(Command& root) {
  const auto flags = std::make_shared<Flags<RunRequest>>();
  Command command = root.AddCommand("run", "Compute a model's outputs here, on any machine");
  command.Argument("MODEL", flags->model, "An ML Program or an ONNX model");
  command.Option("--precision", "P", flags->run.precision,
                 "model (default): round each op's result to its declared type; fp32: read fp16 "
                 "as fp32");
  AddRunFlags(command, flags->run);
  command.Group("Output");
  command.Option("-o,--output", "DIR", flags->output.folder,
                 "The folder for the outputs, as NAME.npy");
  command.Flag("--json", flags->output.json, "Print JSON, and nothing else");
  command.Examples({"seamline run model.mlpackage --input image=cat.npy -o outputs",
                    "seamline run decoder.mlpackage -i token=a.npy -i token=b.npy -o outputs"});
  command.Run([flags](Host& host) { return DeliverRun(*flags, host); });
}

}  // namespace seamline
