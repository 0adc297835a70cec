// Keeps the groups that composite rules have claimed, and says whether another may join them.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ir/dependencies.h"
#include "patterns/runner.h"

namespace seamline::rules {

class CompositeFinder {
 public:
  CompositeFinder(const RuleSet& rules, const std::vector<Place>& places, const Module& module,
                  const Uses& uses)
      : module_(module),
        uses_(uses),
        places_(places),
        runner_(module, uses),
        checker_(rules, places, module, uses),
        owner_(module.num_ops(), kFree) {}

  // Runs every composite rule over the function.
  void Sweep(const Library& library, FunctionId function);
  // Claims a match of `rule` at `root`, if there is one that the earlier ones allow.
  bool Try(const Rule& rule, OpId root, NearestMiss* miss = nullptr);

  // The match that has `op`, or null.
  const CompositeMatch* Owner(OpId op) const {
    return owner_[op] != kFree ? &matches_[owner_[op]] : nullptr;
  }
  // In program order of their roots.
  std::vector<CompositeMatch> TakeMatches(FunctionId function);
  Status status() const {
    SL_TRY(checker_.status());
    return runner_.status();
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  struct BlockState {
    Dependencies dependencies;
    // The stretches of positions, first to last, that groups with an early exit cover; disjoint.
    std::map<uint32_t, uint32_t> stretches;
  };

  bool Claim(const Rule& rule, OpId root, Matcher& matcher);
  // Those of the rule's backends whose limits the group keeps. An error if there are none left.
  Result<std::vector<std::string>> PlacesFor(const Rule& rule, llvm::ArrayRef<OpId> group);
  // A result of an op before the root that is read outside the group, or an invalid id.
  ValueId FindEscape(llvm::ArrayRef<OpId> group) const;
  bool MakesCycle(llvm::ArrayRef<OpId> group);
  void AddStretch(llvm::ArrayRef<OpId> group);
  BlockState& StateOf(BlockId block);

  const Module& module_;
  const Uses& uses_;
  const std::vector<Place>& places_;
  Runner runner_;
  SupportChecker checker_;
  IdMap<OpId, uint32_t> owner_;
  std::vector<CompositeMatch> matches_;
  llvm::DenseMap<uint32_t, std::unique_ptr<BlockState>> blocks_;
};

}  // namespace seamline::rules
