// One sweep of rewrites over a function. Every match sees the function as it was before the sweep.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/editor.h"
#include "patterns/runner.h"

namespace seamline::rules {

class Rewriter {
 public:
  explicit Rewriter(Module& module);

  Runner& runner() { return runner_; }
  // Plans the replacement of `root`, if `rule` matches there and overlaps no earlier replacement.
  bool Try(const Rule& rule, OpId root, NearestMiss* miss = nullptr);
  // Whether the latest Try failed as it would at any op of the same signature.
  bool failed_by_signature() const { return failed_by_signature_; }
  // Applies the replacements, and removes the ops that they leave unread.
  Status Commit();

 private:
  using Values = llvm::SmallVector<ValueId, 2>;
  enum class Role : uint8_t { kFree, kMatched, kReplaced };

  struct Replacement {
    OpId root;
    OpId heir;  // the new op that gives its first result, if any
  };

  bool Accept(const Rule& rule, OpId root, Matcher& matcher);
  std::optional<Values> ReadResults(Datum into, OpId root, Matcher& matcher);
  bool Fits(ValueId old_value, ValueId new_value, Matcher& matcher);
  // The draft ops that `values` depend on, in order; null if they read a result of `root`.
  std::optional<std::vector<OpId>> DraftsBehind(llvm::ArrayRef<ValueId> values, OpId root);
  void Adopt(llvm::ArrayRef<OpId> drafts, llvm::ArrayRef<ValueId> values, OpId root);
  Status RemoveUnread();

  Module& module_;
  Uses uses_;
  Runner runner_;
  Editor editor_;
  IdMap<OpId, Role> roles_;
  std::vector<Replacement> replacements_;
  bool failed_by_signature_ = false;
};

// Whether the function has an op of a type that the rewrite can start from.
bool HasRootFor(const RuleSet& rules, const std::string& rewrite, const Module& module,
                FunctionId function);

}  // namespace seamline::rules
