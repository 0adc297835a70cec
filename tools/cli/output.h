// Where a job's report goes: standard output, files chosen by their extension, and the exit status.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "tools/cli/command.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct OutputFlags {
  bool json = false;
  bool markdown = false;
  bool all_ops = false;
  std::vector<std::string> files;
  std::string folder;  // in place of `files`
  std::string view;
  std::string around;
};

// All that a command line says, for a job with this request.
template <typename Request>
struct Flags : Request {
  OutputFlags output;
};

// --json, and -o for the extensions of `files`.
void AddOutputFlags(Command& command, OutputFlags& flags, const JobFiles& files);
// --view and --around.
void AddViewFlags(Command& command, OutputFlags& flags);

// Checks the outputs, so that a slip costs no time; then runs `job`, writes and prints.
Result<Exit> Deliver(const OutputFlags& flags, const std::vector<std::string>& outputs,
                     const JobFiles& files, llvm::function_ref<Result<Report>()> job);

template <typename Request>
Result<Exit> Deliver(Flags<Request>& flags) {
  flags.outputs = flags.output.files;
  if (!flags.output.folder.empty()) flags.outputs = {flags.output.folder};
  return Deliver(flags.output, flags.outputs, FilesOf(flags), [&] { return RunJob(flags); });
}

// Writes to standard output, and reports a full disk.
Status Print(std::string_view text);

}  // namespace seamline
