// seamline check: the gate for CI.
#include "passes/check.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/files.h"
#include "ir/formats/load.h"
#include "ir/strings.h"
#include "passes/diff.h"
#include "passes/planner.h"
#include "passes/sweep.h"
#include "tools/cli/batch.h"
#include "tools/cli/check_settings.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/recorded.h"
#include "tools/report/check_report.h"
#include "tools/report/saved_plan.h"

namespace seamline {
namespace {

struct CheckFlags {
  std::vector<std::string> models;
  std::string settings_file;
  std::string recorded;
  std::string save_baseline;
  bool markdown = false;
  CheckSettings settings;
  OutputFlags output;
};

std::vector<std::string> Extensions() { return {".json", ".md"}; }

// The same for "./a.mlpackage/" and "a.mlpackage".
std::string PathName(const std::string& path) {
  return (std::filesystem::path(path) / "").lexically_normal().parent_path().string();
}

std::string LabelOf(const Plan& plan, std::string_view rest) {
  std::string label = plan.target;
  if (plan.has_units && plan.units != Units::kAll)
    label += fmt::format(" {}", UnitsName(plan.units));
  return rest.empty() ? label : fmt::format("{} {}", label, rest);
}

// Those given; or else, with a baseline, each that it was saved for.
Result<std::vector<TargetOptions>> ChooseTargets(const PlanningFlags& flags,
                                                 std::string_view format,
                                                 const std::vector<Plan>& baselines) {
  if (baselines.empty()) return ReadTargetOptions(flags, format);
  std::vector<TargetOptions> all;
  std::set<std::pair<std::string, Units>> seen;
  for (const Plan& baseline : baselines) {
    PlanningFlags adopted = flags;
    AdoptTarget(baseline, adopted);
    SL_ASSIGN(const std::vector<TargetOptions> some, ReadTargetOptions(adopted, format));
    for (const TargetOptions& choice : some) {
      if (seen.emplace(choice.name, choice.units).second) all.push_back(choice);
    }
  }
  return all;
}

Status PlanEveryCase(const CheckFlags& flags, const std::string& model, const Module& module,
                     const std::vector<Plan>& baselines, CheckReport& report) {
  const PlanningFlags& planning = flags.settings.planning;
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(planning, model));
  SL_ASSIGN(const auto targets, ChooseTargets(planning, module.format, baselines));
  const std::vector<SweepCase> cases =
      ListCases(module, options, {.functions = true, .shapes = true});
  for (const TargetOptions& choice : targets) {
    SL_ASSIGN(const std::unique_ptr<Target> target, MakeTarget(choice));
    for (const SweepCase& one : cases) {
      SL_ASSIGN(Plan plan, MakePlan(module, *target, one.options));
      report.cases.push_back({LabelOf(plan, one.label), std::move(plan)});
    }
  }
  for (const FunctionId function : module.functions()) {
    for (const FlexibleInput& input : module[function].flexible_inputs) {
      const std::string& name = module[input.value].name;
      const auto is_open = [](const FlexibleInput::Range& range) { return range.upper < 0; };
      if (options.shapes.contains(name) || llvm::none_of(input.ranges, is_open)) continue;
      report.notes.push_back(
          fmt::format("Input '{}' has no upper bound, so its largest size is not checked; give it "
                      "with --shape.",
                      name));
    }
  }
  return {};
}

// A record that leaves ops out could hide a fallback, so it cannot pass. Returns why, if so.
Result<std::string> PlanRecordedCase(const CheckFlags& flags, const std::string& model,
                                     const Module& module, CheckReport& report) {
  SL_ASSIGN(RecordedRun run,
            ReadRecordedRun(flags.recorded, module, model, flags.settings.planning));
  SL_ASSIGN(const Diff diff, MakeDiff(module, *run.target, run.options, std::move(run.record)));
  SL_ASSIGN(Plan plan, RecordedPlan(diff));
  report.notes = diff.notes;
  if (ListCases(module, run.options, {.functions = true, .shapes = true}).size() > 1) {
    report.notes.emplace_back("The model has functions or shapes that this record does not cover.");
  }
  report.cases.push_back({LabelOf(plan, "as recorded"), std::move(plan)});
  if (diff.method == JoinMethod::kAligned && !diff.unmatched.empty()) {
    return fmt::format("the record has {} that the model lacks, so it is of another export",
                       Plural(std::ssize(diff.unmatched), "op"));
  }
  // Core ML gives a classify op no device.
  const int64_t silent =
      diff.summary.silent_ops - llvm::count_if(diff.predicted.ops, [](const PlanOp& op) {
        return op.device && op.layer.type == "mil.classify";
      });
  if (silent > 0) {
    const std::string text = fmt::format("silent on {}", Plural(silent, "op"));
    if (diff.record.coverage == Record::Coverage::kPartial) return "the record is " + text;
    report.notes.push_back(fmt::format("The record is {}, which count as predicted.", text));
  }
  return "";
}

Result<Policy> ReadPolicy(const CheckSettings& settings) {
  Policy policy{.max_switches = settings.max_switches, .accepted = settings.accepted};
  if (settings.max_switches.value_or(0) < 0) return Fail("--max-switches must be 0 or more");
  if (const std::optional<double> percent = settings.min_offload) {
    if (!(*percent == 0 || (*percent >= 1 && *percent <= 100))) {
      return Fail("--min-offload {}: expected a percentage from 1 to 100, as in 95", *percent);
    }
    policy.min_offload = *percent / 100;
  }
  return policy;
}

void Note(CheckReport& report, const std::string& text) {
  if (!llvm::is_contained(report.notes, text)) report.notes.push_back(text);
}

Status Judge(const CheckFlags& flags, const Policy& policy, const std::vector<Plan>& baselines,
             CheckReport& report) {
  for (CheckedCase& one : report.cases) {
    const Plan* baseline = FindBaseline(baselines, one.plan);
    if (baseline == nullptr && !baselines.empty()) {
      return Fail(
          "{}: it has no plan for {} (it was saved for {}); save a new one with --save-baseline",
          flags.settings.baseline, LabelOf(one.plan, ""), LabelOf(baselines.front(), ""));
    }
    if (baseline != nullptr && RulesDiffer(*baseline, one.plan)) {
      Note(report,
           "The baseline was saved under another version of Seamline's rules; save a new one with "
           "--save-baseline.");
    }
    std::string label = std::move(one.label);
    one = CheckPlan(std::move(one.plan), baseline, policy);
    one.label = std::move(label);
  }
  if (!report.passed() && !baselines.empty() && baselines.size() < report.cases.size()) {
    Note(report,
         "The baseline has fewer cases than the model, so some are held to another's plan; "
         "--save-baseline saves them all.");
  }
  if (!report.passed() && baselines.empty() && !policy.max_switches && !policy.min_offload) {
    Note(report, "With no baseline and no threshold, every fallback that is not accepted fails.");
  }
  return {};
}

// Among several models, each goes by its path, in the report and in the baseline.
Result<CheckReport> CheckModel(const CheckFlags& flags, const std::string& model,
                               const Policy& policy, const std::vector<Plan>& saved) {
  const bool several = flags.models.size() > 1;
  const bool saved_several =
      llvm::any_of(saved, [&](const Plan& plan) { return plan.model != saved.front().model; });
  std::vector<Plan> baselines;
  for (const Plan& plan : saved) {
    if ((!several && !saved_several) || plan.model == PathName(model)) baselines.push_back(plan);
  }
  if (baselines.empty() && !saved.empty()) {
    return Fail("{}: it has no plan of {}; save a new one with --save-baseline",
                flags.settings.baseline, model);
  }
  SL_ASSIGN(const Module module, LoadModel(model));
  CheckReport report;
  std::string flaw;
  if (flags.recorded.empty()) {
    SL_TRY(PlanEveryCase(flags, model, module, baselines, report));
  } else {
    SL_ASSIGN(flaw, PlanRecordedCase(flags, model, module, report));
  }
  for (CheckedCase& one : report.cases) {
    if (several) {
      one.plan.model = PathName(model);
      one.label = fmt::format("{} {}", one.plan.model, one.label);
    }
    // A new baseline is this very model, so only thresholds, blockers and unknown ops can fail.
    if (!flags.save_baseline.empty()) baselines.push_back(one.plan);
  }
  SL_TRY(Judge(flags, policy, baselines, report));
  if (!flaw.empty()) {
    std::vector<Objection>& objections = report.cases.front().objections;
    objections.insert(objections.begin(), {Severity::kFailure, "record", flaw});
  }
  return report;
}

Result<std::vector<Plan>> ReadBaseline(const CheckFlags& flags) {
  const std::string& path = flags.settings.baseline;
  if (path.empty() || !flags.save_baseline.empty()) return std::vector<Plan>();
  SL_ASSIGN(std::vector<Plan> plans, ReadSavedPlans(path));
  if (plans.empty()) return Fail("{}: not a saved plan; make one with --save-baseline", path);
  return plans;
}

Result<CheckReport> CheckModels(const CheckFlags& flags) {
  SL_ASSIGN(const Policy policy, ReadPolicy(flags.settings));
  SL_ASSIGN(const std::vector<Plan> saved, ReadBaseline(flags));
  std::vector<CheckReport> parts(flags.models.size());
  const std::vector<Status> outcomes = ForEachModel(flags.models, [&](size_t i) -> Status {
    SL_ASSIGN(parts[i], CheckModel(flags, flags.models[i], policy, saved));
    return {};
  });
  if (parts.size() == 1 && !outcomes.front().ok()) return outcomes.front().error();
  CheckReport report;
  for (size_t i = 0; i < parts.size(); ++i) {
    report.models.push_back(parts.size() == 1 ? FileName(flags.models[i])
                                              : PathName(flags.models[i]));
    if (!outcomes[i].ok()) report.errors.push_back(outcomes[i].error().message);
    for (CheckedCase& one : parts[i].cases) report.cases.push_back(std::move(one));
    for (const std::string& note : parts[i].notes) Note(report, note);
  }
  for (size_t i = 0; i < policy.accepted.size() && report.errors.empty(); ++i) {
    if (llvm::none_of(report.cases,
                      [&](const CheckedCase& one) { return one.acceptance_used[i]; })) {
      Note(report, fmt::format("Entry {} of 'accept' ({}) fits no fallback here.", i + 1,
                               policy.accepted[i].reason));
    }
  }
  return report;
}

Status SaveBaseline(const Output& output, CheckReport& report) {
  std::vector<const Plan*> plans;
  plans.reserve(report.cases.size());
  for (const CheckedCase& one : report.cases) plans.push_back(&one.plan);
  report.notes.push_back(fmt::format("Saved the baseline to {}.", output.name()));
  return output.Write(BaselineJson(plans));
}

struct Destinations {
  std::vector<Output> baseline;
  std::vector<Output> reports;
};

Result<Destinations> CheckUsage(const CheckFlags& flags) {
  const PlanningFlags& planning = flags.settings.planning;
  if (flags.models.size() > 1 && !(flags.recorded.empty() && planning.source_map.empty())) {
    return Fail("a record or a source map is of one model; check each on its own");
  }
  std::vector<std::string> inputs = InputFiles(planning, flags.models.front());
  llvm::append_range(inputs, flags.models);
  for (const std::string& file : {flags.settings_file, flags.recorded}) {
    if (!file.empty()) inputs.push_back(file);
  }
  Destinations to;
  if (!flags.save_baseline.empty()) {
    SL_ASSIGN(to.baseline, ResolveOutputs({flags.save_baseline}, {".json"}, inputs));
  }
  for (const std::string& file : {flags.settings.baseline, flags.save_baseline}) {
    if (!file.empty()) inputs.push_back(file);
  }
  SL_ASSIGN(to.reports, ResolveOutputs(flags.output.files, Extensions(), inputs));
  return to;
}

Result<Exit> RunCheck(CheckFlags flags) {
  if (flags.markdown && flags.output.json) return Fail("give --markdown or --json, not both");
  if (!flags.settings_file.empty()) {
    const PlanningFlags typed = flags.settings.planning;
    SL_TRY(ReadCheckSettings(flags.settings_file, flags.settings));
    // A record knows its own chip; the file's targets are for predictions.
    if (!flags.recorded.empty()) {
      PlanningFlags& planning = flags.settings.planning;
      std::tie(planning.targets, planning.units, planning.os) =
          std::tie(typed.targets, typed.units, typed.os);
    }
  }
  SL_ASSIGN(const Destinations to, CheckUsage(flags));
  SL_ASSIGN(CheckReport report, CheckModels(flags));
  if (!flags.save_baseline.empty() && report.errors.empty())
    SL_TRY(SaveBaseline(to.baseline.front(), report));
  SL_TRY(WriteOutputs(to.reports, [&](std::string_view extension) -> Result<std::string> {
    return extension == ".json" ? CheckJson(report) : CheckMarkdown(report);
  }));
  SL_TRY(Print(flags.output.json ? CheckJson(report)
               : flags.markdown  ? CheckMarkdown(report)
                                 : CheckText(report, StyleForStdout())));
  if (!report.errors.empty()) return Error{Join(report.errors, "\n")};
  return report.passed() ? Exit::kSuccess : Exit::kDifferent;
}

}  // namespace

void AddCheckCommand(Command& root) {
  const auto flags = std::make_shared<CheckFlags>();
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
  AddOutputFlags(command, flags->output, Extensions());
  command.Flag("--markdown", flags->markdown, "Print Markdown, as for a pull request");
  command.Examples({"seamline check model.mlpackage --max-switches 2 --min-offload 95",
                    "seamline check model.mlpackage -t iphone13,m4 --save-baseline baseline.json",
                    "seamline check model.mlpackage --baseline baseline.json -o comment.md"});
  command.Run([flags] { return RunCheck(*flags); });
}

}  // namespace seamline
