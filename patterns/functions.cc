// The built-in functions of the rule language.
#include <algorithm>
#include <cmath>

#include "ir/ops/work.h"
#include "patterns/drafts.h"
#include "patterns/evaluator.h"

namespace seamline::rules {
namespace {

using Arguments = llvm::ArrayRef<Datum>;
using Native = decltype(Callable::native);

constexpr size_t kMany = 64;

// A function whose first argument is a list, which `body` gets as its own copy.
template <typename Body>
Native OnList(Body body) {
  return [body](Evaluator& evaluator, Arguments arguments) -> Datum {
    const Datum list = evaluator.Sequence(arguments[0]);
    if (!list.is_list()) return evaluator.Mismatch("a list", list);
    if (!evaluator.Spend(list.size())) return Datum::Unknown();
    Data items;
    for (size_t i = 0; i < list.size(); ++i) items.push_back(list[i]);
    return body(evaluator, items, arguments.drop_front());
  };
}

template <typename Body>
Native OnNumber(Body body) {
  return [body](Evaluator& evaluator, Arguments arguments) -> Datum {
    const Datum number = evaluator.Scalar(arguments[0]);
    return number.is_number() ? body(number) : evaluator.Mismatch("a number", number);
  };
}

Native Real(double (*function)(double)) {
  return OnNumber([function](Datum x) { return Datum::Float(function(x.real())); });
}

Native Rounding(double (*round)(double)) {
  return OnNumber([round](Datum x) {
    if (x.is_integer()) return Datum::Int(x.integer());
    const double whole = round(x.real());
    return std::abs(whole) < 0x1p63 ? Datum::Int(static_cast<int64_t>(whole)) : Datum::Unknown();
  });
}

Native Total(Operator sign, int64_t start) {
  return OnList([=](Evaluator& evaluator, const Data& items, Arguments /*rest*/) {
    Datum total = Datum::Int(start);
    for (const Datum item : items) total = evaluator.Arithmetic(sign, total, item);
    return total;
  });
}

Native Extreme(Operator better) {
  const Native of_list = OnList([=](Evaluator& evaluator, const Data& items, Arguments /*rest*/) {
    Datum best = items.empty() ? Datum::None() : evaluator.Scalar(items[0]);
    for (const Datum item : items) {
      const Truth truth = evaluator.Compare(better, item, best);
      if (truth == Truth::kUnknown) return Datum::Unknown();
      if (truth == Truth::kTrue) best = evaluator.Scalar(item);
    }
    return best;
  });
  return [of_list](Evaluator& evaluator, Arguments arguments) {
    return of_list(evaluator, arguments.size() == 1 ? arguments[0] : Datum::List(arguments));
  };
}

Datum Length(Evaluator& evaluator, Arguments arguments) {
  const Datum list = evaluator.Sequence(arguments[0]);
  if (list.is_none()) return Datum::Int(0);
  if (list.is_string()) return Datum::Int(static_cast<int64_t>(list.string().size()));
  if (!list.is_list()) return evaluator.Mismatch("a list", list);
  return Datum::Int(static_cast<int64_t>(list.size()));
}

Datum Count(Evaluator& evaluator, const Data& items, Arguments /*rest*/) {
  int64_t count = 0;
  for (const Datum item : items) {
    const Truth truth = evaluator.TruthOf(item);
    if (truth == Truth::kUnknown) return Datum::Unknown();
    if (truth == Truth::kTrue) ++count;
  }
  return Datum::Int(count);
}

Datum Range(Evaluator& evaluator, Arguments arguments) {
  llvm::SmallVector<int64_t, 3> bounds;
  for (const Datum argument : arguments) {
    const Datum bound = evaluator.Scalar(argument);
    if (!bound.is_integer()) return evaluator.Mismatch("an integer", bound);
    bounds.push_back(bound.integer());
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
  const int64_t step = bounds.size() == 3 ? bounds[2] : 1;
  if (step == 0) return evaluator.Fault("the step is 0");
  llvm::SmallVector<int64_t, 8> items;
  for (int64_t i = bounds[0]; step > 0 ? i < bounds[1] : i > bounds[1];) {
    if (!evaluator.Spend(4)) return Datum::Unknown();
    items.push_back(i);
    if (llvm::AddOverflow(i, step, i) != 0) break;
  }
  return Datum::Ints(evaluator.arena().Copy<int64_t>(items));
}

Datum Zip(Evaluator& evaluator, Arguments arguments) {
  Data lists;
  size_t length = SIZE_MAX;
  for (const Datum argument : arguments) {
    lists.push_back(evaluator.Sequence(argument));
    if (!lists.back().is_list()) return evaluator.Mismatch("a list", lists.back());
    length = std::min(length, lists.back().size());
  }
  Data rows;
  for (size_t i = 0; i < length && evaluator.Spend(1); ++i) {
    Data row;
    for (const Datum list : lists) row.push_back(list[i]);
    rows.push_back(evaluator.List(row));
  }
  return evaluator.List(rows);
}

Datum Enumerate(Evaluator& evaluator, Data& items, Arguments /*rest*/) {
  int64_t index = 0;
  for (Datum& item : items) item = evaluator.List({Datum::Int(index++), item});
  return evaluator.List(items);
}

Datum Reversed(Evaluator& evaluator, Data& items, Arguments /*rest*/) {
  std::reverse(items.begin(), items.end());
  return evaluator.List(items);
}

Datum Sorted(Evaluator& evaluator, Data& items, Arguments /*rest*/) {
  for (Datum& item : items) {
    item = evaluator.Scalar(item);
    if (!item.is_number()) return evaluator.Mismatch("numbers", item);
    if (std::isnan(item.real())) return Datum::Unknown();
  }
  std::stable_sort(items.begin(), items.end(),
                   [](Datum a, Datum b) { return a.real() < b.real(); });
  return evaluator.List(items);
}

Datum IndexOf(Evaluator& evaluator, const Data& items, Arguments rest) {
  if (!evaluator.Spend(items.size())) return Datum::Unknown();
  for (size_t i = 0; i < items.size(); ++i) {
    const Truth truth = evaluator.Equal(items[i], rest[0]);
    if (truth == Truth::kUnknown) return Datum::Unknown();
    if (truth == Truth::kTrue) return Datum::Int(static_cast<int64_t>(i));
  }
  return Datum::None();
}

Datum Unique(Evaluator& evaluator, const Data& items, Arguments /*rest*/) {
  Data kept;
  for (const Datum item : items) {
    const Datum index = IndexOf(evaluator, kept, item);
    if (index.is_unknown()) return index;
    if (index.is_none()) kept.push_back(item);
  }
  return evaluator.List(kept);
}

Datum Flatten(Evaluator& evaluator, Arguments arguments) {
  const Datum list = evaluator.Sequence(arguments[0]);
  Data leaves;
  return !list.is_missing() && evaluator.Flatten(list, leaves) ? evaluator.List(leaves)
                                                               : Datum::Unknown();
}

Datum Replace(Evaluator& evaluator, Data& items, Arguments rest) {
  const Datum index = evaluator.Scalar(rest[0]);
  if (!index.is_integer()) return evaluator.Mismatch("an integer index", index);
  const auto size = static_cast<int64_t>(items.size());
  if (index.integer() < -size || index.integer() >= size) return Datum::Unknown();
  items[(index.integer() + size) % size] = rest[1];
  return evaluator.List(items);
}

Datum Absolute(Evaluator& evaluator, Arguments arguments) {
  const bool negative =
      evaluator.Compare(Operator::kLess, arguments[0], Datum::Int(0)) == Truth::kTrue;
  return evaluator.Arithmetic(Operator::kMultiply, evaluator.Scalar(arguments[0]),
                              Datum::Int(negative ? -1 : 1));
}

Datum DivideUp(Evaluator& evaluator, Arguments arguments) {
  const auto minus = [&](Datum x) {
    return evaluator.Arithmetic(Operator::kSubtract, Datum::Int(0), x);
  };
  return minus(evaluator.Arithmetic(Operator::kFloorDivide, minus(arguments[0]), arguments[1]));
}

Datum Known(Evaluator& evaluator, Arguments arguments) {
  Data leaves;
  return Datum::Bool(evaluator.Flatten(evaluator.Content(arguments[0]), leaves) &&
                     llvm::none_of(leaves, [](Datum leaf) { return leaf.is_unknown(); }));
}

Datum ToString(Evaluator& evaluator, Arguments arguments) {
  const Datum value = evaluator.Content(arguments[0]);
  return value.is_unknown() ? value : evaluator.arena().String(evaluator.Format(value));
}

Datum StartsWith(Evaluator& evaluator, Arguments arguments) {
  const Datum text = evaluator.Scalar(arguments[0]);
  const Datum prefix = evaluator.Scalar(arguments[1]);
  if (!text.is_string() || !prefix.is_string()) {
    return evaluator.Mismatch("a string", text.is_string() ? prefix : text);
  }
  return Datum::Bool(text.string().starts_with(prefix.string()));
}

// A figure of the work that an op does; of an absent op, 0.
template <typename Figure>
Native OnWork(Figure figure) {
  return [figure](Evaluator& evaluator, llvm::ArrayRef<Datum> arguments) {
    if (arguments[0].is_none()) return Datum::Float(0);
    if (!arguments[0].is_op()) return evaluator.Mismatch("an op", arguments[0]);
    evaluator.LookAround();
    const std::optional<double> amount = figure(CountWork({evaluator.module(), arguments[0].op()}));
    return amount ? Datum::Float(*amount) : Datum::Unknown();
  };
}

std::optional<double> Traffic(const Work& work) {
  if (!work.input_bytes || !work.weight_bytes || !work.output_bytes) return std::nullopt;
  return static_cast<double>(*work.input_bytes) + static_cast<double>(*work.weight_bytes) +
         static_cast<double>(*work.output_bytes);
}

// How the function that an op is in declares its inputs, whatever shapes they are now bound to.
Datum Flexibility(Evaluator& evaluator, Arguments arguments) {
  if (!arguments[0].is_op()) return evaluator.Mismatch("an op", arguments[0]);
  evaluator.LookAround();
  const Module& module = evaluator.module();
  BlockId body = module[arguments[0].op()].block;
  while (body.valid() && module[body].parent.valid()) body = module[module[body].parent].block;
  for (uint32_t i = 0; i < module.num_functions(); ++i) {
    const Function& function = module[FunctionId(i)];
    if (function.body != body) continue;
    std::string_view kind = "fixed";
    for (const FlexibleInput& input : function.flexible_inputs) {
      if (input.enumerated.empty()) return Datum::String("range");
      kind = "enumerated";
    }
    return Datum::String(kind);
  }
  return Datum::Unknown();
}

}  // namespace

const std::vector<Callable>& BuiltinFunctions() {
  static const std::vector<Callable> functions = {
      {"len", 1, 1, Length},
      {"count", 1, 1, OnList(Count)},
      {"sum", 1, 1, Total(Operator::kAdd, 0)},
      {"product", 1, 1, Total(Operator::kMultiply, 1)},
      {"min", 1, kMany, Extreme(Operator::kLess)},
      {"max", 1, kMany, Extreme(Operator::kGreater)},
      {"range", 1, 3, Range},
      {"zip", 2, kMany, Zip},
      {"enumerate", 1, 1, OnList(Enumerate)},
      {"reversed", 1, 1, OnList(Reversed)},
      {"sorted", 1, 1, OnList(Sorted)},
      {"unique", 1, 1, OnList(Unique)},
      {"flatten", 1, 1, Flatten},
      {"index_of", 2, 2, OnList(IndexOf)},
      {"replace", 3, 3, OnList(Replace)},
      {"abs", 1, 1, Absolute},
      {"floor", 1, 1, Rounding([](double x) { return std::floor(x); })},
      {"ceil", 1, 1, Rounding([](double x) { return std::ceil(x); })},
      {"round", 1, 1, Rounding([](double x) { return std::round(x); })},
      {"int", 1, 1, Rounding([](double x) { return std::trunc(x); })},
      {"float", 1, 1, Real([](double x) { return x; })},
      {"sqrt", 1, 1, Real([](double x) { return std::sqrt(x); })},
      {"exp", 1, 1, Real([](double x) { return std::exp(x); })},
      {"log", 1, 1, Real([](double x) { return std::log(x); })},
      {"log2", 1, 1, Real([](double x) { return std::log2(x); })},
      {"ceil_div", 2, 2, DivideUp},
      {"is_finite", 1, 1, OnNumber([](Datum x) { return Datum::Bool(std::isfinite(x.real())); })},
      {"known", 1, 1, Known},
      {"str", 1, 1, ToString},
      {"starts_with", 2, 2, StartsWith},
      {"flexibility", 1, 1, Flexibility},
      {"flops", 1, 1, OnWork([](const Work& work) { return work.flops.optional(); })},
      {"traffic", 1, 1, OnWork(Traffic)},
      {"tensor", 2, 3, DraftConstant, true},
      {"folded", 1, 1, FoldDraft, true},
      {"with_inputs", 2, 2, DraftWithInputs, true},
      {"typed", 2, 3, RetypeDraft, true},
  };
  return functions;
}

}  // namespace seamline::rules
