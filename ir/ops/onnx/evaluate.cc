#include "ir/ops/onnx/evaluate.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/ops/kernels.h"
#include "ir/ops/onnx/shapes.h"

namespace seamline::onnx {
namespace {

Result<const Tensor*> NeedAt(const OpView& op, size_t position) {
  return Need(op, op.info()->PositionalParam(position)->name.str());
}

template <Arithmetic kOperation>
Result<Tensors> Combine(const OpView& op) {
  if (op.Int("fmod") == 1 || op.Int("broadcast") == 1) return Fail("cannot be computed");
  SL_ASSIGN(const Tensor* first, NeedAt(op, 0));
  Tensor total = *first;
  bool skipped = false;
  for (const Operand& operand : op.op().operands) {
    if (operand.value == InputAt(op, 0) && !std::exchange(skipped, true)) continue;
    const Tensor* next = op.Contents(operand.value);
    if (next == nullptr) return Fail("an operand is not a constant");
    SL_ASSIGN(total, CombineTensors(kOperation, total, *next));
  }
  return Tensors{std::move(total)};
}

double Negate(double x) { return -x; }
double Invert(double x) { return x == 0 ? 1 : 0; }
double Reciprocal(double x) { return 1 / x; }
double Abs(double x) { return std::abs(x); }
double Ceil(double x) { return std::ceil(x); }
double Floor(double x) { return std::floor(x); }
double Sqrt(double x) { return std::sqrt(x); }

template <double (*kFunction)(double)>
Result<Tensors> Map(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  return Single(MapTensor(*x, kFunction));
}

Result<Tensors> Cast(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  return Single(CastTensor(*x, op.ResultType().dtype));
}

Result<Tensors> Where(const OpView& op) {
  SL_ASSIGN(const Tensor* condition, NeedAt(op, 0));
  SL_ASSIGN(const Tensor* a, NeedAt(op, 1));
  SL_ASSIGN(const Tensor* b, NeedAt(op, 2));
  return Single(SelectTensor(*condition, *a, *b));
}

Result<Tensors> Shape(const OpView& op) {
  if (!TypeAt(op, 0).ranked) return Fail("the rank is unknown");
  const DType dtype = op.ResultType().dtype;
  return Single(ShapeTensor(Type::Tensor(dtype, SelectedSizes(op)), dtype));
}

Result<Tensors> Size(const OpView& op) {
  const int64_t count = TypeAt(op, 0).elements().value_or(kUnknownDim);
  return Tensors{Tensor::FromInts(Type::Scalar(op.ResultType().dtype), {count})};
}

Result<Tensors> Transpose(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  std::vector<int64_t> reversed(x->type().dims.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return Single(TransposeTensor(*x, op.Ints("perm").value_or(reversed)));
}

Result<Tensors> Slice(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  SL_ASSIGN(const std::vector<SliceRange> ranges, SliceRanges(op));
  for (const SliceRange& range : ranges) {
    if (range.count < 0) return Fail("the bounds are not constants");
  }
  return Single(SliceTensor(*x, ranges));
}

Result<Tensors> SplitInParts(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  SL_ASSIGN(const size_t axis, NormalizeAxis(op.Int("axis").value_or(0), x->type().dims.size()));
  std::vector<SliceRange> ranges;
  for (const int64_t size : x->type().dims) ranges.push_back({.count = size});
  Tensors parts;
  for (const ValueId result : op.op().results) {
    ranges[axis].count = DimAt(op.TypeOf(result), static_cast<int64_t>(axis));
    SL_ASSIGN(Tensor part, SliceTensor(*x, ranges));
    parts.push_back(std::move(part));
    ranges[axis].start += ranges[axis].count;
  }
  return parts;
}

Result<Tensors> Concat(const OpView& op) {
  SL_ASSIGN(const std::vector<const Tensor*> parts, NeedAll(op, "inputs"));
  return Single(ConcatTensors(parts, op.Int("axis").value_or(1)));
}

Result<Tensors> Gather(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  SL_ASSIGN(const Tensor* indices, NeedAt(op, 1));
  return Single(GatherTensor(*x, *indices, op.Int("axis").value_or(0)));
}

Result<Tensors> Repeat(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  return Single(RepeatTensor(*x, op.ResultType().dims));
}

Result<Tensors> ConstantOfShape(const OpView& op) {
  const Tensor zero = Tensor::FromDoubles(Type::Scalar(op.ResultType().dtype), {0});
  const Tensor* value = op.Constant("value");
  SL_ASSIGN(const Tensor scalar, ReshapeTensor(value != nullptr ? *value : zero, {}));
  return Single(RepeatTensor(scalar, op.ResultType().dims));
}

Result<Tensors> Range(const OpView& op) {
  const std::optional<double> start = op.Double("start");
  const std::optional<double> delta = op.Double("delta");
  if (!start || !delta) return Fail("the bounds are not constants");
  return Single(RangeTensor(op.ResultType(), *start, *delta));
}

template <typename Step, int kInitial>
Result<Tensors> Reduce(const OpView& op) {
  SL_ASSIGN(const Tensor* x, NeedAt(op, 0));
  const std::optional<std::vector<int64_t>> axes = ReducedAxes(op);
  if (!axes) return Fail("the axes are not constants");
  SL_ASSIGN(const Tensor kept,
            ReduceTensor(*x, *axes, kInitial, Step(), [](double total, double) { return total; }));
  return Single(ReshapeTensor(kept, op.ResultType().dims));
}

}  // namespace

decltype(OpInfo::evaluate) FindEvaluator(std::string_view name) {
  using enum Arithmetic;
  // clang-format off
  static constexpr std::pair<std::string_view, decltype(OpInfo::evaluate)> kEvaluators[] = {
    {"Add", Combine<kAdd>}, {"Sum", Combine<kAdd>}, {"Sub", Combine<kSub>}, {"Mul", Combine<kMul>},
    {"Div", Combine<kDiv>}, {"Mod", Combine<kMod>}, {"Pow", Combine<kPow>}, {"Min", Combine<kMin>},
    {"Max", Combine<kMax>}, {"And", Combine<kAnd>}, {"Or", Combine<kOr>}, {"Xor", Combine<kXor>},
    {"Equal", Combine<kEqual>}, {"Less", Combine<kLess>}, {"LessOrEqual", Combine<kLessEqual>},
    {"Greater", Combine<kGreater>}, {"GreaterOrEqual", Combine<kGreaterEqual>},
    {"Neg", Map<Negate>}, {"Not", Map<Invert>}, {"Reciprocal", Map<Reciprocal>}, {"Abs", Map<Abs>},
    {"Ceil", Map<Ceil>}, {"Floor", Map<Floor>}, {"Sqrt", Map<Sqrt>},
    {"Cast", Cast}, {"CastLike", Cast}, {"Where", Where}, {"Shape", Shape}, {"Size", Size},
    {"Identity", EvaluateRetype}, {"Reshape", EvaluateRetype}, {"Flatten", EvaluateRetype},
    {"Squeeze", EvaluateRetype}, {"Unsqueeze", EvaluateRetype},
    {"Transpose", Transpose}, {"Slice", Slice}, {"Split", SplitInParts}, {"Concat", Concat},
    {"Gather", Gather}, {"Expand", Repeat}, {"Tile", Repeat},
    {"ConstantOfShape", ConstantOfShape}, {"Range", Range},
    {"ReduceSum", Reduce<std::plus<double>, 0>}, {"ReduceProd", Reduce<std::multiplies<double>, 1>},
  };
  // clang-format on
  for (const auto& [known, evaluate] : kEvaluators) {
    if (known == name) return evaluate;
  }
  return nullptr;
}

}  // namespace seamline::onnx
