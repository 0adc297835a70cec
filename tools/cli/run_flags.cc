#include "tools/cli/run_flags.h"

namespace seamline {

void AddRunFlags(Command& command, RunFlags& flags) {
  command.Group("Inputs");
  command.Option("-i,--input", "NAME=FILE", flags.inputs,
                 "An input, or a state's first value, from a .npy file. Repeat a name for one call "
                 "after another. Default: seeded values that suit the input");
  command.Option("--shape", "NAME=DIMS", flags.shapes,
                 "The shape of a flexible input that is seeded, as in x=1x3x224x224");
  command.Option("--seed", "N", flags.seed, "Other seeded inputs. Default: 0");
  command.Option("--function", "NAME", flags.function, "The function to run");
  command.Option("--calls", "N", flags.calls,
                 "How many calls to make, with the states carried over");
}

}  // namespace seamline
