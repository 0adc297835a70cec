// What the commands that run a model share.
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/jobs/running/run.h"

namespace seamline {

// The options of every command that runs a model.
void AddRunFlags(Command& command, RunFlags& flags);

// As Deliver. What the host adds to the run, such as a meter, is gone before anything is printed.
template <typename Request>
Result<Exit> DeliverRun(Flags<Request>& flags, Host& host) {
  flags.outputs = flags.output.Names();
  return Deliver(flags.output, FilesOf(flags), host, [&] {
    Request prepared = flags;
    host.Prepare(prepared.run);
    return RunJob(prepared);
  });
}

}  // namespace seamline
