#include "tools/cli/output.h"

#include <utility>

#include "ir/support/strings.h"

namespace seamline {

void AddOutputFlags(Command& command, OutputFlags& flags, const JobFiles& files) {
  command.Group("Output");
  command.Flag("--json", flags.json, "Print JSON, and nothing else");
  command.Option("-o,--output", "FILE", flags.files,
                 "Write a file, by its extension: " + Join(files.extensions, " "));
}

void AddViewFlags(Command& command, OutputFlags& flags) {
  command.Group("Output");
  command.Option("--view", "VIEW", flags.view,
                 "What a diagram shows: overview (default), boundaries or ops");
  command.Option("--around", "OP", flags.around, "Draw the neighbourhood of this op");
}

Result<Exit> Deliver(const OutputFlags& flags, const JobFiles& files, Host& host,
                     llvm::function_ref<Result<Report>()> job) {
  if (flags.markdown && flags.json) return Fail("give --markdown or --json, not both");
  const std::vector<std::string> outputs = flags.Names();
  SL_TRY(ResolveOutputs(outputs, files));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view, flags.around));
  if (outputs.empty() && !(flags.view.empty() && flags.around.empty())) {
    return Fail(
        "--view and --around choose what a picture shows; name one with -o, as in -o plan.svg");
  }
  SL_ASSIGN(Report report, job());
  SL_ASSIGN(const std::vector<std::string> warnings, SaveReport(report, outputs, view));
  return host.Take(std::move(report), flags, warnings);
}

}  // namespace seamline
