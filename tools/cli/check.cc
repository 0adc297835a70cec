// The flags of `seamline check`.
#include "tools/jobs/check.h"

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {

void AddCheckCommand(Command& root) {
  const auto flags = std::make_shared<Flags<CheckRequest>>();
  CheckSettings& settings = flags->settings;
  Command command = root.AddCommand("check", "A gate for CI, over every function and shape");
  command.Argument("MODEL", flags->models, "The model; several give one table");
  command.Group("Gate");
  command.Option("--max-switches", "N", settings.max_switches, "Fail above N device switches");
  command.Option("--min-offload", "PERCENT", settings.min_offload,
                 "Fail below this share of the cost on the ANE or NPU");
  command.Option("--baseline", "PLAN.json", settings.baseline,
                 "Fail on a fallback or switch that this saved plan does not have");
  command.Option("--save-baseline", "FILE", flags->save_baseline,
                 "Save the plans of all cases as the new baseline");
  command.Option("--settings", "FILE", flags->settings_file,
                 "Targets, thresholds and accepted fallbacks, as JSON; flags override it");
  command.Option("--recorded", "FILE", flags->recorded,
                 "Judge this recorded placement, not the prediction");
  AddPlanningFlags(command, settings.planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Flag("--markdown", flags->output.markdown, "Print Markdown, as for a pull request");
  command.Examples({"seamline check model.mlpackage --max-switches 2 --min-offload 95",
                    "seamline check model.mlpackage -t iphone13,m4 --save-baseline baseline.json",
                    "seamline check model.mlpackage --baseline baseline.json -o comment.md"});
  command.Run([flags] { return Deliver(*flags); });
}

}  // namespace seamline
