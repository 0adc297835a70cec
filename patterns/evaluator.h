// Evaluates rule expressions against a module, in three-valued logic.
//
// Nothing here fails outright. A mistake that loading could not see, such as adding a string to a
// number, is a *fault*: the value is unknown, and the first fault is kept for whoever asks why.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/uses.h"
#include "patterns/datum.h"
#include "patterns/program.h"

namespace seamline::rules {

using Data = llvm::SmallVector<Datum, 8>;

class Evaluator {
 public:
  // The two sides of a comparison.
  struct Witness {
    Datum found;
    Datum limit;
  };

  // Counts one level of recursion and one step, for as long as it lives.
  class Descent {
   public:
    explicit Descent(Evaluator& evaluator) : evaluator_(evaluator) { ++evaluator_.depth_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --evaluator_.depth_; }
    bool allowed() { return evaluator_.Spend(1); }

   private:
    Evaluator& evaluator_;
  };

  Evaluator(const Module& module, const Uses& uses)
      : module_(module), uses_(uses), first_draft_(module.num_values()) {}
  // Lets rules build ops in `module`, the one being read. They are drafts, in no block.
  void AllowDrafts(Module& module) { drafts_ = &module; }

  // Starts on another rule or op. Earlier values may dangle from here on.
  void Restart();
  Datum Evaluate(const Expr& expr, Datum* frame);
  Truth Test(const Expr& expr, Datum* frame) { return TruthOf(Evaluate(expr, frame)); }
  void Bind(const Binding& binding, Datum value, Datum* frame);

  // Of the last comparison since it was last taken; unbound if there was none.
  Witness TakeWitness() { return std::exchange(witness_, {}); }
  // "file:line: cause", or empty.
  const std::string& fault() const { return fault_; }
  Datum Fault(std::string_view cause);
  // Unknown; and a fault too, unless `found` is merely missing.
  Datum Mismatch(std::string_view wanted, Datum found);
  // Charges work to the budget that stops a runaway rule. False once that is used up.
  bool Spend(size_t steps) {
    fuel_ -= static_cast<int64_t>(steps);
    return (fuel_ >= 0 && depth_ <= kMaxDepth) || Exhausted();
  }

  // Whether anything since Restart has read more than the signature of its op.
  bool looked_around() const { return looked_around_; }
  void LookAround() { looked_around_ = true; }

  // Coercions (operators.cc). A constant tensor gives its content; anything else stays as it is.
  Datum Scalar(Datum value);    // also unwraps a list of one
  Datum Sequence(Datum value);  // also wraps a scalar constant
  Truth TruthOf(Datum value);
  Datum List(llvm::ArrayRef<Datum> items);
  // Appends all that is not a list. False if the budget ran out.
  bool Flatten(Datum value, Data& leaves);
  std::string Format(Datum value);

  // Operators (operators.cc).
  Datum Arithmetic(Operator sign, Datum left, Datum right);
  Truth Compare(Operator sign, Datum left, Datum right);
  Truth Equal(Datum left, Datum right);

  // The module as rules see it (members.cc).
  Datum MemberOf(Datum object, Member member, Symbol name);
  Datum Parameter(OpId op, Symbol name);
  // In positional order, without those that are absent.
  llvm::SmallVector<Operand, 8> OrderedOperands(OpId op) const;
  Data Inputs(OpId op) const;
  Datum Content(Datum value);
  bool IsInput(ValueId value) const;
  bool IsDraft(ValueId value) const { return value.index >= first_draft_; }

  const Module& module() const { return module_; }
  Module* drafts() { return drafts_; }
  const Uses& uses() const { return uses_; }
  Arena& arena() { return arena_; }

 private:
  static constexpr int kMaxDepth = 1000;
  static constexpr int64_t kFuel = int64_t{1} << 26;

  // Gets each element, and returns whether to go on.
  using Visitor = llvm::function_ref<bool(Datum)>;
  enum class Sweep : uint8_t { kDone, kStopped, kUnknown };

  bool Exhausted();
  Datum Dispatch(const Expr& expr, Datum* frame);
  Data Operands(const Expr& expr, Datum* frame);
  Datum Apply(const Expr& expr, Datum* frame);
  Datum Logic(const Expr& expr, Datum* frame);
  Datum Quantify(const Expr& expr, Datum* frame);
  Datum Fold(const Expr& expr, Datum* frame);
  Datum Call(const Expr& expr, Datum* frame);
  Datum Is(const Expr& expr, Datum* frame);
  Sweep Generate(const Expr& part, Datum* frame, Visitor visit);

  Datum Index(Datum object, Datum index);
  Datum Slice(Datum object, Datum begin, Datum end);
  Datum Join(Operator sign, Datum left, Datum right);
  Truth Contains(Datum list, Datum item);

  Datum OpMember(OpId id, Member member, Symbol name);
  Datum TensorMember(ValueId id, Member member, Symbol name);
  Datum Elements(ValueId id);
  Datum Nest(Datum flat, llvm::ArrayRef<int64_t> dims);

  const Module& module_;
  const Uses& uses_;
  size_t first_draft_;
  Module* drafts_ = nullptr;
  Arena arena_;
  llvm::DenseMap<uint32_t, Datum> elements_;  // of constants, by value; they live in the arena
  Witness witness_;
  const Expr* current_ = nullptr;
  std::string fault_;
  int64_t fuel_ = kFuel;
  int depth_ = 0;
  bool looked_around_ = false;
};

// kParameter for a name that is no member.
Member FindMember(std::string_view name);
bool IsOpMember(Member member);
std::vector<std::string> MemberNames(bool of_op);

// The functions that every rule file has (functions.cc).
const std::vector<Callable>& BuiltinFunctions();

}  // namespace seamline::rules
