#include "tools/jobs/common/recorded.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "passes/analyses/record_join.h"

namespace seamline {
namespace {

// Otherwise a difference that the user's flags made would read as a wrong prediction.
void NoteOverrides(Record& record, const PlanningFlags& flags, const TargetInfo& info) {
  if (!record.chip.empty() && record.chip != info.name) {
    const Result<std::unique_ptr<Target>> own = MakeTarget({.name = record.chip});
    if (own.ok() && (*own)->info().title != info.title) {
      record.notes.push_back(
          fmt::format("The record is of {}, but the plan is for {}.", record.chip, info.name));
    }
  }
  if (!flags.units.empty() && !info.units.empty() && !record.units.empty() &&
      record.units != info.units) {
    record.notes.push_back(fmt::format("The record's compute units are {}, but the plan's are {}.",
                                       record.units, info.units));
  }
}

Result<std::unique_ptr<Target>> TargetFor(Record& record, PlanningFlags flags,
                                          const Module& module) {
  const bool chosen = !flags.targets.empty();
  const bool known = !chosen && !record.chip.empty() && MakeTarget({.name = record.chip}).ok();
  if (known) flags.targets = {record.chip};
  SL_ASSIGN(std::unique_ptr<Target> target, MakeOneTarget(flags, module));
  const TargetInfo info = target->info();
  NoteOverrides(record, flags, info);
  if (!chosen && !known) {
    record.notes.push_back(fmt::format(
        "{}, so {} is assumed; give --target for another.",
        record.chip.empty() ? "The record names no chip"
                            : fmt::format("The record's '{}' is not a known target", record.chip),
        info.name));
  }
  if (flags.units.empty() && !info.units.empty()) {
    std::string units = record.units;
    if (units.empty()) {
      const bool is_likely = !record.likely_units.empty();
      units = is_likely ? record.likely_units : info.units;
      record.notes.push_back(fmt::format(
          "The record names no compute units, so {} is assumed{}; give --units for others.", units,
          is_likely ? fmt::format(" ({})", record.likely_because) : ""));
    }
    flags.units = {units};
    if (units != info.units) {
      SL_ASSIGN(target, MakeOneTarget(flags, module));
    }
  }
  if (flags.os.empty() && !record.os.empty() && !info.os.empty()) {
    flags.os = record.os;
    Result<std::unique_ptr<Target>> dated = MakeOneTarget(flags, module);
    if (dated.ok()) return dated;
    record.notes.push_back(fmt::format("The record's OS, '{}', does not fit {}, so {} is assumed.",
                                       record.os, info.name, info.os));
  }
  return target;
}

}  // namespace

Result<RecordedRun> ReadRecordedRun(const std::string& record_path, const Module& module,
                                    const std::string& model_path, PlanningFlags flags) {
  RecordedRun run;
  // The device names in a record are those of the target that is named, or else of the default.
  std::vector<std::string> names = TargetNames(flags);
  if (names.empty()) names.emplace_back(DefaultTargetName(module.format));
  SL_ASSIGN(const auto likely, MakeTarget({.name = names.front(), .model = &module}));
  SL_ASSIGN(run.record, ReadRecord(record_path, &module, &likely->info()));
  if (flags.function.empty()) flags.function = RecordedFunction(run.record, module);
  SL_ASSIGN(run.options, ReadPlanOptions(flags, model_path));
  SL_ASSIGN(run.target, TargetFor(run.record, std::move(flags), module));
  return run;
}

Result<Plan> PlanAsRecorded(const Module& module, RecordedRun run) {
  SL_ASSIGN(const Diff diff, MakeDiff(module, *run.target, run.options, std::move(run.record)));
  return RecordedPlan(diff);
}

}  // namespace seamline
