// seamline inspect: what is in a model.
#include <memory>

#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/report/inspection.h"

namespace seamline {
namespace {

struct InspectFlags {
  std::string model;
  bool ir = false;
  OutputFlags output;
};

Result<Exit> Inspect(const InspectFlags& flags) {
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, {".json"}, {flags.model}));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  const auto json = [&](std::string_view = {}) { return InspectionJson(module, flags.model); };
  SL_TRY(WriteOutputs(outputs, json));
  if (flags.output.json) {
    SL_TRY(Print(json()));
  } else {
    SL_TRY(Print(flags.ir ? PrintTextIr(module, TextDetail::kBrief)
                          : InspectionText(module, flags.model)));
  }
  return Exit::kSuccess;
}

}  // namespace

void AddInspectCommand(Command& root) {
  const auto flags = std::make_shared<InspectFlags>();
  Command command = root.AddCommand("inspect", "Inputs, outputs, functions and op counts");
  command.Argument("MODEL", flags->model, "The model");
  command.Flag("--ir", flags->ir, "Print the whole graph as text IR");
  AddOutputFlags(command, flags->output, {".json"});
  command.Examples({"seamline inspect model.mlpackage", "seamline inspect model.onnx --ir | less"});
  command.Run([flags] { return Inspect(*flags); });
}

}  // namespace seamline
