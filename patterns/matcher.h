// Matches a pattern against the graph, with full backtracking.
//
// Each step takes a continuation: the rest of the match, and last the caller's own conditions. When
// that says no, the step undoes what it bound and tries its next choice. So recursion is as deep
// as the pattern is large, whatever the graph.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <string>

#include "patterns/evaluator.h"
#include "patterns/program.h"

namespace seamline::rules {

// Why the attempt that got furthest failed.
struct NearestMiss {
  int progress = -1;
  std::string reason;
};

class Matcher {
 public:
  using Next = llvm::function_ref<bool()>;

  // Captures go in `frame`, where they must start unbound. Failures are put into words only if
  // there is a `miss` to hold them.
  Matcher(Evaluator& evaluator, Datum* frame, NearestMiss* miss = nullptr)
      : evaluator_(evaluator), module_(evaluator.module()), frame_(frame), miss_(miss) {}

  // Whether `subject`, an op, a tensor or a parameter's value, matches in a way that `next`
  // accepts.
  bool Match(const Pattern& pattern, Datum subject, Next next);
  // Whether `condition` is true, as a step of the match.
  bool Holds(const Expr& condition);
  // Records a reason for giving up the current choice. Always false.
  bool Reject(llvm::function_ref<std::string()> reason);

  // The ops that the pattern covers, some maybe more than once. Valid in `next` and after success.
  llvm::ArrayRef<OpId> ops() const { return ops_; }
  // Whether some choice failed only for want of a value.
  bool undecided() const { return undecided_; }

 private:
  // The operands or elements that are left to match.
  struct Cursor {
    const Pattern* pattern = nullptr;
    Datum subject;  // an op or a list
    bool swapped = false;
  };

  bool Dispatch(const Pattern& pattern, Datum subject, Next next);
  bool Expected(const Pattern& pattern, Datum subject);
  std::string Describe(Datum subject);
  OpId ProducerOf(Datum subject) const;
  Datum TensorOf(Datum subject) const;

  bool Bind(const Pattern& pattern, Datum value, Next next);
  bool Same(Datum bound, Datum subject);
  bool MatchLiteral(const Pattern& pattern, Datum subject);
  bool MatchOp(const Pattern& pattern, Datum subject, Next next);
  bool MatchList(const Pattern& pattern, Datum subject, Next next);
  bool MatchResult(const Pattern& pattern, Datum subject, Next next);
  bool MatchFrom(const Cursor& cursor, size_t index, Next next);
  bool MatchEach(const Pattern& repeat, llvm::ArrayRef<Datum> subjects);
  bool MatchDominator(const Pattern& pattern, OpId child, Next next);
  Datum OperandAt(const Cursor& cursor, size_t index);
  Data OperandsFrom(const Cursor& cursor, size_t index);

  Evaluator& evaluator_;
  const Module& module_;
  Datum* frame_;
  NearestMiss* miss_;
  llvm::SmallVector<OpId, 8> ops_;
  int progress_ = 0;
  bool undecided_ = false;
};

}  // namespace seamline::rules
