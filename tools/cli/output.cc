#include "tools/cli/output.h"

#include <llvm/Support/BuryPointer.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {

namespace {

Status PrintReport(const Report& report, const OutputFlags& flags) {
  if (flags.json && report.json) return Print(report.json());
  if (!flags.json && !flags.markdown) {
    return Print(report.text(StyleForStdout(), flags.all_ops) +
                 (report.epilogue ? report.epilogue(flags.files) : ""));
  }
  Status printed;
  SL_TRY(report.render(flags.json ? ".json" : ".md", {}, [&](std::string_view piece) {
    if (printed.ok()) printed = Print(piece);
  }));
  return printed;
}

}  // namespace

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

Result<Exit> Deliver(const OutputFlags& flags, const std::vector<std::string>& outputs,
                     const JobFiles& files, llvm::function_ref<Result<Report>()> job) {
  if (flags.markdown && flags.json) return Fail("give --markdown or --json, not both");
  SL_TRY(ResolveOutputs(outputs, files));
  SL_ASSIGN(const ViewOptions view, ReadViewOptions(flags.view, flags.around));
  if (outputs.empty() && !(flags.view.empty() && flags.around.empty())) {
    return Fail(
        "--view and --around choose what a picture shows; name one with -o, as in -o plan.svg");
  }
  SL_ASSIGN(Report report, job());
  SL_ASSIGN(const std::vector<std::string> warnings, SaveReport(report, outputs, view));
  SL_TRY(PrintReport(report, flags));
  for (const std::string& warning : warnings) {
    static_cast<void>(std::fputs(("seamline: warning: " + warning + "\n").c_str(), stderr));
  }
  if (report.error) return *report.error;
  const Exit exit = report.passed ? Exit::kSuccess : Exit::kDifferent;
  // The process ends now, and taking a plan apart first would add a twentieth to its time.
  llvm::BuryPointer(std::make_unique<Report>(std::move(report)));
  return exit;
}

Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return Fail("cannot write to standard output: {}",
                Lowercase(std::generic_category().message(errno)));
  }
  return {};
}

}  // namespace seamline
