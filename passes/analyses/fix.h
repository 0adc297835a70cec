// Finds the rewrites that move a model onto the accelerator, by planning it with each of them,
// alone and together.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"
#include "patterns/rules.h"

namespace seamline {

struct FixOptions {
  std::vector<std::string> with;     // applied whether or not they help; this is also consent
  std::vector<std::string> without;  // never tried
  bool search = true;                // whether to look for more than `with`
};

// What a plan comes to.
struct Score {
  int64_t switches = 0;
  int64_t crossings = 0;  // into and out of an outer runtime's partitions
  int64_t ops = 0;
  int64_t refused_ops = 0;      // that the accelerator does not support
  int64_t hazards = 0;          // ops whose results are at risk
  std::optional<double> share;  // of the cost, on the accelerator
  std::optional<double> ms;     // the latency
  std::optional<TimeRange> range_ms;
  int64_t uncosted_ops = 0;  // whose time `ms` leaves out
};

// Whether `a` crosses between an outer runtime and its partitions less often, which the times leave
// out; or is no slower and has fewer refusals, fewer switches or more of its cost on the
// accelerator; or is faster with fewer ops. A lower latency alone is not enough: it would reward
// the gaps in the latency model.
bool Improves(const Score& a, const Score& b);

// The model with some rewrites applied.
struct Trial {
  struct Step {
    size_t rewrite = 0;  // in Fix::rewrites
    int places = 0;
  };

  std::vector<Step> steps;  // those that changed something, in the order applied
  Score score;
  bool helps = false;
  bool repairs = false;        // it is one rewrite, which removes a hazard
  bool needs_consent = false;  // it has a rewrite that must be named, and was not
  bool needs_weights = false;  // it makes constants from weights that are missing
};

struct Fix {
  std::vector<RuleInfo> rewrites;  // the target's library
  Score baseline;
  // Each rewrite that applies, alone, and the best combinations. Those that help come first, the
  // fastest at the top.
  std::vector<Trial> ranking;
  Trial chosen;                        // the best that needs neither consent nor missing weights
  std::optional<Trial> possible;       // the best of all, if that is better still
  std::vector<std::string> unmatched;  // rewrites that were named, and match nothing
  // Rewrites that found their kind of model and could not prove it safe, each with the reason.
  std::vector<std::pair<std::string, std::string>> declined;
  Module module;                      // with `chosen` applied
  std::vector<FunctionId> functions;  // of `module`: those that were rewritten or added
  // The original with only the chosen rewrites that remove a hazard; null if there are none.
  std::shared_ptr<const Module> repaired;
  Plan before;
  Plan after;
};

Result<Fix> FindFix(const Module& module, const Target& target, const PlanOptions& plan_options,
                    const FixOptions& options);

// The target's rewrites, in the order that they run.
std::vector<RuleInfo> RewritesOf(const Target& target);

// Fails on a --set that no rewrite would read. `runs` takes a position in `rewrites`.
Status CheckRewriteParameters(const PlanOptions& options, const std::vector<RuleInfo>& rewrites,
                              llvm::function_ref<bool(size_t)> runs);

}  // namespace seamline
