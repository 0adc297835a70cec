#include "tools/cli/planning_flags.h"

#include <string>

namespace seamline {

void AddPlanningFlags(Command& command, PlanningFlags& flags) {
  command.Group("Target");
  command.Option("-t,--target", "T", flags.targets,
                 "A chip, phone or runtime, as in m4-pro, iphone15-pro, bnns, ort-coreml, "
                 "ethos-u55-128 or bare; or a description of your own, FILE.json. Default: m4, or "
                 "ethos-u55-128 for TFLite; a .pte may name its own");
  command.Option("--os", "OS", flags.os, "As in ios17 or macos14. Default: the newest");
  command.Option("-u,--units", "U", flags.units,
                 "all (default), cpu-and-ne, cpu-and-gpu or cpu-only");
  command.Option("--allow", "OPS", flags.allow,
                 "Op types to treat as supported by the accelerator");
  command.Option("--deny", "OPS", flags.deny, "Op types to treat as refused by the accelerator");
  command.Option("--rules", "FILE", flags.rules, "Add a rule file");
  command.Option("--profile", "FILE", flags.profiles, "Add a profile made by `seamline learn`");
  for (const TargetFamily& family : TargetFamilies()) {
    for (const TargetSetting& setting : family.settings) {
      const std::string name(setting.name);
      command.Option("--" + name, "VALUE", flags.settings[name], std::string(setting.help));
    }
  }
  command.Group("Planning");
  command.Option("--strategy", "S", flags.strategy,
                 "runtime (default): what the target's runtime will do; greedy: offload all that "
                 "is supported; fastest: least rough time, transfers included");
  command.Flag("--merge-regions", flags.merge_regions, "Join each segment into one region");
  command.Option("--function", "NAME", flags.function, "The function to plan");
  command.Option("--shape", "NAME=DIMS", flags.shapes,
                 "Bind a flexible input, as in x=1x3x224x224");
  command.Option("--param", "NAME=FILE", flags.params,
                 "Make an input a constant, from a .npy file");
  command.Option("--source-map", "FILE", flags.source_map,
                 "The module that each op came from, as source_map.py saves it. Default: a guess");
  command.Option(
      "--etrecord", "FILE", flags.etrecord,
      "The ETRecord of a .pte, for each op's line of PyTorch and the ops inside its delegates");
}

}  // namespace seamline
