// Runs one rule on one op: its pattern, then its clauses.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/alike.h"
#include "patterns/evaluator.h"
#include "patterns/library.h"
#include "patterns/matcher.h"

namespace seamline::rules {

enum class Outcome : uint8_t {
  kNoMatch,
  kUndecided,  // a condition or requirement needs a value that is not known
  kHolds,      // it matches, and meets any requirements
  kViolated,   // it matches, and fails a requirement
};

// Whether a limit, refusal or finding has something to say.
inline bool Objects(const Rule& rule, Outcome outcome) {
  return outcome == (rule.body.has_requirements ? Outcome::kViolated : Outcome::kHolds);
}

class Runner {
 public:
  // The caller's own test of a match that meets the rule's conditions. On false, matching goes on.
  using Accept = llvm::function_ref<bool(Matcher&)>;

  Runner(const Module& module, const Uses& uses) : evaluator_(module, uses) {}

  Outcome Run(const Rule& rule, OpId op, Accept accept = nullptr, NearestMiss* miss = nullptr);
  // With the names of the current or last match.
  Datum Evaluate(const Expr& expr) { return evaluator_.Evaluate(expr, frame_.data()); }
  // `expr` of the current or last match, as a time in ms: null if it is unknown, and a fault of
  // `rule` if it is no such time.
  std::optional<double> Time(const Rule& rule, const Expr& expr);
  // What `rule`, which ran last, says about its op.
  Refusal Word(const Rule& rule);

  // Takes the place of the default of each `param` of that name.
  void SetParameter(const std::string& name, Attribute value) {
    parameters_[name] = std::move(value);
  }
  Evaluator& evaluator() { return evaluator_; }
  // The first fault in any run.
  Status status() const { return fault_ ? Status(*fault_) : Status(); }

 private:
  Outcome RunSteps(const Rule& rule, Matcher& matcher);
  void KeepFault(const Rule& rule);

  Evaluator evaluator_;
  std::vector<Datum> frame_;
  std::map<std::string, Attribute> parameters_;
  const Step* violated_ = nullptr;
  std::optional<Error> fault_;
};

// Runs the rules of one list, and remembers each outcome that follows from an op's signature alone.
class OutcomeCache {
 public:
  // Without `alike`, it tells for itself.
  OutcomeCache(Runner& runner, size_t rules, const AlikeOps* alike)
      : runner_(runner),
        rules_(rules),
        rows_(alike != nullptr ? *alike
                               : own_.emplace(runner.evaluator().module(), /*remembers=*/false)) {}

  // `position` is the rule's in the list. The runner may not have run, and so has no words for it.
  Outcome Run(const Rule& rule, uint32_t position, OpId op);
  // What the rule says about the op.
  Refusal Word(const Rule& rule, OpId op);
  // Starts on `op`, if it is another than the last.
  void TurnTo(OpId op);
  // Whether all that it has said of the op, since it turned to it, holds for ops alike.
  bool holds_for_alike() const { return holds_for_alike_; }

 private:
  using Row = std::vector<std::optional<Outcome>>;

  Runner& runner_;
  size_t rules_;
  std::optional<AlikeOps> own_;
  AlikeMemo<Row> rows_;
  OpId op_;
  Row* row_ = nullptr;  // of `op_`, once a rule has needed it
  bool holds_for_alike_ = true;
};

// Finds the rules whose root can be of a given type, in time that does not grow with the others.
class RuleIndex {
 public:
  explicit RuleIndex(std::vector<const Rule*> rules) : rules_(std::move(rules)) {}

  const std::vector<const Rule*>& rules() const { return rules_; }
  // Positions in rules(), ascending. Valid until the next call.
  llvm::ArrayRef<uint32_t> For(Symbol type);
  // For each rule, the ops that could be its root, last first.
  std::vector<std::vector<OpId>> Candidates(const Module& module, llvm::ArrayRef<OpId> ops);

 private:
  std::vector<const Rule*> rules_;
  std::vector<std::optional<std::vector<uint32_t>>> by_type_;
};

// The rules in force whose kinds lie from `first` to `last`.
std::vector<const Rule*> RulesOfKind(const Library& library, RuleKind first, RuleKind last);

}  // namespace seamline::rules
