#include "tools/jobs/check.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "ir/support/limits.h"
#include "ir/support/strings.h"
#include "passes/analyses/baselines.h"
#include "passes/analyses/check.h"
#include "passes/analyses/diff.h"
#include "passes/analyses/sweep.h"
#include "passes/planner.h"
#include "tools/jobs/common/batch.h"
#include "tools/jobs/common/recorded.h"
#include "tools/report/commands/check.h"
#include "tools/report/interchange/alerts.h"

namespace seamline {
namespace {

std::string LabelOf(const Plan& plan, std::string_view rest) {
  std::string label = plan.target;
  if (plan.units_name() != kAllUnits) label += " " + plan.units;
  return rest.empty() ? label : fmt::format("{} {}", label, rest);
}

// Those given; or else, with a baseline, each that it was saved for.
Result<std::vector<TargetOptions>> ChooseTargets(const PlanningFlags& flags, const Module& module,
                                                 const Baselines& baselines) {
  if (baselines.headings().empty()) return ReadTargetOptions(flags, module);
  std::vector<TargetOptions> all;
  std::set<std::pair<std::string, std::string>> seen;
  std::set<std::tuple<std::string, std::string, std::string>> saved_for;
  for (const Plan* baseline : baselines.headings()) {
    if (!saved_for.emplace(baseline->target, baseline->units, baseline->os).second) continue;
    PlanningFlags adopted = flags;
    AdoptTarget(*baseline, adopted);
    SL_ASSIGN(const std::vector<TargetOptions> some, ReadTargetOptions(adopted, module));
    for (const TargetOptions& choice : some) {
      if (seen.emplace(choice.name, choice.units).second) all.push_back(choice);
    }
  }
  return all;
}

Status PlanEveryCase(const CheckRequest& request, const std::string& model, const Module& module,
                     const Baselines& baselines, CheckReport& report) {
  const PlanningFlags& planning = request.settings.planning;
  SL_ASSIGN(const PlanOptions options, ReadPlanOptions(planning, model));
  SL_ASSIGN(const auto targets, ChooseTargets(planning, module, baselines));
  const std::vector<SweepCase> cases =
      ListCases(module, options, {.functions = true, .shapes = true});
  SL_ASSIGN(std::vector<Plan> plans, PlanSweep(module, targets, cases));
  for (size_t i = 0; i < plans.size(); ++i) {
    report.cases.push_back({LabelOf(plans[i], cases[i % cases.size()].label), std::move(plans[i])});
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
Result<std::string> PlanRecordedCase(const CheckRequest& request, const std::string& model,
                                     const Module& module, CheckReport& report) {
  SL_ASSIGN(RecordedRun run,
            ReadRecordedRun(request.recorded, module, model, request.settings.planning));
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
  const int64_t silent =
      diff.summary.silent_ops - llvm::count_if(diff.predicted.ops, [&](const PlanOp& op) {
        return op.device && llvm::is_contained(diff.record.unrecorded, op.layer.type);
      });
  if (silent > 0) {
    const std::string text = fmt::format("silent on {}", Plural(silent, "op"));
    if (diff.record.coverage == Record::Coverage::kPartial) return "the record is " + text;
    report.notes.push_back(fmt::format("The record is {}, which count as predicted.", text));
  }
  return "";
}

Result<Policy> ReadPolicy(const CheckSettings& settings, bool saves) {
  Policy policy{.max_switches = settings.max_switches,
                .no_fallbacks = settings.no_fallbacks,
                .accepted = settings.accepted};
  if (settings.max_switches.value_or(0) < 0) return Fail("--max-switches must be 0 or more");
  if (const std::optional<double> percent = settings.min_offload) {
    if (!(*percent == 0 || (*percent >= 1 && *percent <= 100))) {
      return Fail("--min-offload {}: expected a percentage from 1 to 100, as in 95", *percent);
    }
    policy.min_offload = *percent / 100;
  }
  if (const std::optional<double> percent = settings.max_slowdown) {
    if (*percent < 0) return Fail("--max-slowdown must be 0 or more");
    if (settings.baseline.empty() && !saves) return Fail("--max-slowdown needs a --baseline");
    policy.max_slowdown = *percent / 100;
  }
  // A list of the fallbacks that may stay, with nothing else to go by, means that no others may.
  const auto is_of_ops = [](const Acceptance& entry) { return entry.rule.empty(); };
  if (settings.baseline.empty() && !saves && !policy.max_switches && !policy.min_offload) {
    policy.no_fallbacks |= llvm::any_of(policy.accepted, is_of_ops);
  }
  return policy;
}

void Note(CheckReport& report, const std::string& text) {
  if (!llvm::is_contained(report.notes, text)) report.notes.push_back(text);
}

Status Judge(const CheckRequest& request, const Policy& policy, const Baselines& baselines,
             bool has_saved, CheckReport& report) {
  const bool saves = !request.save_baseline.empty();
  bool holds_to_other_case = false;
  for (CheckedCase& one : report.cases) {
    const SavedCase* saved = baselines.Find(one.plan);
    const Plan* baseline = saved != nullptr ? saved->heading.get() : nullptr;
    if (baseline == nullptr && has_saved && !saves) {
      return Fail(
          "{}: it has no plan for {} (it was saved for {}); save a new one with --save-baseline",
          request.settings.baseline, LabelOf(one.plan, ""),
          LabelOf(*baselines.headings().front(), ""));
    }
    if (baseline != nullptr && RulesDiffer(*baseline, one.plan)) {
      Note(report,
           "The baseline was saved under another version of Seamline's rules, so it cannot show a "
           "slowdown; save a new one with --save-baseline.");
    }
    holds_to_other_case |= baseline != nullptr && !IsSameCase(*baseline, one.plan);
    std::string label = std::move(one.label);
    std::optional<MeasuredPlan> restored;
    if (saved != nullptr) {
      SL_ASSIGN(restored, saved->restore());
    }
    one = CheckPlan(std::move(one.plan), std::move(restored), policy);
    one.label = std::move(label);
    if (baseline == nullptr && has_saved) {
      one.objections.push_back(
          {Severity::kWarning, "no-baseline", "the old baseline has no plan to compare with"});
      std::ranges::stable_sort(one.objections, {}, &Objection::severity);
    }
  }
  if (holds_to_other_case) {
    Note(
        report,
        "Some cases are not in the baseline, so they are held to another's fallbacks and switches, "
        "and to no latency; --save-baseline saves them all.");
  }
  return {};
}

// Among several models, each goes by its path, in the report and in the baseline.
Result<CheckReport> CheckModel(const CheckRequest& request, const std::string& model,
                               const Policy& policy, const std::vector<SavedCase>& saved) {
  const bool several = request.models.size() > 1;
  const bool saved_several = llvm::any_of(saved, [&](const SavedCase& one) {
    return one.heading->model != saved.front().heading->model;
  });
  const std::string name = BaselineName(model);
  std::vector<const SavedCase*> own;
  for (const SavedCase& one : saved) {
    if ((!several && !saved_several) || one.heading->model == name) own.push_back(&one);
  }
  if (own.empty() && !saved.empty() && request.save_baseline.empty()) {
    return Fail("{}: it has no plan of {}; save a new one with --save-baseline",
                request.settings.baseline, model);
  }
  const Baselines baselines(own);
  SL_ASSIGN(const Module module, LoadModel(model, request.settings.planning.etrecord));
  CheckReport report;
  std::string flaw;
  if (request.recorded.empty()) {
    SL_TRY(PlanEveryCase(request, model, module, baselines, report));
  } else {
    SL_ASSIGN(flaw, PlanRecordedCase(request, model, module, report));
  }
  for (CheckedCase& one : report.cases) {
    if (!several) break;
    one.plan.model = name;
    one.label = fmt::format("{} {}", name, one.label);
  }
  const std::shared_ptr<const ModelInterface> interface = DescribeInterface(module);
  SL_TRY(Judge(request, policy, baselines, !saved.empty(), report));
  // A baseline states it once for each model.
  report.cases.front().plan.interface = interface;
  if (const auto offered = InterfaceOf(baselines.headings())) {
    for (InterfaceChange& change : CompareInterfaces(*offered, *interface)) {
      if (change.effect == InterfaceChange::Effect::kExtends) continue;
      report.interface.push_back({report.cases.front().plan.model, std::move(change)});
    }
  }
  if (!flaw.empty()) {
    std::vector<Objection>& objections = report.cases.front().objections;
    objections.insert(objections.begin(), {Severity::kFailure, "record", flaw});
  }
  return report;
}

Result<std::vector<SavedCase>> ReadBaseline(const CheckRequest& request) {
  const std::string& path = request.settings.baseline;
  if (path.empty()) return std::vector<SavedCase>();
  SL_ASSIGN(std::vector<SavedCase> plans, ReadSavedCases(path));
  if (plans.empty()) return Fail("{}: not a saved plan; make one with --save-baseline", path);
  return plans;
}

Result<CheckReport> CheckModels(const CheckRequest& request) {
  SL_ASSIGN(const Policy policy, ReadPolicy(request.settings, !request.save_baseline.empty()));
  SL_ASSIGN(const std::vector<SavedCase> saved, ReadBaseline(request));
  std::vector<CheckReport> parts(request.models.size());
  const std::vector<Status> outcomes = ForEachModel(request.models, [&](size_t i) -> Status {
    SL_ASSIGN(parts[i], CheckModel(request, request.models[i], policy, saved));
    return {};
  });
  if (parts.size() == 1 && !outcomes.front().ok()) return outcomes.front().error();
  CheckReport report;
  for (size_t i = 0; i < parts.size(); ++i) {
    report.models.push_back(parts.size() == 1 ? FileName(request.models[i])
                                              : BaselineName(request.models[i]));
    if (!outcomes[i].ok()) report.errors.push_back(outcomes[i].error().message);
    for (CheckedCase& one : parts[i].cases) report.cases.push_back(std::move(one));
    llvm::append_range(report.interface, parts[i].interface);
    for (const std::string& note : parts[i].notes) Note(report, note);
  }
  for (size_t i = 0; i < policy.accepted.size() && report.errors.empty(); ++i) {
    if (llvm::none_of(report.cases,
                      [&](const CheckedCase& one) { return one.acceptance_used[i]; })) {
      Note(report, fmt::format("Entry {} of 'accept' ({}) fits nothing here.", i + 1,
                               policy.accepted[i].reason));
    }
  }
  return report;
}

Result<CheckRequest> WithSettingsFile(CheckRequest request) {
  if (request.settings_file.empty()) return request;
  PlanningFlags& planning = request.settings.planning;
  const PlanningFlags typed = planning;
  std::string& baseline = request.settings.baseline;
  const bool names_baseline = !baseline.empty();
  SL_TRY(ReadCheckSettings(request.settings_file, request.settings));
  // The baseline that the file names has to be made a first time.
  std::error_code error;
  const auto place = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  if (!names_baseline && !request.save_baseline.empty() &&
      !std::filesystem::exists(baseline, error) &&
      place(baseline) == place(request.save_baseline)) {
    baseline.clear();
  }
  // A record knows its own chip; the file's targets are for predictions.
  if (!request.recorded.empty()) {
    std::tie(planning.targets, planning.units, planning.os) =
        std::tie(typed.targets, typed.units, typed.os);
  }
  return request;
}

// All but the baselines, since a new one may take the old one's place.
std::vector<std::string> CheckedInputs(const CheckRequest& request) {
  std::vector<std::string> inputs = InputFiles(request.settings.planning, request.recorded);
  llvm::append_range(inputs, request.models);
  inputs.push_back(request.settings_file);
  return inputs;
}

Status SaveBaseline(const Output& output, CheckReport& report) {
  std::vector<const Plan*> plans;
  plans.reserve(report.cases.size());
  for (const CheckedCase& one : report.cases) plans.push_back(&one.plan);
  report.notes.push_back(fmt::format("Saved the baseline to {}{}.", output.name(),
                                     report.passed() ? "" : ", although the check failed"));
  const std::string text = BaselineJson(plans);
  if (text.size() <= kMaxTextBytes) return output.Write(text);
  return Fail(
      "{}: it would pass the {} that Seamline reads of a text file; give each model or function a "
      "baseline of its own",
      output.name(), FormatBytes(kMaxTextBytes));
}

}  // namespace

JobFiles FilesOf(const CheckRequest& request) {
  const Result<CheckRequest> whole = WithSettingsFile(request);
  const CheckRequest& known = whole.ok() ? *whole : request;
  JobFiles files{CheckedInputs(known), {".json", ".md", ".sarif"}};
  files.inputs.insert(files.inputs.end(), {known.settings.baseline, known.save_baseline});
  return files;
}

Result<Report> RunJob(const CheckRequest& request) {
  SL_ASSIGN(const CheckRequest whole, WithSettingsFile(request));
  if (request.settings.max_slowdown && request.settings_file.empty() &&
      request.settings.baseline.empty()) {
    return Fail("--max-slowdown needs a --baseline");
  }
  if (whole.models.size() > 1 &&
      !(whole.recorded.empty() && whole.settings.planning.source_map.empty())) {
    return Fail("a record or a source map is of one model; check each on its own");
  }
  std::vector<Output> baseline;
  if (!whole.save_baseline.empty()) {
    SL_ASSIGN(baseline, ResolveOutputs({whole.save_baseline}, {CheckedInputs(whole), {".json"}}));
  }
  SL_ASSIGN(CheckReport result, CheckModels(whole));
  if (!baseline.empty() && result.errors.empty()) SL_TRY(SaveBaseline(baseline.front(), result));
  const auto found = std::make_shared<const CheckReport>(std::move(result));
  Report report{
      .files = FilesOf(request),
      .text = [found](const Style& style,
                      bool) { return CheckDocument(*found, /*with_errors=*/false).Text(style); },
      .render = Whole([found](std::string_view extension, const ViewOptions&) {
        return extension == ".json" ? CheckJson(*found)
                                    : CheckDocument(*found, /*with_errors=*/true).Markdown();
      }),
      .passed = found->passed()};
  if (!found->errors.empty()) report.error = Error{Join(found->errors, "\n")};
  OfferSarif(report, [found, models = whole.models] { return AlertsOf(*found, models); });
  return report;
}

}  // namespace seamline
