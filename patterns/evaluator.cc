#include "patterns/evaluator.h"

#include <algorithm>

#include "patterns/drafts.h"
#include "patterns/matcher.h"

namespace seamline::rules {

using Kind = Expr::Kind;

void Evaluator::Restart() {
  // Emptied only now and then, so that the rules for one op share the constants that they read.
  constexpr size_t kKeptBytes = size_t{1} << 15;
  if (arena_.bytes() > kKeptBytes) {
    arena_.Clear();
    elements_.clear();
  }
  fault_.clear();
  current_ = nullptr;
  fuel_ = kFuel;
  looked_around_ = false;
}

Datum Evaluator::Fault(std::string_view cause) {
  if (!fault_.empty()) return Datum::Unknown();
  fault_ = cause;
  if (current_ != nullptr) {
    fault_ =
        fmt::format("{}: in '{}': {}", current_->span.Location(), current_->span.Excerpt(), cause);
  }
  return Datum::Unknown();
}

Datum Evaluator::Mismatch(std::string_view wanted, Datum found) {
  if (found.is_missing()) return Datum::Unknown();
  return Fault(fmt::format("expected {}, found {}", wanted, found.noun()));
}

bool Evaluator::Exhausted() {
  Fault(fuel_ < 0 ? "the rule takes too many steps" : "the rule nests too deeply");
  fuel_ = -1;
  return false;
}

Datum Evaluator::Evaluate(const Expr& expr, Datum* frame) {
  if (expr.kind == Kind::kConstant) return expr.constant;
  if (expr.kind == Kind::kLocal) {
    const Datum value = frame[expr.binding.slots.first];
    return value.kind() == Datum::Kind::kUnbound ? Datum::None() : value;
  }
  Descent descent(*this);
  if (!descent.allowed()) return Datum::Unknown();
  const Expr* outer = std::exchange(current_, &expr);
  const Datum value = Dispatch(expr, frame);
  current_ = outer != nullptr ? outer : &expr;
  return value;
}

Datum Evaluator::Dispatch(const Expr& expr, Datum* frame) {
  const auto operand = [&](size_t i) { return Evaluate(*expr.operands[i], frame); };
  switch (expr.kind) {
    case Kind::kMember:
      return MemberOf(operand(0), expr.member, expr.name);
    case Kind::kCompare: {
      const Witness sides = {operand(0), operand(1)};
      witness_ = sides;
      return Datum::Of(Compare(expr.sign, sides.found, sides.limit));
    }
    case Kind::kNot:
      return Datum::Of(Negate(TruthOf(operand(0))));
    case Kind::kAnd:
    case Kind::kOr:
      return Logic(expr, frame);
    case Kind::kDefault: {
      const Datum first = operand(0);
      return first.is_missing() ? operand(1) : first;
    }
    case Kind::kIf: {
      const Truth truth = TruthOf(operand(0));
      witness_ = {};
      return truth == Truth::kUnknown ? Datum::Unknown() : operand(truth == Truth::kTrue ? 1 : 2);
    }
    case Kind::kLet:
      Bind(expr.binding, operand(0), frame);
      return operand(1);
    case Kind::kFold:
      return Fold(expr, frame);
    case Kind::kComprehension: {
      Data items;
      const Sweep sweep = Generate(*expr.operands[0], frame, [&](Datum item) {
        items.push_back(item);
        return Spend(2);
      });
      return sweep == Sweep::kDone ? List(items) : Datum::Unknown();
    }
    case Kind::kAny:
    case Kind::kAll:
      return Quantify(expr, frame);
    case Kind::kIs:
      return Is(expr, frame);
    case Kind::kCall:
      return Call(expr, frame);
    default:
      return Apply(expr, frame);
  }
}

Data Evaluator::Operands(const Expr& expr, Datum* frame) {
  Data values;
  for (const Expr* operand : expr.operands) values.push_back(Evaluate(*operand, frame));
  return values;
}

// The forms that need all of their operands first.
Datum Evaluator::Apply(const Expr& expr, Datum* frame) {
  const Data values = Operands(expr, frame);
  switch (expr.kind) {
    case Kind::kIndex:
      return Index(values[0], values[1]);
    case Kind::kSlice:
      return Slice(values[0], values[1], values[2]);
    case Kind::kArithmetic:
      return Arithmetic(expr.sign, values[0], values[1]);
    case Kind::kFormat: {
      std::string text;
      for (const Datum part : values) text += Format(part);
      return Spend(text.size()) ? arena_.String(text) : Datum::Unknown();
    }
    case Kind::kBuild:
      return DraftOp(*this, expr.name, expr.labels, values);
    case Kind::kCopy:
      return DraftCopy(*this, expr.labels, values);
    default:
      return List(values);
  }
}

void Evaluator::Bind(const Binding& binding, Datum value, Datum* frame) {
  Datum* slots = frame + binding.slots.first;
  if (!binding.unpack) {
    *slots = value;
    return;
  }
  Datum list = Sequence(value);
  if (!list.is_list()) {
    list = Mismatch("a list to unpack", list);
  } else if (list.size() != binding.slots.count) {
    list = Fault(
        fmt::format("cannot unpack {} values into {} names", list.size(), binding.slots.count));
  }
  for (uint32_t i = 0; i < binding.slots.count; ++i) slots[i] = list.is_list() ? list[i] : list;
}

Datum Evaluator::Logic(const Expr& expr, Datum* frame) {
  const bool is_and = expr.kind == Kind::kAnd;
  const Truth left = Test(*expr.operands[0], frame);
  if (left == ToTruth(!is_and)) return Datum::Of(left);
  if (is_and) witness_ = {};  // What held is no reason for a failure.
  const Truth right = Test(*expr.operands[1], frame);
  return Datum::Of(is_and ? std::min(left, right) : std::max(left, right));
}

// Goes on past a part that is unknown, since a later element may still decide `any` or `all`.
Evaluator::Sweep Evaluator::Generate(const Expr& part, Datum* frame, Visitor visit) {
  if (part.kind == Kind::kFilter) {
    const Truth truth = Test(*part.operands[0], frame);
    if (truth == Truth::kTrue) return Generate(*part.operands[1], frame, visit);
    return truth == Truth::kFalse ? Sweep::kDone : Sweep::kUnknown;
  }
  if (part.kind != Kind::kFor) {
    witness_ = {};
    return visit(Evaluate(part, frame)) ? Sweep::kDone : Sweep::kStopped;
  }
  const Datum list = Sequence(Evaluate(*part.operands[0], frame));
  if (list.is_none()) return Sweep::kDone;
  if (!list.is_list()) Mismatch("a list", list);
  if (!list.is_list() || !Spend(list.size())) return Sweep::kUnknown;
  Sweep outcome = Sweep::kDone;
  for (size_t i = 0; i < list.size() && outcome != Sweep::kStopped; ++i) {
    Bind(part.binding, list[i], frame);
    const Sweep sweep = Generate(*part.operands[1], frame, visit);
    if (sweep != Sweep::kDone) outcome = sweep;
  }
  return outcome;
}

Datum Evaluator::Quantify(const Expr& expr, Datum* frame) {
  const Truth decisive = ToTruth(expr.kind == Kind::kAny);
  Truth result = Negate(decisive);
  const Sweep sweep = Generate(*expr.operands[0], frame, [&](Datum item) {
    const Truth truth = TruthOf(item);
    if (truth != Negate(decisive)) result = truth;
    return truth != decisive;
  });
  return sweep == Sweep::kUnknown ? Datum::Unknown() : Datum::Of(result);
}

Datum Evaluator::Fold(const Expr& expr, Datum* frame) {
  Datum total;
  const auto keep = [&](Datum value) {
    total = value;
    Bind(expr.binding, value, frame);
    return true;
  };
  keep(Evaluate(*expr.operands[0], frame));
  return Generate(*expr.operands[1], frame, keep) == Sweep::kDone ? total : Datum::Unknown();
}

Datum Evaluator::Call(const Expr& expr, Datum* frame) {
  const Callable& callee = *expr.callee;
  Data arguments = Operands(expr, frame);
  if (callee.body == nullptr) return callee.native(*this, arguments);
  arguments.resize(callee.frame_size);
  return Evaluate(*callee.body, arguments.data());
}

Datum Evaluator::Is(const Expr& expr, Datum* frame) {
  const Datum subject = Evaluate(*expr.operands[0], frame);
  if (subject.is_unknown()) return subject;
  std::fill_n(frame + expr.binding.slots.first, expr.binding.slots.count, Datum());
  Matcher matcher(*this, frame);
  if (matcher.Match(*expr.pattern, subject, [] { return true; })) return Datum::Bool(true);
  return matcher.undecided() ? Datum::Unknown() : Datum::Bool(false);
}

}  // namespace seamline::rules
