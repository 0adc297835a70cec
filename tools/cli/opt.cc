// seamline opt: run passes and rules, and show before and after.
#include <unistd.h>

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <utility>

#include "ir/files.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "passes/experiment.h"
#include "tools/cli/commands.h"
#include "tools/cli/jobs.h"
#include "tools/cli/output.h"
#include "tools/cli/planning_flags.h"
#include "tools/cli/view_flags.h"
#include "tools/report/experiment.h"
#include "tools/report/plan_files.h"
#include "tools/report/plan_tables.h"

namespace seamline {
namespace {

struct OptFlags {
  std::string model;
  std::vector<std::string> passes;
  std::vector<std::string> print_after;
  std::vector<std::string> settings;
  bool list = false;
  bool times = false;
  bool all_ops = false;
  bool no_weights = false;
  bool no_outline = false;
  PlanningFlags planning;
  OutputFlags output;
  ViewFlags view;
};

std::vector<std::string> Extensions() { return ReportExtensions({".json", ".slir", ".mlpackage"}); }

bool Writes(const OptFlags& flags, std::string_view extension) {
  return llvm::any_of(flags.output.files,
                      [&](const std::string& file) { return Extension(file) == extension; });
}

Pipeline ReadPipeline(const OptFlags& flags) {
  Pipeline pipeline{.passes = SplitCommas(flags.passes),
                    .print_after = SplitCommas(flags.print_after)};
  if (flags.passes.empty()) pipeline.passes = {"default"};
  pipeline.print = [](const std::string& pass, const Module& module) {
    return Print(fmt::format("# after {}\n{}\n", pass, PrintTextIr(module, TextDetail::kBrief)));
  };
  pipeline.keep_outlined = Writes(flags, ".slir") && !flags.no_outline;
  pipeline.keep_module = !flags.output.files.empty();
  return pipeline;
}

// With rules but no --passes, the rules are the experiment; otherwise the passes are.
bool ComparesRules(const OptFlags& flags) {
  return flags.passes.empty() && !flags.planning.rules.empty();
}

Result<Outcome> RunBaseline(const OptFlags& flags, const Module& module,
                            const PlanOptions& options) {
  PlanningFlags plain = flags.planning;
  plain.rules.clear();
  SL_ASSIGN(const auto target, MakeOneTarget(plain, module.format));
  Pipeline pipeline;
  if (ComparesRules(flags)) pipeline.passes = {"default"};
  return RunExperiment(module, *target, options, pipeline);
}

// A plan binds flexible inputs to one shape, but a package keeps them unless the user binds them.
// The passes then run once more, on the model with its sizes unknown.
Result<Module> ModuleToWrite(const OptFlags& flags, const Module& module, const Target& target,
                             const PlanOptions& options, const Outcome& after) {
  Pipeline pipeline{.passes = ReadPipeline(flags).passes, .keep_module = true};
  const auto is_fixed = [&](FunctionId id) { return module[id].flexible_inputs.empty(); };
  if (llvm::all_of(module.functions(), is_fixed) || !options.shapes.empty() ||
      llvm::is_contained(pipeline.passes, "bind-shapes")) {
    return after.module;
  }
  Module unbound = module;
  for (const FunctionId id : module.functions()) unbound[id].flexible_inputs.clear();
  SL_ASSIGN(Outcome outcome, RunExperiment(unbound, target, options, pipeline));
  for (const FunctionId id : module.functions()) {
    outcome.module[id].flexible_inputs = module[id].flexible_inputs;
  }
  return std::move(outcome.module);
}

bool IsPackageName(const Output& file) { return Extension(file.name()) == ".mlpackage"; }

Status Report(const OptFlags& flags, std::vector<Output> files, const Outcome& before,
              const Outcome& after) {
  ExperimentView view{before, after,
                      ComparesRules(flags) ? "the target's pipeline without your rules"
                                           : "the model with no pass run",
                      flags.times};
  SL_ASSIGN(const ViewOptions picture, ReadViewOptions(flags.view));
  std::erase_if(files, IsPackageName);
  SL_TRY(WriteOutputs(files, [&](std::string_view extension) -> Result<std::string> {
    if (extension == ".json") return ExperimentJson(view);
    if (llvm::is_contained(ReportExtensions(), extension)) {
      return RenderPair({&before.plan, "Before"}, {&after.plan, "After"}, extension, picture);
    }
    return PrintTextIr(flags.no_outline ? after.module : after.outlined,
                       flags.no_weights ? TextDetail::kNoWeights : TextDetail::kFull);
  }));
  if (flags.output.json) return Print(ExperimentJson(view));
  const Style style = StyleForStdout();
  view.times |= isatty(STDOUT_FILENO) != 0;
  return Print((flags.all_ops ? OpTableText(after.plan, style) + "\n" : "") +
               ExperimentText(view, style));
}

Result<Exit> RunOpt(const OptFlags& flags) {
  if (flags.list) {
    SL_TRY(Print(PassListText(StyleForStdout())));
    return Exit::kSuccess;
  }
  if (flags.model.empty()) return Fail("MODEL is required\nSee `seamline opt --help`.");
  if (flags.output.json && !flags.print_after.empty())
    return Fail("--json prints only JSON, so it excludes --print-after");
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, Extensions(),
                                               InputFiles(flags.planning, flags.model)));
  SL_ASSIGN(const Module module, LoadModel(flags.model));
  SL_ASSIGN(const auto target, MakeOneTarget(flags.planning, module.format));
  SL_ASSIGN(PlanOptions options, ReadPlanOptions(flags.planning, flags.model));
  SL_ASSIGN(options.rewrite_params, ReadPairs(flags.settings, "--set"));
  const Result<Outcome> after = RunExperiment(module, *target, options, ReadPipeline(flags));
  if (!after.ok()) return after.error().In(flags.model);
  const Result<Outcome> before = RunBaseline(flags, module, options);
  if (!before.ok()) return before.error().In(flags.model);
  for (const Output& file : outputs) {
    if (!IsPackageName(file)) continue;
    SL_ASSIGN(const Module written, ModuleToWrite(flags, module, *target, options, *after));
    SL_TRY(coreml::WritePackage(written, flags.model, file));
    Warn(WeightsWarning(written, file.name()));
  }
  SL_TRY(Report(flags, outputs, *before, *after));
  return Exit::kSuccess;
}

}  // namespace

