// What the operators of the rule language do, and how their operands are coerced.
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "patterns/evaluator.h"

namespace seamline::rules {
namespace {

constexpr int kMaxListDepth = 16;

// Null on overflow.
std::optional<int64_t> IntegerPower(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && llvm::MulOverflow(result, base, result) != 0) return std::nullopt;
    if (exponent > 1 && llvm::MulOverflow(base, base, base) != 0) return std::nullopt;
  }
  return result;
}

// Null where the result is no 64-bit integer.
std::optional<int64_t> IntegerArithmetic(Operator sign, int64_t a, int64_t b) {
  int64_t result = 0;
  const auto unless = [&](int64_t overflow) {
    return overflow != 0 ? std::nullopt : std::optional(result);
  };
  if (sign == Operator::kAdd) return unless(llvm::AddOverflow(a, b, result));
  if (sign == Operator::kSubtract) return unless(llvm::SubOverflow(a, b, result));
  if (sign == Operator::kMultiply) return unless(llvm::MulOverflow(a, b, result));
  if (sign == Operator::kPower) return b >= 0 ? IntegerPower(a, b) : std::nullopt;
  if (sign == Operator::kDivide || (a == std::numeric_limits<int64_t>::min() && b == -1)) {
    return std::nullopt;
  }
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  if (sign == Operator::kFloorDivide) return a / b - (rounded_up ? 1 : 0);
  return a % b + (rounded_up ? b : 0);
}

double FloatArithmetic(Operator sign, double a, double b) {
  if (sign == Operator::kAdd) return a + b;
  if (sign == Operator::kSubtract) return a - b;
  if (sign == Operator::kMultiply) return a * b;
  if (sign == Operator::kDivide) return a / b;
  if (sign == Operator::kPower) return std::pow(a, b);
  return sign == Operator::kFloorDivide ? std::floor(a / b) : a - b * std::floor(a / b);
}

template <typename T>
Truth Order(Operator sign, const T& a, const T& b) {
  if (sign == Operator::kLess) return ToTruth(a < b);
  if (sign == Operator::kLessEqual) return ToTruth(a <= b);
  return ToTruth(sign == Operator::kGreater ? a > b : a >= b);
}

int64_t FromStart(int64_t index, size_t size) {
  return index < 0 ? index + static_cast<int64_t>(size) : index;
}

}  // namespace

Datum Evaluator::Scalar(Datum value) {
  value = Content(value);
  while (value.is_list() && value.size() == 1) value = Content(value[0]);
  return value;
}

Datum Evaluator::Sequence(Datum value) {
  if (!value.is_tensor()) return value;
  const Datum content = Content(value);
  return content.is_list() || content.is_unknown() ? content : List(content);
}

Truth Evaluator::TruthOf(Datum value) {
  if (!value.is_integer()) value = Scalar(value);
  if (value.is_integer()) return ToTruth(value.integer() != 0);
  if (value.is_none()) return Truth::kFalse;
  Mismatch("true or false", value);
  return Truth::kUnknown;
}

Datum Evaluator::List(llvm::ArrayRef<Datum> items) {
  if (!Spend(2 * items.size())) return Datum::Unknown();
  const Datum list = arena_.List(items);
  return list.depth() <= kMaxListDepth ? list : Fault("lists nest too deeply");
}

bool Evaluator::Flatten(Datum value, Data& leaves) {
  if (!value.is_list()) {
    leaves.push_back(value);
    return true;
  }
  if (!Spend(2 * value.size())) return false;
  for (size_t i = 0; i < value.size(); ++i) {
    if (!Flatten(value[i], leaves)) return false;
  }
  return true;
}

std::string Evaluator::Format(Datum value) {
  constexpr size_t kMostShown = 16;
  if (value.is_op()) LookAround();  // at its name
  if (value.is_tensor()) {
    const Value& tensor = module_[value.tensor()];
    const bool small = tensor.is_constant() && tensor.constant->in_memory() &&
                       std::cmp_less_equal(tensor.type.elements().value_or(0), kMostShown);
    return small ? Format(Content(value)) : tensor.type.ToString();
  }
  if (value.is_op()) return module_.Describe(value.op());
  if (value.is_string()) return std::string(value.string());
  if (value.kind() == Datum::Kind::kBool) return value.integer() != 0 ? "true" : "false";
  if (value.is_integer()) return std::to_string(value.integer());
  if (value.is_number()) return fmt::format("{:g}", value.real());
  if (!value.is_list()) return value.is_unknown() ? "?" : "none";
  std::string text = "[";
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) text += ", ";
    if (i == kMostShown || !Spend(kMostShown)) return text + "...]";
    text += Format(value[i]);
  }
  return text + "]";
}

Datum Evaluator::Arithmetic(Operator sign, Datum left, Datum right) {
  // A constant of one element is a number, unless the other side is a list.
  const bool joins = left.is_list() || right.is_list();
  left = joins ? Content(left) : Scalar(left);
  right = joins ? Content(right) : Scalar(right);
  if (left.is_missing() || right.is_missing()) return Datum::Unknown();
  if (!left.is_number() || !right.is_number()) return Join(sign, left, right);
  const bool divides =
      sign == Operator::kDivide || sign == Operator::kFloorDivide || sign == Operator::kRemainder;
  if (divides && right.real() == 0) return Datum::Unknown();
  if (left.is_integer() && right.is_integer()) {
    const std::optional<int64_t> exact = IntegerArithmetic(sign, left.integer(), right.integer());
    if (exact) return Datum::Int(*exact);
  }
  return Datum::Float(FloatArithmetic(sign, left.real(), right.real()));
}

