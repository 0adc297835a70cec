// The flags of `seamline explain`.
#include "tools/jobs/explain.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddExplainCommand(Command& root) {
  const auto flags = std::make_shared<Flags<ExplainRequest>>();
  Command command =
      root.AddCommand("explain", "One op: verdict per device, rule, source, cost, neighbours");
  command.Argument("MODEL", flags->model, "The model");
  command.Argument("OP", flags->op, "The name of the op or of its result, or its index");
  command.Option("--pattern", "NAME", flags->patterns,
                 "Say whether this rule or pattern matches at the op, and if not, why");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Examples(
      {"seamline explain model.mlpackage var_195 --target m4-pro",
       "seamline explain model.mlpackage relu_3 --rules my.rules --pattern conv_relu"});
  command.Run([flags](Host& host) { return Deliver(*flags, host); });
}

}  // namespace seamline