void AddOptCommand(Command& root) {
  const auto flags = std::make_shared<OptFlags>();
  Command command = root.AddCommand("opt", "Run passes and rules, and show before and after");
  command.Argument("MODEL", flags->model, "The model", false);
  command.Option("--passes", "A,B,C", flags->passes, "The pipeline. Default: the target's own");
  command.Flag("--list", flags->list, "List the passes");
  command.Option("--set", "NAME=VALUE", flags->settings, "Give a rewrite's parameter a value");
  AddPlanningFlags(command, flags->planning);
  AddOutputFlags(command, flags->output, Extensions());
  AddViewFlags(command, flags->view);
  command.Option("--print-after", "PASS", flags->print_after,
                 "Print the IR after this pass, or after all");
  command.Flag("--time", flags->times, "Show each pass's time, as a terminal always does");
  command.Flag("--ops", flags->all_ops, "List every source layer");
  command.Flag("--no-weights", flags->no_weights,
               "Leave large constants' values out of the text IR");
  command.Flag("--no-outline", flags->no_outline, "Keep regions inline in the text IR");
  command.Examples({"seamline opt model.mlpackage --target bnns --merge-regions -o fused.slir",
                    "seamline opt model.mlpackage --rules attention.rules",
                    "seamline opt model.slir --passes fold-constants,dead-code --print-after all"});
  command.Run([flags] { return RunOpt(*flags); });
}

}  // namespace seamline
