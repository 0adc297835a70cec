// The options that every command which plans a model shares.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "targets/registry.h"

namespace seamline {

// As typed. Lists may be repeated or joined by commas.
struct PlanningFlags {
  std::vector<std::string> targets;
  std::vector<std::string> units;
  std::string os;
  std::string strategy;
  bool merge_regions = false;
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  std::vector<std::string> rules;
  std::vector<std::string> profiles;
  std::string function;
  std::string source_map;
  std::string etrecord;
  std::vector<std::string> shapes;
  std::vector<std::string> params;
  std::map<std::string, std::string> settings;
  bool is_shared = false;  // with other models, for which alone a setting may be meant
};

// The model that a target is for, or only its format where the model is not at hand.
struct TargetSubject {
  TargetSubject(const Module& module) : format(module.format), model(&module) {}
  TargetSubject() = default;
  explicit TargetSubject(std::string_view name) : format(name) {}

  std::string_view format;
  const Module* model = nullptr;
};

// One for each target and choice of units given, or the default for the subject.
Result<std::vector<TargetOptions>> ReadTargetOptions(const PlanningFlags& flags,
                                                     TargetSubject subject);
// For commands that take one target; several are an error.
Result<std::unique_ptr<Target>> MakeOneTarget(const PlanningFlags& flags, TargetSubject subject);
Result<PlanOptions> ReadPlanOptions(const PlanningFlags& flags, const std::string& model);

// Takes from a saved plan the target, compute units and OS that `flags` leaves open.
void AdoptTarget(const Plan& saved, PlanningFlags& flags);

// `model`, and every file that the flags name: what no output may overwrite.
std::vector<std::string> InputFiles(const PlanningFlags& flags, const std::string& model);

// The targets that `flags` names. The path of a description may hold a comma.
std::vector<std::string> TargetNames(const PlanningFlags& flags);
// {"a,b", "c"} as {"a", "b", "c"}.
std::vector<std::string> SplitCommas(const std::vector<std::string>& values);
// The NAME=VALUE pairs given with `flag`.
Result<std::map<std::string, std::string>> ReadPairs(const std::vector<std::string>& values,
                                                     std::string_view flag);

}  // namespace seamline
