// Where a job's report goes: to files chosen by their extension, and then to the host.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "ir/support/result.h"
#include "tools/cli/command.h"
#include "tools/jobs/common/report.h"

namespace seamline {

struct OutputFlags {
  std::vector<std::string> Names() const { return folder.empty() ? files : std::vector{folder}; }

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

// Checks the outputs, so that a slip costs no time; then runs `job`, and writes them.
Result<Exit> Deliver(const OutputFlags& flags, const JobFiles& files, Host& host,
                     llvm::function_ref<Result<Report>()> job);

template <typename Request>
Result<Exit> Deliver(Flags<Request>& flags, Host& host) {
  flags.outputs = flags.output.Names();
  return Deliver(flags.output, FilesOf(flags), host, [&] { return RunJob(flags); });
}

}  // namespace seamline
