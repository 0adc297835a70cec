// Rules in the form that runs: every name resolved to a slot, a symbol or a pointer.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/BitVector.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ir/support/symbol.h"
#include "patterns/datum.h"
#include "patterns/source.h"

namespace seamline::rules {

class Evaluator;
struct Expr;
struct Pattern;

// A set of op types.
class OpSet {
 public:
  static OpSet Any() {
    OpSet set;
    set.any_ = true;
    return set;
  }

  void Add(Symbol type) {
    if (Has(type)) return;
    if (type.id() >= bits_.size()) bits_.resize(type.id() + 1);
    bits_.set(type.id());
    types_.push_back(type);
  }
  void Add(const OpSet& other) {
    for (const Symbol type : other.types_) Add(type);
    any_ = any_ || other.any_;
  }
  bool Has(Symbol type) const { return any_ || (type.id() < bits_.size() && bits_[type.id()]); }
  bool any() const { return any_; }
  // Those that are named, in the order written.
  const std::vector<Symbol>& types() const { return types_; }

 private:
  bool any_ = false;
  llvm::BitVector bits_;
  std::vector<Symbol> types_;
};

// Consecutive places in a frame, which holds the local names of one rule or one call.
struct Slots {
  uint32_t first = 0;
  uint32_t count = 0;
};

// Where `let` or `for` puts a value: in one slot, or a list's elements in a slot each.
struct Binding {
  Slots slots;
  bool unpack = false;
};

// A built-in or native function, or else a shared `let`, which has a body.
struct Callable {
  std::string name;
  size_t least_arguments = 0;
  size_t most_arguments = 0;
  std::function<Datum(Evaluator&, llvm::ArrayRef<Datum>)> native = nullptr;
  bool builds = false;  // adds to the module, so only a rewrite may call it
  const Expr* body = nullptr;
  uint32_t frame_size = 0;
};

// clang-format off
enum class Operator : uint8_t {
  kAdd, kSubtract, kMultiply, kDivide, kFloorDivide, kRemainder, kPower,
  kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual, kIn,
};

enum class Member : uint8_t {
  kParameter,
  kType, kDialect, kKind, kInputs, kOutputs, kOut, kBlocks, kOrigin,  // of an op
  kDType, kBits, kIsFloat, kIsInt, kIsSigned, kShape, kRank, kSize, kBytes, kIsStatic,
  kIsConst, kIsInput, kIsOutput, kIsState, kValue, kValues, kProducer, kUsers,
  kIsQuantized, kScales, kZeroPoints, kQuantizedAxis,
};
// clang-format on

struct Expr {
  // The comments list the operands.
  enum class Kind : uint8_t {
    kConstant,
    kLocal,
    kList,           // elements
    kFormat,         // parts
    kMember,         // object
    kIndex,          // object, index
    kSlice,          // object, begin, end
    kArithmetic,     // left, right
    kCompare,        // left, right
    kNot,            // operand
    kAnd,            // left, right
    kOr,             // left, right
    kDefault,        // left, right
    kIf,             // condition, then, else
    kLet,            // value, body
    kFold,           // initial value, kFor
    kComprehension,  // kFor
    kFor,            // list, body: in a comprehension, a kFor, a kFilter or the element
    kFilter,         // condition, body
    kAny,            // list
    kAll,            // list
    kIs,             // subject
    kCall,           // arguments
    kBuild,          // arguments
    kCopy,           // op, arguments
  };

  Kind kind = Kind::kConstant;
  Operator sign = Operator::kAdd;
  Member member = Member::kParameter;
  Datum constant;
  std::vector<const Expr*> operands;
  Binding binding;             // also the slot of a kLocal, and the captures of a kIs
  Symbol name;                 // of a member, or of the op to build
  std::vector<Symbol> labels;  // per argument of an op to build; empty for a positional one
  const Callable* callee = nullptr;
  const Pattern* pattern = nullptr;
  Span span;
};

struct Pattern {
  // The comments list the children.
  enum class Kind : uint8_t {
    kAny,
    kAbsent,
    kConstant,
    kInput,
    kLiteral,
    kName,       // binds its slot, or must equal what is there
    kOp,         // operands
    kList,       // elements
    kEither,     // alternatives
    kOptional,   // the op, and what stands in for it
    kCapture,    // pattern
    kResult,     // pattern
    kGuard,      // pattern
    kRepeat,     // pattern
    kDominates,  // parent, kRepeat of the path, child
  };

  Kind kind = Kind::kAny;
  std::vector<const Pattern*> children;
  std::vector<Symbol> labels;  // per operand; empty for a positional one
  OpSet types;                 // that it can match at a root
  bool is_op = false;          // whether it stands for an op rather than a tensor
  Slots slots;                 // of a name, of a guard's `it`, or of a repeat's captures
  Datum literal;               // also a result's index
  const Expr* condition = nullptr;
  Span span;
};

// A clause that runs once the pattern has matched.
struct Step {
  enum class Kind : uint8_t { kLet, kParam, kWhere, kRequire };

  Kind kind = Kind::kLet;
  const Expr* value = nullptr;
  Binding binding;
  const Expr* message = nullptr;
  std::string name;  // of a param
};

// What runs of a rule. Absent clauses are null.
struct RuleBody {
  // The first slots of its frame.
  static constexpr uint32_t kOp = 0;
  static constexpr uint32_t kFound = 1;
  static constexpr uint32_t kLimit = 2;

  const Pattern* pattern = nullptr;
  uint32_t frame_size = 0;
  std::vector<Step> steps;
  bool has_requirements = false;
  const Expr* say = nullptr;
  const Expr* found = nullptr;
  const Expr* limit = nullptr;
  const Expr* evidence = nullptr;
  const Expr* fix = nullptr;
  const Expr* recipe = nullptr;
  const Expr* into = nullptr;
  const Expr* ms = nullptr;
  const Expr* saves = nullptr;
};

}  // namespace seamline::rules