// Arithmetic on lists and strings.
Datum Evaluator::Join(Operator sign, Datum left, Datum right) {
  Data items;
  const auto append = [&](Datum list) {
    for (size_t i = 0; i < list.size(); ++i) items.push_back(list[i]);
  };
  if (sign == Operator::kAdd && left.is_string() && right.is_string()) {
    const std::string text = Format(left) + Format(right);
    return Spend(text.size()) ? arena_.String(text) : Datum::Unknown();
  }
  if (sign == Operator::kAdd && left.is_list() && right.is_list()) {
    append(left);
    append(right);
  } else if (sign == Operator::kMultiply && left.is_list() && Scalar(right).is_integer()) {
    const int64_t times = Scalar(right).integer();
    for (int64_t i = 0; i < times && Spend(2 * left.size() + 1); ++i) append(left);
  } else {
    return Fault(fmt::format("cannot combine {} and {}", left.noun(), right.noun()));
  }
  return List(items);
}

Truth Evaluator::Equal(Datum left, Datum right) {
  if (left.is_string() && right.is_string()) return ToTruth(left.string() == right.string());
  if (left.is_integer() && right.is_integer()) return ToTruth(left.integer() == right.integer());
  if (left.is_unknown() || right.is_unknown()) return Truth::kUnknown;
  if (left.is_none() || right.is_none()) return ToTruth(left.kind() == right.kind());
  if (left.is_op() || right.is_op()) {
    return ToTruth(left.kind() == right.kind() && left.op() == right.op());
  }
  if (left.is_tensor() && right.is_tensor()) {
    if (left.tensor() == right.tensor()) return Truth::kTrue;
    if (!module_[left.tensor()].is_constant() || !module_[right.tensor()].is_constant()) {
      return Truth::kFalse;
    }
  }
  if (left.is_tensor() || right.is_tensor()) return Equal(Content(left), Content(right));
  if (left.is_list() && right.is_list()) {
    if (!Spend(left.size())) return Truth::kUnknown;
    Truth truth = ToTruth(left.size() == right.size());
    for (size_t i = 0; i < left.size() && truth != Truth::kFalse; ++i) {
      truth = std::min(truth, Equal(left[i], right[i]));
    }
    return truth;
  }
  if (right.is_list()) std::swap(left, right);
  if (left.is_list()) return left.size() == 1 ? Equal(left[0], right) : Truth::kFalse;
  return ToTruth(left.is_number() && right.is_number() && left.real() == right.real());
}

Truth Evaluator::Contains(Datum list, Datum item) {
  list = Sequence(list);
  if (list.is_none()) return Truth::kFalse;
  if (!list.is_list()) return TruthOf(Mismatch("a list", list));
  if (!Spend(list.size())) return Truth::kUnknown;
  Truth truth = Truth::kFalse;
  for (size_t i = 0; i < list.size() && truth != Truth::kTrue; ++i) {
    truth = std::max(truth, Equal(item, list[i]));
  }
  return truth;
}

Truth Evaluator::Compare(Operator sign, Datum left, Datum right) {
  if (sign == Operator::kEqual) return Equal(left, right);
  if (sign == Operator::kNotEqual) return Negate(Equal(left, right));
  if (sign == Operator::kIn) return Contains(right, left);
  if (!left.is_number()) left = Scalar(left);
  if (!right.is_number()) right = Scalar(right);
  if (left.is_integer() && right.is_integer()) return Order(sign, left.integer(), right.integer());
  if (left.is_number() && right.is_number()) return Order(sign, left.real(), right.real());
  if (left.is_string() && right.is_string()) return Order(sign, left.string(), right.string());
  return TruthOf(Mismatch("a number", left.is_number() || right.is_missing() ? right : left));
}

Datum Evaluator::Index(Datum object, Datum index) {
  if (object.is_op() && index.is_string()) return Parameter(object.op(), Symbol(index.string()));
  object = Sequence(object);
  if (object.is_none()) return object;
  if (!object.is_list()) return Mismatch("a list", object);
  if (!index.is_integer()) index = Scalar(index);
  if (!index.is_integer()) return Mismatch("an integer index", index);
  const int64_t position = FromStart(index.integer(), object.size());
  return position >= 0 && std::cmp_less(position, object.size()) ? object[position] : Datum::None();
}

Datum Evaluator::Slice(Datum object, Datum begin, Datum end) {
  object = Sequence(object);
  if (object.is_none()) return object;
  if (!object.is_list()) return Mismatch("a list", object);
  begin = Scalar(begin);
  end = Scalar(end);
  if (!begin.is_integer() || !end.is_integer()) {
    return Mismatch("an integer bound", begin.is_integer() ? end : begin);
  }
  const auto clamp = [&](Datum bound) {
    return std::min<size_t>(std::max<int64_t>(FromStart(bound.integer(), object.size()), 0),
                            object.size());
  };
  return object.Slice(clamp(begin), std::max(clamp(begin), clamp(end)));
}

}  // namespace seamline::rules
