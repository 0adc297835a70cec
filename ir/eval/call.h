// What an evaluator is: a function from one op and its operands to its results. There is one for
// each op type, and constant folding, `run` and `verify` all use it.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/eval/array.h"
#include "ir/ops/op_view.h"

namespace seamline::eval {

// What a value holds while a model runs. One member is set.
struct Datum {
  Datum() = default;
  Datum(Array array) : array(std::move(array)) {}
  static Datum List(std::vector<Array> items);

  Array array;
  std::shared_ptr<Array> state;
  std::shared_ptr<const std::vector<Array>> list;
  std::shared_ptr<const std::string> text;  // a classifier's label
};
using Data = llvm::SmallVector<Datum, 2>;

// An op whose result types are static, unless they depend on its operands' values.
class Call {
 public:
  // `operands` has one entry for each of the op's. With `exact`, floats are computed as doubles.
  Call(const OpView& op, llvm::ArrayRef<Datum> operands, bool exact = false, uint64_t seed = 0)
      : op_(op), operands_(operands), exact_(exact), seed_(seed) {}

  const OpView& op() const { return op_; }
  std::string_view name() const { return op_.type().base(); }
  bool Has(std::string_view name) const { return op_.Has(name); }
  // For random ops.
  uint64_t seed() const { return seed_; }

  // A parameter: the operand, else the attribute, else the default.
  Array operator[](std::string_view name) const;
  // The same, or nothing.
  Array Maybe(std::string_view name) const;
  // The parameter at this position of the op's signature.
  Array operator[](size_t position) const { return (*this)[NameAt(position)]; }
  Array MaybeAt(size_t position) const { return Maybe(NameAt(position)); }
  std::vector<Array> All(std::string_view name) const;
  const Datum& Operand(std::string_view name) const;
  const std::vector<Array>& List(std::string_view name) const;

  int64_t Int(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t absent) const;
  bool Flag(std::string_view name) const { return Int(name, 0) != 0; }
  double Number(std::string_view name) const { return (*this)[name].Number(); }
  double Number(std::string_view name, double absent) const;
  std::vector<int64_t> Ints(std::string_view name) const { return (*this)[name].Ints(); }
  // One for each of `count` axes.
  std::vector<int64_t> Ints(std::string_view name, int64_t count, int64_t absent) const;
  std::string Text(std::string_view name, std::string_view absent = {}) const;
  // The position in `choices` of a text parameter's value; 0 if there is no such parameter.
  size_t Choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

  size_t results() const { return op_.op().results.size(); }
  const Dims& dims(size_t result = 0) const;
  // The type to compute the first result in. Whatever type an evaluator gives, the caller converts
  // it to the declared one.
  DType dtype() const;

 private:
  std::string_view NameAt(size_t position) const;
  const Datum* Find(std::string_view name) const;

  const OpView& op_;
  llvm::ArrayRef<Datum> operands_;
  bool exact_;
  uint64_t seed_;
};

struct Evaluator {
  Data operator()(const Call& call) const { return one != nullptr ? Data{one(call)} : many(call); }

  Array (*one)(const Call&) = nullptr;
  Data (*many)(const Call&) = nullptr;  // may give more results than the op has
};

// One dialect's evaluators. `names` are separated by spaces.
class Evaluators {
 public:
  void Add(std::string_view names, Array (*one)(const Call&)) { Add(names, {.one = one}); }
  void Add(std::string_view names, Data (*many)(const Call&)) { Add(names, {.many = many}); }
  const Evaluator* Find(std::string_view name) const;

 private:
  void Add(std::string_view names, Evaluator evaluator);

  llvm::StringMap<Evaluator> by_name_;
};

// Null if there is none. Ops with blocks are in control.h.
const Evaluator* FindEvaluator(Symbol type);

}  // namespace seamline::eval
