// seamline what-if: what pruning or clustering the weights would gain on an Ethos-U.
#include "targets/ethos/what_if.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/formats/load.h"
#include "ir/strings.h"
#include "passes/planner.h"
#include "targets/ethos/configure.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/what_if.h"

namespace seamline {
namespace {

struct WhatIfFlags {
  std::string model;
  std::vector<std::string> prune;
  std::vector<std::string> cluster;
  std::vector<std::string> layers;
  PlanningFlags planning;
  OutputFlags output;
};

Result<ethos::WeightChange> ReadPruning(const std::string& text) {
  if (text == "2:4") return ethos::WeightChange{.two_of_four = true};
  const bool percent = text.ends_with('%');
  const double sparsity =
      ParseDouble(text.substr(0, text.size() - percent)).value_or(0) / (percent ? 100 : 1);
  if (!(sparsity > 0 && sparsity < 1)) {
    return Fail("--prune {}: expected a share such as 0.5 or 50%, or 2:4", Printable(text));
  }
  return ethos::WeightChange{.sparsity = sparsity};
}

// Each pruning alone, each clustering alone, and then each pair.
Result<std::vector<ethos::WeightChange>> ReadChanges(const WhatIfFlags& flags) {
  const bool defaults = flags.prune.empty() && flags.cluster.empty();
  std::vector<ethos::WeightChange> prunings;
  for (const std::string& text :
       defaults ? std::vector<std::string>{"0.5"} : SplitCommas(flags.prune)) {
    SL_ASSIGN(prunings.emplace_back(), ReadPruning(text));
  }
  std::vector<int> counts;
  for (const std::string& text :
       defaults ? std::vector<std::string>{"32"} : SplitCommas(flags.cluster)) {
    const int64_t count = ParseInt(text).value_or(0);
    if (count < 2 || count > 256) {
      return Fail("--cluster {}: expected a number of values from 2 to 256", Printable(text));
    }
    counts.push_back(static_cast<int>(count));
  }
  std::vector<ethos::WeightChange> changes = prunings;
  for (const int count : counts) changes.push_back({.clusters = count});
  for (const ethos::WeightChange& pruning : prunings) {
    for (const int count : counts) {
      changes.push_back({pruning.sparsity, pruning.two_of_four, count});
    }
  }
  return changes;
}

IdMap<OpId, bool> OnNpu(const Module& module, const Plan& plan) {
  IdMap<LayerId, bool> layers(module.num_layers());
  for (const PlanOp& op : plan.ops) layers[op.layer_id] = op.device == Device::kNpu;
  IdMap<OpId, bool> ops(module.num_ops());
  for (size_t i = 0; i < ops.size(); ++i) {
    const Op& op = module[OpId(i)];
    ops[OpId(i)] = !op.origins.empty() && layers[op.origins[0]];
  }
  return ops;
}

Result<Exit> WhatIf(const WhatIfFlags& flags) {
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, {".json", ".csv"},
                                               InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const auto changes, ReadChanges(flags));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  if (module.format != "tflite") {
    return Fail("{}: what-if is for TFLite models on an Ethos-U", flags.model);
  }
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, module.format));
  SL_ASSIGN(const auto options, ReadTargetOptions(flags.planning, module.format));
  SL_ASSIGN(const auto hardware,
            ethos::ConfigureHardware(target->info().name, options.front().settings));
  SL_ASSIGN(const PlanOptions plan_options, ReadPlanOptions(flags.planning, flags.model));
  SL_ASSIGN(const Plan plan, MakePlan(module, *target, plan_options));
  const ethos::Flow flow(module, ethos::FindFates(module, OnNpu(module, plan)));
  SL_ASSIGN(const auto what_if,
            ethos::EstimateChanges(flow, hardware, changes, SplitCommas(flags.layers)));

  const WhatIfReport report = {module, plan, hardware, what_if};
  SL_TRY(WriteOutputs(outputs, [&](std::string_view extension) {
    return extension == ".csv" ? WhatIfCsv(report) : WhatIfJson(report);
  }));
  SL_TRY(Print(flags.output.json ? WhatIfJson(report) : WhatIfText(report, StyleForStdout())));
  return Exit::kSuccess;
}

}  // namespace

void AddWhatIfCommand(Command& root) {
  const auto flags = std::make_shared<WhatIfFlags>();
  Command command =
      root.AddCommand("what-if", "What pruning or clustering would gain on an Ethos-U");
  command.Argument("MODEL", flags->model, "A quantised TFLite model");
  command.Option("--prune", "SHARES", flags->prune,
                 "Sparsities to try, as in 0.5,0.75, or 2:4. Default, without --cluster: 0.5");
  command.Option("--cluster", "COUNTS", flags->cluster,
                 "Numbers of values per tensor, as in 16,32. Default, without --prune: 32");
  command.Option("--layers", "NAMES", flags->layers,
                 "Change only these: a part of a name, an op type, or an index");
  AddOutputFlags(command, flags->output, {".json", ".csv"});
  AddPlanningFlags(command, flags->planning);
  command.Examples(
      {"seamline what-if model.tflite --prune 0.5,0.75 --cluster 16",
       "seamline what-if model.tflite --target ethos-u85-256 --prune 2:4 --layers CONV_2D"});
  command.Run([flags] { return WhatIf(*flags); });
}

}  // namespace seamline
