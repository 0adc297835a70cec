#include "patterns/matcher.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/ops/op_view.h"

namespace seamline::rules {
namespace {

using PatternKind = Pattern::Kind;

// Keeps matching linear on long chains of ops that could all be a dominator's path.
constexpr size_t kMaxPathOps = 256;

// Whether `stored` is what `wanted` becomes in `dtype`, give or take the last digit written.
bool IsClose(double stored, double wanted, DType dtype) {
  if (stored == wanted) return true;
  if (dtype == DType::kFp16) return stored == HalfToDouble(DoubleToHalf(wanted));
  const double tolerance = dtype == DType::kBf16 ? 0x1p-8 : 1e-6;
  return IsFloat(dtype) && std::abs(stored - wanted) <= tolerance * std::abs(wanted);
}

// The parameter that trades places with `name` in a commutative op.
Symbol Partner(const OpInfo& info, Symbol name) {
  const Param* first = info.PositionalParam(0);
  const Param* second = info.PositionalParam(1);
  if (first == nullptr || second == nullptr) return name;
  if (name == first->name) return second->name;
  return name == second->name ? first->name : name;
}

}  // namespace

bool Matcher::Match(const Pattern& pattern, Datum subject, Next next) {
  Evaluator::Descent descent(evaluator_);
  if (!descent.allowed()) {
    undecided_ = true;
    return false;
  }
  const size_t covered = ops_.size();
  ++progress_;
  const bool matched = Dispatch(pattern, subject, next);
  --progress_;
  if (!matched) ops_.resize(covered);
  return matched;
}

bool Matcher::Dispatch(const Pattern& pattern, Datum subject, Next next) {
  const auto check = [&](bool holds) { return holds ? next() : Expected(pattern, subject); };
  const Pattern* inner = pattern.children.empty() ? nullptr : pattern.children[0];
  switch (pattern.kind) {
    case PatternKind::kAny:
      return check(!subject.is_none());
    case PatternKind::kAbsent:
      return check(subject.is_none());
    case PatternKind::kConstant:
      subject = TensorOf(subject);
      return check(subject.is_tensor() ? IsWeight(module_, subject.tensor()) : !subject.is_none());
    case PatternKind::kInput:
      return check(subject.is_tensor() && evaluator_.IsInput(subject.tensor()));
    case PatternKind::kLiteral:
      return check(MatchLiteral(pattern, subject));
    case PatternKind::kName:
      return subject.is_none() ? check(false) : Bind(pattern, TensorOf(subject), next);
    case PatternKind::kOp:
      return MatchOp(pattern, subject, next);
    case PatternKind::kList:
      return MatchList(pattern, subject, next);
    case PatternKind::kEither:
    case PatternKind::kOptional:
      return llvm::any_of(pattern.children, [&](const Pattern* alternative) {
        return Match(*alternative, subject, next);
      });
    case PatternKind::kCapture: {
      const Datum value = inner->is_op ? Datum::Of(ProducerOf(subject)) : TensorOf(subject);
      return Bind(pattern, value, [&] { return Match(*inner, subject, next); });
    }
    case PatternKind::kResult:
      return MatchResult(pattern, subject, next);
    case PatternKind::kGuard:
      return Match(*inner, subject, [&] {
        frame_[pattern.slots.first] = TensorOf(subject);
        return Holds(*pattern.condition) && next();
      });
    case PatternKind::kRepeat:
      return MatchEach(pattern, subject) && next();
    case PatternKind::kDominates:
      return Match(*pattern.children[2], subject,
                   [&] { return MatchDominator(pattern, ProducerOf(subject), next); });
  }
  return false;
}

bool Matcher::Holds(const Expr& condition) {
  evaluator_.TakeWitness();
  const Truth truth = evaluator_.Test(condition, frame_);
  if (truth == Truth::kTrue) return true;
  undecided_ = undecided_ || truth == Truth::kUnknown;
  return Reject([&] {
    std::string reason = fmt::format("'{}' is {}", condition.span.Excerpt(),
                                     truth == Truth::kFalse ? "false" : "unknown");
    const auto [found, limit] = evaluator_.TakeWitness();
    if (found.kind() == Datum::Kind::kUnbound) return reason;
    return fmt::format("{} (it compares {} with {})", reason, evaluator_.Format(found),
                       evaluator_.Format(limit));
  });
}

bool Matcher::Reject(llvm::function_ref<std::string()> reason) {
  if (miss_ != nullptr && progress_ > miss_->progress) *miss_ = {progress_, reason()};
  return false;
}

bool Matcher::Expected(const Pattern& pattern, Datum subject) {
  return Reject([&] {
    return fmt::format("expected '{}', found {}", pattern.span.Excerpt(), Describe(subject));
  });
}

std::string Matcher::Describe(Datum subject) {
  if (subject.is_none()) return "nothing";
  if (const OpId op = ProducerOf(subject); op.valid()) return module_.Describe(op);
  if (!subject.is_tensor()) return evaluator_.Format(subject);
  const Value& value = module_[subject.tensor()];
  return value.is_constant() ? "the constant " + evaluator_.Format(subject)
                             : fmt::format("the input '{}'", value.name);
}

OpId Matcher::ProducerOf(Datum subject) const {
  if (subject.is_op()) return subject.op();
  return subject.is_tensor() ? module_[subject.tensor()].producer : OpId();
}

Datum Matcher::TensorOf(Datum subject) const {
  if (!subject.is_op() || module_[subject.op()].results.empty()) return subject;
  return Datum::Of(module_[subject.op()].results[0]);
}

bool Matcher::Bind(const Pattern& pattern, Datum value, Next next) {
  Datum& slot = frame_[pattern.slots.first];
  if (slot.kind() != Datum::Kind::kUnbound) {
    if (Same(slot, value)) return next();
    return Reject([&] {
      return fmt::format("'{}' is {} in one place and {} in another", pattern.span.Excerpt(),
                         Describe(slot), Describe(value));
    });
  }
  slot = value;
  if (next()) return true;
  slot = Datum();
  return false;
}

bool Matcher::Same(Datum bound, Datum subject) {
  if (bound.is_op() || subject.is_op()) return ProducerOf(bound) == ProducerOf(subject);
  if (bound.is_tensor() && subject.is_tensor() && bound.tensor() != subject.tensor()) {
    // Formats repeat small constants, such as axes, for each op that reads them.
    const Type& type = module_[bound.tensor()].type;
    if (type != module_[subject.tensor()].type ||
        type.elements().value_or(0) > OpView::kMaxParamElements) {
      return false;
    }
  }
  const Truth truth = evaluator_.Equal(bound, subject);
  undecided_ = undecided_ || truth == Truth::kUnknown;
  return truth == Truth::kTrue;
}

bool Matcher::MatchLiteral(const Pattern& pattern, Datum subject) {
  DType dtype = subject.kind() == Datum::Kind::kInt ? DType::kInt64 : DType::kFp32;
  if (subject.is_tensor()) {
    const Value& value = module_[subject.tensor()];
    if (!value.is_constant() || value.type.elements().value_or(0) > OpView::kMaxParamElements) {
      return false;
    }
    dtype = value.type.dtype;
    subject = evaluator_.MemberOf(subject, Member::kValues, {});
  }
  undecided_ = undecided_ || subject.is_unknown();
  const auto equals = [&](Datum item) {
    if (item.kind() == Datum::Kind::kFloat && pattern.literal.is_number()) {
      return IsClose(item.real(), pattern.literal.real(), dtype);
    }
    return evaluator_.Equal(item, pattern.literal) == Truth::kTrue;
  };
  if (!subject.is_list()) return equals(subject);
  for (size_t i = 0; i < subject.size(); ++i) {
    if (!equals(subject[i])) return false;
  }
  return subject.size() > 0;
}

bool Matcher::MatchOp(const Pattern& pattern, Datum subject, Next next) {
  const OpId op = ProducerOf(subject);
  if (!op.valid() || !pattern.types.Has(module_[op].type)) return Expected(pattern, subject);
  if (subject.is_tensor()) evaluator_.LookAround();
  ops_.push_back(op);
  if (pattern.children.empty()) return next();
  if (MatchFrom({&pattern, Datum::Of(op), false}, 0, next)) return true;
  const OpInfo* info = FindOpInfo(module_[op].type);
  return info != nullptr && info->commutative &&
         MatchFrom({&pattern, Datum::Of(op), true}, 0, next);
}

bool Matcher::MatchList(const Pattern& pattern, Datum subject, Next next) {
  if (subject.is_tensor() && !module_[subject.tensor()].is_constant())
    return Expected(pattern, subject);
  const Datum list = evaluator_.Sequence(subject);
  undecided_ = undecided_ || list.is_unknown();
  const size_t count = pattern.children.size();
  const bool open = count > 0 && pattern.children.back()->kind == PatternKind::kRepeat;
  if (!list.is_list() || (open ? list.size() + 1 < count : list.size() != count)) {
    return Expected(pattern, subject);
  }
  return MatchFrom({&pattern, list, false}, 0, next);
}

bool Matcher::MatchResult(const Pattern& pattern, Datum subject, Next next) {
  const OpId op = ProducerOf(subject);
  evaluator_.LookAround();
  const auto index = static_cast<size_t>(pattern.literal.integer());
  if (!op.valid() || index >= module_[op].results.size()) return Expected(pattern, subject);
  if (subject.is_tensor() && module_[op].results[index] != subject.tensor()) {
    return Reject([&] {
      return fmt::format("'{}' is not result {} of {}", module_[subject.tensor()].name, index,
                         module_.Describe(op));
    });
  }
  const Pattern& inner = *pattern.children[0];
  return inner.kind == PatternKind::kName ? Bind(inner, Datum::Of(op), next)
                                          : Match(inner, subject, next);
}

bool Matcher::MatchFrom(const Cursor& cursor, size_t index, Next next) {
  if (index == cursor.pattern->children.size()) return next();
  const Pattern& child = *cursor.pattern->children[index];
  const auto rest = [&] { return MatchFrom(cursor, index + 1, next); };
  if (child.kind != PatternKind::kRepeat) return Match(child, OperandAt(cursor, index), rest);
  const size_t covered = ops_.size();
  if (MatchEach(child, OperandsFrom(cursor, index)) && rest()) return true;
  ops_.resize(covered);
  return false;
}

// The first way that each subject matches is final: its captures are seen by nothing else.
bool Matcher::MatchEach(const Pattern& repeat, llvm::ArrayRef<Datum> subjects) {
  return llvm::all_of(subjects, [&](Datum subject) {
    std::fill_n(frame_ + repeat.slots.first, repeat.slots.count, Datum());
    return Match(*repeat.children[0], subject, [] { return true; });
  });
}

Datum Matcher::OperandAt(const Cursor& cursor, size_t index) {
  if (cursor.subject.is_list()) return cursor.subject[index];
  const OpId op = cursor.subject.op();
  const OpInfo* info = FindOpInfo(module_[op].type);
  if (const Symbol label = cursor.pattern->labels[index]; !label.empty()) {
    return evaluator_.Parameter(op, cursor.swapped ? Partner(*info, label) : label);
  }
  const size_t position = cursor.swapped && index < 2 ? 1 - index : index;
  const Param* param = info != nullptr ? info->PositionalParam(position) : nullptr;
  if (param != nullptr && !param->variadic) return evaluator_.Parameter(op, param->name);
  const Data rest = OperandsFrom({cursor.pattern, cursor.subject, false}, position);
  return rest.empty() ? Datum::None() : rest[0];
}

// At a variadic parameter, the rest of that one alone: concat(relu()...) says nothing of the axis.
Data Matcher::OperandsFrom(const Cursor& cursor, size_t index) {
  Data rest;
  const auto take = [&](Datum list, size_t first) {
    for (size_t i = first; list.is_list() && i < list.size(); ++i) {
      rest.push_back(list[cursor.swapped && i < 2 && list.size() > 1 ? 1 - i : i]);
    }
  };
  if (cursor.subject.is_list()) {
    take(cursor.subject, index);
    return rest;
  }
  const OpId op = cursor.subject.op();
  if (const Symbol label = cursor.pattern->labels[index]; !label.empty()) {
    const Datum value = evaluator_.Parameter(op, label);
    take(value.is_list() || value.is_none() ? value : Datum::List(value), 0);
    return rest;
  }
  const OpInfo* info = FindOpInfo(module_[op].type);
  const Param* param = info != nullptr ? info->PositionalParam(index) : nullptr;
  if (param != nullptr && param->variadic) {
    size_t start = 0;
    while (info->PositionalParam(start) != param) ++start;
    take(evaluator_.Parameter(op, param->name), index - start);
  } else {
    take(Datum::List(evaluator_.Inputs(op)), index);
  }
  return rest;
}

// Walks back from the child, latest op first. Whenever the frontier narrows to one source, all
// paths pass through it, so it is a candidate for the parent.
//
//        parent
//        /    \        Taking the latest op first also means that
//     path    path     its users inside have all been seen by then.
//        \    /
//        child
bool Matcher::MatchDominator(const Pattern& pattern, OpId child, Next next) {
  evaluator_.LookAround();
  const Uses& uses = evaluator_.uses();
  // By position, then by value for the inputs, which come before every op.
  std::map<std::pair<int64_t, uint32_t>, ValueId> frontier;
  llvm::SmallVector<OpId, 16> inside;
  const auto enter = [&](OpId op) {
    inside.push_back(op);
    for (const Operand& operand : module_[op].operands) {
      if (IsWeight(module_, operand.value)) continue;
      const OpId from = module_[operand.value].producer;
      const bool here = from.valid() && module_[from].block == module_[child].block;
      frontier.try_emplace(here ? std::pair<int64_t, uint32_t>(uses.position(from), 0)
                                : std::pair<int64_t, uint32_t>(-1, operand.value.index),
                           operand.value);
    }
  };
  const auto stays_inside = [&](ValueId result) {
    return !uses.is_returned(result) && llvm::all_of(uses.users(result), [&](OpId user) {
      return llvm::is_contained(inside, user);
    });
  };
  if (child.valid() && module_[child].block.valid()) enter(child);
  while (!frontier.empty() && inside.size() <= kMaxPathOps) {
    const auto [key, value] = *frontier.rbegin();
    const OpId op = key.first >= 0 ? module_[value].producer : OpId();
    if (op.valid() && !llvm::all_of(module_[op].results, stays_inside)) {
      return Reject([&] { return module_.Describe(op) + " is also read outside the paths"; });
    }
    if (frontier.size() == 1 && Match(*pattern.children[0], Datum::Of(value), next)) return true;
    if (!op.valid() || !MatchEach(*pattern.children[1], Datum::Of(value))) break;
    frontier.erase(key);
    ops_.push_back(op);
    enter(op);
  }
  return Reject([&] {
    return fmt::format("the paths do not meet at '{}'", pattern.children[0]->span.Excerpt());
  });
}

}  // namespace seamline::rules
