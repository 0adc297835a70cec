// A model with each set of rewrites that a search tries. Rewrites run in the library's order, so
// sets that begin alike share that work.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"
#include "patterns/rules.h"

namespace seamline {

// Positions in the library, so also the order in which they run.
using Selection = std::set<size_t>;

class RewrittenModels {
 public:
  // All must outlive it. `functions` are rewritten, and so are those that a rewrite adds.
  RewrittenModels(const Module& module, const Target& target, const PlanOptions& options,
                  const std::vector<RuleInfo>& library, std::vector<FunctionId> functions)
      : module_(module),
        target_(target),
        options_(options),
        library_(library),
        functions_(std::move(functions)) {}

  // The rewrites of `choice` that change something, each with its number of places.
  Result<std::map<size_t, int>> Effective(const Selection& choice);
  // `effective` holds only rewrites that change something.
  Result<std::shared_ptr<const Module>> With(const Selection& effective);

  std::vector<FunctionId> FunctionsOf(const Module& rewritten) const;
  // Why a rewrite that found its kind of model still changed nothing, where it said.
  const std::map<size_t, std::string>& declined() const { return declined_; }

 private:
  // Runs the last of `choice` on the model with the others.
  Result<std::shared_ptr<const Module>> RunLast(const Selection& choice);

  const Module& module_;
  const Target& target_;
  const PlanOptions& options_;
  const std::vector<RuleInfo>& library_;
  std::vector<FunctionId> functions_;
  std::map<Selection, int> places_;                                         // of the last of each
  std::deque<std::pair<Selection, std::shared_ptr<const Module>>> recent_;  // the latest first
  std::map<size_t, std::string> declined_;
};

}  // namespace seamline
