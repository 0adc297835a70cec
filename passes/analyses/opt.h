// Running a chosen pipeline on a model, to see what it changes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/pass_manager.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"

namespace seamline {

struct Pipeline {
  // Passes by name. "default" stands for the target's own pipeline, and "canonicalise" for the
  // passes of TVM's that only simplify the model.
  std::vector<std::string> passes;
  // After these passes, or "all", the IR is given to `print` with the pass's name.
  std::vector<std::string> print_after;
  std::function<Status(const std::string& pass, const Module&)> print;
  bool keep_module = false;    // fills Outcome::module
  bool keep_outlined = false;  // fills Outcome::outlined
};

struct Outcome {
  Plan plan;
  std::vector<PassReport> passes;
  size_t ops = 0;  // that are left to run
  Module module;
  Module outlined;  // with each region as a function
};

Result<Outcome> RunExperiment(const Module& module, const Target& target,
                              const PlanOptions& options, const Pipeline& pipeline);

}  // namespace seamline
