#include "tools/jobs/opt.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <utility>

#include "ir/delegates.h"
#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "passes/analyses/fix.h"
#include "passes/analyses/opt.h"
#include "passes/planner.h"
#include "tools/jobs/common/package.h"
#include "tools/report/commands/opt.h"
#include "tools/report/plan/plan_tables.h"

namespace seamline {
namespace {

struct Experiment {
  ExperimentView View(bool times) const {
    return {before, after, baseline, target_rules, experiment_rules, times};
  }

  Outcome before;
  Outcome after;
  std::string baseline;
  std::vector<std::string> target_rules;
  std::vector<std::string> experiment_rules;
  // Only if they are wanted.
  Module package;
  Module onnx;
};

Pipeline ReadPipeline(const OptRequest& request) {
  Pipeline pipeline{.passes = SplitCommas(request.passes),
                    .print_after = SplitCommas(request.print_after)};
  if (request.passes.empty()) pipeline.passes = {"default"};
  pipeline.print = [&request](const std::string& pass, const Module& module) {
    return request.print(
        fmt::format("# after {}\n{}\n", pass, PrintTextIr(module, TextDetail::kBrief)));
  };
  pipeline.keep_outlined = request.Wants(".slir") && !request.no_outline;
  pipeline.keep_module = !request.outputs.empty();
  return pipeline;
}

// --try names the experiment. Without it, that is the files which fuse or rewrite, since the others
// only say what the target takes; and if there is neither such a file nor --passes, all of them.
void SortRules(const OptRequest& request, const Target& target, Experiment& experiment) {
  experiment.experiment_rules = request.tried;
  const std::vector<RuleInfo> rules = target.rules().List();
  for (const std::string& file : request.planning.rules) {
    const bool is_tried = request.tried.empty() && llvm::any_of(rules, [&](const RuleInfo& rule) {
                            return rule.file == file && (rule.kind == RuleKind::kComposite ||
                                                         rule.kind == RuleKind::kRewrite);
                          });
    (is_tried ? experiment.experiment_rules : experiment.target_rules).push_back(file);
  }
  if (experiment.experiment_rules.empty() && request.passes.empty()) {
    std::swap(experiment.target_rules, experiment.experiment_rules);
  }
}

Status RunBaseline(const OptRequest& request, const Module& module, const PlanOptions& options,
                   Experiment& experiment) {
  PlanningFlags plain = request.planning;
  plain.rules = experiment.target_rules;
  SL_ASSIGN(const auto target, MakeOneTarget(plain, module));
  Pipeline pipeline;
  experiment.baseline = "the model with no pass run";
  if (request.passes.empty() && !experiment.experiment_rules.empty()) {
    pipeline.passes = {"default"};
    experiment.baseline = plain.rules.empty() ? "the target's pipeline without your rules"
                                              : "the target's pipeline without the experiment";
  } else if (!request.tried.empty()) {
    pipeline.passes = SplitCommas(request.passes);
    experiment.baseline = "the same passes without the experiment";
  }
  Result<Outcome> before = RunExperiment(module, *target, options, pipeline);
  if (!before.ok()) return before.error().In(request.model);
  experiment.before = *std::move(before);
  return {};
}

// A plan binds flexible inputs to one shape, but a package keeps them unless the user binds them.
// The passes then run once more, on the model with its sizes unknown.
Result<Module> ModuleToWrite(const OptRequest& request, const Module& module, const Target& target,
                             const PlanOptions& options, const Outcome& after) {
  Pipeline pipeline{.passes = ReadPipeline(request).passes, .keep_module = true};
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

// A plan is of what a runtime makes of the model, but the file is for that runtime to read. So only
// the passes that were named and the user's rewrites run, with sizes unknown unless they are bound.
Result<Module> OnnxToWrite(const OptRequest& request, const Module& module, const Target& target,
                           const PlanOptions& options) {
  std::vector<std::string> names;
  if (!options.shapes.empty()) names.emplace_back("bind-shapes");
  if (!options.params.empty()) names.emplace_back("bind-params");
  for (const std::string& name : ReadPipeline(request).passes) {
    if (name == "default" || name == target.info().name) {
      names.emplace_back("rewrite");
    } else if (name == "canonicalise" || name == "canonicalize") {
      names.insert(names.end(), {"dynamic-to-static", "fold-constants", "dead-code"});
    } else {
      names.push_back(name);
    }
  }
  SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, std::move(functions));
  SL_TRY(PassManager(state).Run(names));
  return std::move(state.MutableModule());
}

// Whether one of the passes that ran was this rewrite, or a part of it.
bool Ran(const RuleInfo& rewrite, const Target& target, const Outcome& outcome) {
  std::vector<std::string> names = Split(rewrite.pass, ',');
  names.push_back("rewrite=" + rewrite.name);
  if (llvm::is_contained(target.rules().UserRewriteNames(), rewrite.name))
    names.emplace_back("rewrite");
  return llvm::any_of(outcome.passes,
                      [&](const PassReport& pass) { return llvm::is_contained(names, pass.name); });
}

Result<Experiment> RunBothSides(const OptRequest& request) {
  SL_ASSIGN(const Module module, LoadModel(request.model, request.planning.etrecord));
  if (HasDelegates(module[module.default_function])) {
    return Fail(
        "{}: is compiled already, so passes cannot change it; `plan --rules` and `fix` try "
        "rewrites inside its Core ML delegates",
        request.model);
  }
  PlanningFlags planning = request.planning;
  llvm::append_range(planning.rules, request.tried);
  SL_ASSIGN(const auto target, MakeOneTarget(planning, module));
  SL_ASSIGN(PlanOptions options, ReadPlanOptions(planning, request.model));
  SL_ASSIGN(options.rewrite_params, ReadPairs(request.settings, "--set"));
  const std::vector<RuleInfo> rewrites = RewritesOf(*target);
  SL_TRY(CheckRewriteParameters(options, rewrites, [](size_t) { return true; }));
  Result<Outcome> after = RunExperiment(module, *target, options, ReadPipeline(request));
  if (!after.ok()) return after.error().In(request.model);
  SL_TRY(CheckRewriteParameters(options, rewrites,
                                [&](size_t i) { return Ran(rewrites[i], *target, *after); }));
  Experiment experiment{.after = *std::move(after)};
  SortRules(request, *target, experiment);
  SL_TRY(RunBaseline(request, module, options, experiment));
  if (request.Wants(".mlpackage")) {
    SL_ASSIGN(experiment.package,
              ModuleToWrite(request, module, *target, options, experiment.after));
  }
  if (request.Wants(".onnx")) {
    SL_ASSIGN(experiment.onnx, OnnxToWrite(request, module, *target, options));
  }
  return experiment;
}

Result<std::string> RenderExperiment(const OptRequest& request, const Experiment& experiment,
                                     std::string_view extension, const ViewOptions& view) {
  const Outcome& after = experiment.after;
  if (extension == ".json") return ExperimentJson(experiment.View(request.times));
  if (extension != ".slir") {
    return RenderPair({&experiment.before.plan, "Before"}, {&after.plan, "After"}, extension, view);
  }
  return PrintTextIrFile(request.no_outline ? after.module : after.outlined,
                         request.no_weights ? TextDetail::kNoWeights : TextDetail::kFull);
}

}  // namespace

JobFiles FilesOf(const OptRequest& request) {
  JobFiles files{InputFiles(request.planning, request.model),
                 request.list ? std::vector<std::string>{".json"}
                              : ReportExtensions({".json", ".slir", ".mlpackage", ".onnx"})};
  llvm::append_range(files.inputs, request.tried);
  return files;
}

Result<Report> RunJob(const OptRequest& request) {
  if (request.list) {
    return Report{
        .files = FilesOf(request),
        .text = [](const Style& style, bool) { return PassListText(style); },
        .render = Whole([](std::string_view, const ViewOptions&) { return PassListJson(); })};
  }
  if (request.model.empty()) return Fail("MODEL is required\nSee `seamline opt --help`.");
  SL_ASSIGN(Experiment result, RunBothSides(request));
  const auto found = std::make_shared<const Experiment>(std::move(result));
  return Report{
      .files = FilesOf(request),
      .text =
          [found, request](const Style& style, bool all_ops) {
            return (all_ops ? OpTableText(found->after.plan, style) + "\n" : "") +
                   ExperimentText(found->View(request.times || request.times_in_text), style);
          },
      .render = Whole([found, request](std::string_view extension, const ViewOptions& view) {
        return RenderExperiment(request, *found, extension, view);
      }),
      .fill =
          [found, request](const Output& output) {
            const bool is_onnx = Extension(output.name()) == ".onnx";
            return SavePackage(is_onnx ? found->onnx : found->package, request.model, output);
          }};
}

}  // namespace seamline
