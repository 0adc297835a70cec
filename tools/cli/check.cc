// The flags of `seamline check`.
#include "tools/jobs/check.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"

namespace seamline {
namespace {

// As typed, with or without their sign.
struct Percentages {
  std::vector<std::string> min_offload;
  std::vector<std::string> max_slowdown;
};

Status ReadPercentage(std::string_view flag, const std::vector<std::string>& typed,
                      std::optional<double>& into) {
  if (typed.empty()) return {};
  if (typed.size() > 1) return Fail("{} is given more than once", flag);
  into = ParsePercentage(typed.front());
  if (!into) return Fail("{} {}: expected a percentage, as in 95 or 95%", flag, typed.front());
  return {};
}

}  // namespace

void AddCheckCommand(Command& root) {
  const auto flags = std::make_shared<Flags<CheckRequest>>();
  const auto percentages = std::make_shared<Percentages>();
  CheckSettings& settings = flags->settings;
  Command command = root.AddCommand("check", "A gate for CI, over every function and shape");
  command.Argument("MODEL", flags->models, "The model; several give one table");
  command.Group("Gate");
  command.Option("--max-switches", "N", settings.max_switches, "Fail above N device switches");
  command.Option("--min-offload", "PERCENT", percentages->min_offload,
                 "Fail below this share of the cost on the ANE or NPU");
  command.Option("--baseline", "PLAN.json", settings.baseline,
                 "Fail on a lost shape, function, input or output, a slowdown or a new fallback");
  command.Option("--max-slowdown", "PERCENT", percentages->max_slowdown,
                 "Fail if the latency is this far above the baseline's (default 10)");
  command.Flag("--no-fallbacks", settings.no_fallbacks,
               "Fail on any fallback that is not accepted");
  command.Option("--save-baseline", "FILE", flags->save_baseline,
                 "Save all cases as the new baseline");
  command.Option("--settings", "FILE", flags->settings_file,
                 "Targets, thresholds and accepted findings, as JSON; flags override it");
  command.Option("--recorded", "FILE", flags->recorded,
                 "Judge this recorded placement, not the prediction");
  AddPlanningFlags(command, settings.planning);
  AddOutputFlags(command, flags->output, FilesOf(*flags));
  command.Flag("--markdown", flags->output.markdown, "Print Markdown, as for a pull request");
  command.Examples({"seamline check model.mlpackage",
                    "seamline check model.mlpackage --max-switches 2 --min-offload 95",
                    "seamline check model.mlpackage -t iphone13,m4 --save-baseline baseline.json",
                    "seamline check model.mlpackage --baseline baseline.json -o comment.md"});
  command.Run([flags, percentages](Host& host) -> Result<Exit> {
    SL_TRY(ReadPercentage("--min-offload", percentages->min_offload, flags->settings.min_offload));
    SL_TRY(
        ReadPercentage("--max-slowdown", percentages->max_slowdown, flags->settings.max_slowdown));
    flags->settings.planning.is_shared = flags->models.size() > 1;
    return Deliver(*flags, host);
  });
}

}  // namespace seamline
