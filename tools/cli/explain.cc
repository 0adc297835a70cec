// seamline explain: one op in full.
#include "passes/explain.h"

#include <memory>

#include "ir/formats/load.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/report/explanation.h"

namespace seamline {
namespace {

struct ExplainFlags {
  std::string model;
  std::string op;
  std::vector<std::string> patterns;
  PlanningFlags planning;
  OutputFlags output;
};

Result<Exit> RunExplain(const ExplainFlags& flags) {
  SL_ASSIGN(const auto outputs,
            ResolveOutputs(flags.output.files, {".json"}, InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, module.format));
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(flags.planning, flags.model));
  const Result<Explanation> explanation =
      Explain(module, *target, options, flags.op, SplitCommas(flags.patterns));
  if (!explanation.ok()) return explanation.error().In(flags.model);
  SL_TRY(WriteOutputs(outputs, [&](std::string_view) { return ExplanationJson(*explanation); }));
  SL_TRY(Print(flags.output.json ? ExplanationJson(*explanation)
                                 : ExplanationText(*explanation, StyleForStdout())));
  return Exit::kSuccess;
}

}  // namespace

void AddExplainCommand(Command& root) {
  const auto flags = std::make_shared<ExplainFlags>();
  Command command =
      root.AddCommand("explain", "One op: verdict per device, rule, source, cost, neighbours");
  command.Argument("MODEL", flags->model, "The model");
  command.Argument("OP", flags->op, "The name of the op or of its result, or its index");
  command.Option("--pattern", "NAME", flags->patterns,
                 "Say whether this rule or pattern matches at the op, and if not, why");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, {".json"});
  command.Examples(
      {"seamline explain model.mlpackage var_195 --target m4-pro",
       "seamline explain model.mlpackage relu_3 --rules my.rules --pattern conv_relu"});
  command.Run([flags] { return RunExplain(*flags); });
}

}  // namespace seamline
