// Ops that make tensors, and those on lists, states and class labels.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/kernels/random.h"
#include "ir/eval/mil/evaluators.h"

namespace seamline::eval {
namespace {

constexpr int64_t kLongestList = int64_t{1} << 20;

// It needs only its operand's type, and an unknown size stays unknown.
Array MilShape(const Call& c) {
  const Type& type = c.op().InputType("x");
  Require(type.ranked, "the rank is unknown");
  Dims dims = type.dims;
  for (int64_t& dim : dims) dim = dim > INT32_MAX ? kUnknownDim : dim;
  return Array::OfInts({type.rank()}, dims);
}

// The largest of the logits plus Gumbel noise is a draw from their softmax.
Array MilCategorical(const Call& c) {
  constexpr DType kFloat = DType::kFp32;
  const bool is_logits = c.Choice("mode", {"logits", "probs"}) == 0;
  const Array logits = AddAxis(is_logits ? c["x"] : Map({"log"}, c["x"], kFloat), -2);
  const Array uniform = Uniform(c.seed(), Joined({c.dims(), {logits.dim(-1)}}));
  const Array noise = Map({"log"}, Map({"negate"}, Map({"log"}, uniform, kFloat), kFloat), kFloat);
  const Array scores = Combine(Arithmetic::kSub, logits, noise, kFloat);
  return Pick(Reduce(Reduction::kArgMax, scores, {-1}, DType::kInt64), -1, 0);
}

// The label, and in place of a dictionary the probabilities in the order of the classes.
Data MilClassify(const Call& c) {
  const Array probabilities = Reshape(c["probabilities"], {-1});
  const Array best = Pick(Reduce(Reduction::kArgMax, probabilities, {0}, DType::kInt64), 0, 0);
  const Tensor* classes = c.op().Constant("classes");
  Require(classes != nullptr, "its classes are not a constant");
  const auto index = static_cast<size_t>(best.Number());
  if (const Result<std::vector<std::string>> labels = classes->Strings(); labels.ok()) {
    Require(index < labels->size(), "has more probabilities than classes");
    Datum label;
    label.text = std::make_shared<const std::string>((*labels)[index]);
    return {label, probabilities};
  }
  const Tensor numbers =
      classes->Retyped(Type::Tensor(classes->type().dtype, classes->type().dims));
  return {Gather(Array::Of(std::make_shared<const Tensor>(numbers)), best, 0), probabilities};
}

// An element that was never written reads as zeros, of the shape of the others.
Array ListElement(const Call& c, int64_t index) {
  const std::vector<Array>& list = c.List("ls");
  if (index < 0 || index >= std::ssize(list)) {
    Throw("the index {} is outside a list of {}", index, list.size());
  }
  if (list[index]) return list[index];
  const auto written = llvm::find_if(list, [](const Array& item) { return bool(item); });
  const Type type = written != list.end() ? written->type() : c.op().InputType("ls");
  Require(type.is_static(), "reads from a list that has no elements yet");
  return Array::Full(type.dtype, type.dims, 0);
}

Data ListWritten(const Call& c, llvm::ArrayRef<int64_t> indices, const Array& values) {
  std::vector<Array> list = c.List("ls");
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] < 0 || indices[i] >= kLongestList) Throw("cannot write at {}", indices[i]);
    list.resize(std::max(list.size(), static_cast<size_t>(indices[i]) + 1));
    list[indices[i]] = Pick(values, 0, i);
  }
  return {Datum::List(std::move(list))};
}

Array& StateOf(const Call& c) {
  Require(c.Operand("input").state != nullptr, "'input' is not a state");
  return *c.Operand("input").state;
}

void AddMilLists(Evaluators& t) {
  t.Add("make_list", [](const Call& c) {
    const int64_t length = c.Int("init_length");
    if (length < 0 || length > kLongestList) Throw("cannot make a list of {}", length);
    return Data{Datum::List(std::vector<Array>(static_cast<size_t>(length)))};
  });
  t.Add("list_length", [](const Call& c) { return Array::OfInts({}, {std::ssize(c.List("ls"))}); });
  t.Add("list_read", [](const Call& c) { return ListElement(c, c.Int("index")); });
  t.Add("list_gather", [](const Call& c) {
    std::vector<Array> items;
    for (const int64_t index : c.Ints("indices")) items.push_back(ListElement(c, index));
    return Stack(items, 0);
  });
  t.Add("list_write",
        [](const Call& c) { return ListWritten(c, {c.Int("index")}, AddAxis(c["value"], 0)); });
  t.Add("list_scatter",
        [](const Call& c) { return ListWritten(c, c.Ints("indices"), c["value"]); });
}

}  // namespace

void AddMilSources(Evaluators& t) {
  t.Add("shape", MilShape);
  t.Add("fill fill_like",
        [](const Call& c) { return Array::Full(c.dtype(), c.dims(), c.Number("value")); });
  t.Add("range_1d", [](const Call& c) {
    return Range(Product(c.dims()), c.Number("start"), c.Number("step"));
  });
  t.Add("one_hot", [](const Call& c) {
    return OneHot(c["indices"], c.Int("one_hot_vector_size"), c.Int("axis"), c["on_value"],
                  c["off_value"], c.dtype());
  });
  t.Add("random_uniform", [](const Call& c) {
    return Uniform(c.seed(), c.dims(), c.Number("low"), c.Number("high"));
  });
  t.Add("random_normal", [](const Call& c) {
    return Normal(c.seed(), c.dims(), c.Number("mean"), c.Number("stddev"));
  });
  t.Add("random_bernoulli", [](const Call& c) {
    return Combine(Arithmetic::kLess, Uniform(c.seed(), c.dims()), c["prob"], DType::kBool);
  });
  t.Add("random_categorical", MilCategorical);
  t.Add("classify", MilClassify);
  t.Add("read_state", [](const Call& c) { return StateOf(c); });
  t.Add("write_state", [](const Call& c) {
    Array& state = StateOf(c);
    state = Convert(Expand(c["data"], state.dims), state.dtype);
    return Data();
  });
  AddMilLists(t);
}

}  // namespace seamline::eval
