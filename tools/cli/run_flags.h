// What the commands that run a model share.
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/jobs/running/run.h"

namespace seamline {

// The options of every command that runs a model.
void AddRunFlags(Command& command, RunFlags& flags);

// Says on standard error how far a long run has come: in place on a terminal, and else in a line
// now and then. Its line is wiped when it is destroyed.
std::function<Status(double share)> ProgressMeter();

// A run frees and allocates large tensors by turns. Left alone, glibc gives their pages back to the
// system each time, and getting them again takes a quarter of a convolutional network's time.
void KeepFreedTensors();

// As Deliver, with a meter that is gone before anything is printed.
template <typename Request>
Result<Exit> DeliverWithProgress(Flags<Request>& flags) {
  KeepFreedTensors();
  flags.outputs = flags.output.files;
  if (!flags.output.folder.empty()) flags.outputs = {flags.output.folder};
  return Deliver(flags.output, flags.outputs, FilesOf(flags), [&] {
    Request metered = flags;
    metered.run.progress = ProgressMeter();
    return RunJob(metered);
  });
}

}  // namespace seamline
