#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/mil/evaluate.h"
#include "ir/ops/mil/infer.h"

namespace seamline::mil {
namespace {

Result<std::vector<int64_t>> NeedInts(const OpView& op, std::string_view name) {
  if (auto ints = op.Ints(name)) return *std::move(ints);
  return Fail("'{}' is not a list of integers", name);
}

Result<size_t> NeedAxis(const OpView& op, size_t rank) {
  if (const std::optional<int64_t> axis = op.Int("axis")) return NormalizeAxis(*axis, rank);
  return Fail("'axis' is not an integer");
}

Result<Tensor> NeedScalar(const OpView& op, std::string_view name) {
  const std::optional<double> value = op.Double(name);
  if (!value) return Fail("'{}' is not a number", name);
  return Tensor::FromDoubles(Type::Scalar(op.ResultType().dtype), {*value});
}

std::vector<SliceRange> Whole(const Type& type) {
  std::vector<SliceRange> ranges;
  for (const int64_t dim : type.dims) ranges.push_back({0, 1, dim});
  return ranges;
}

// Where a coordinate outside an axis reads from; -1 for the constant.
int64_t Padded(std::string_view mode, int64_t at, int64_t size) {
  if (at >= 0 && at < size) return at;
  if (mode == "replicate") return at < 0 ? 0 : size - 1;
  if (mode == "reflect") return at < 0 ? -at : std::abs(2 * (size - 1) - at);
  return -1;
}

}  // namespace

Result<Tensors> EvaluateTranspose(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const std::vector<int64_t> perm, NeedInts(op, "perm"));
  return Single(TransposeTensor(*x, perm));
}

Result<Tensors> EvaluateReverse(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const std::vector<int64_t> axes, NeedInts(op, "axes"));
  std::vector<SliceRange> ranges = Whole(x->type());
  SL_ASSIGN(const auto reversed, AxisMask(axes, ranges.size()));
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (reversed[i]) ranges[i] = {ranges[i].count - 1, -1, ranges[i].count};
  }
  return Single(SliceTensor(*x, ranges));
}

Result<Tensors> EvaluateSlice(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_TRY(NeedInts(op, "begin"));
  SL_ASSIGN(const std::vector<SliceRange> ranges, SliceRanges(op));
  SL_ASSIGN(const Tensor slice, SliceTensor(*x, ranges));
  return Single(ReshapeTensor(slice, op.ResultType().dims));
}

Result<Tensors> EvaluateSplit(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  std::vector<SliceRange> ranges = Whole(x->type());
  SL_ASSIGN(const size_t axis, NeedAxis(op, ranges.size()));
  Tensors parts;
  for (size_t i = 0; i < op.op().results.size(); ++i) {
    ranges[axis].count = DimAt(op.ResultType(i), static_cast<int64_t>(axis));
    SL_ASSIGN(Tensor part, SliceTensor(*x, ranges));
    parts.push_back(std::move(part));
    ranges[axis].start += ranges[axis].count;
  }
  return parts;
}

// Stacking and interleaving both join along a new axis: before `axis`, or after it.
Result<Tensors> EvaluateConcat(const OpView& op) {
  SL_ASSIGN(std::vector<const Tensor*> parts, NeedAll(op, "values"));
  SL_ASSIGN(const size_t position, NeedAxis(op, op.ResultType().dims.size()));
  const bool has_scalars = parts[0]->type().rank() == 0;
  const bool interleave = op.Bool("interleave") == true && !has_scalars;
  const int64_t axis = static_cast<int64_t>(position) + (interleave ? 1 : 0);
  Tensors expanded;
  expanded.reserve(parts.size());
  for (const Tensor*& part : parts) {
    if (op.type() != "mil.stack" && !interleave && part->type().rank() != 0) continue;
    SL_ASSIGN(const Type type, ExpandDimsType(part->type(), {axis}));
    part = &expanded.emplace_back(part->Retyped(type));
  }
  SL_ASSIGN(const Tensor joined, ConcatTensors(parts, axis));
  return Single(ReshapeTensor(joined, op.ResultType().dims));
}

Result<Tensors> EvaluatePad(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(std::vector<int64_t> pad, NeedInts(op, "pad"));
  SL_ASSIGN(const Tensor constant, NeedScalar(op, "constant_val"));
  const std::string mode = op.String("mode").value_or("");
  const Dims& dims = x->type().dims;
  const bool has_mode = mode == "constant" || mode == "replicate" || mode == "reflect";
  if (!has_mode || pad.size() > 2 * dims.size() || op.ResultType().elements() == 0 ||
      llvm::any_of(pad, [](int64_t amount) { return amount < 0; })) {
    return Fail("cannot compute this padding");
  }
  pad.insert(pad.begin(), 2 * dims.size() - pad.size(), 0);
  std::vector<std::vector<int64_t>> coordinates(dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    for (int64_t at = 0; at < DimAt(op.ResultType(), static_cast<int64_t>(axis)); ++at) {
      coordinates[axis].push_back(Padded(mode, at - pad[2 * axis], dims[axis]));
    }
  }
  return Single(TakeGrid(*x, coordinates, &constant));
}

Result<Tensors> EvaluateTile(const OpView& op) {
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  return Single(RepeatTensor(*x, op.ResultType().dims));
}

Result<Tensors> EvaluateGather(const OpView& op) {
  if (op.Int("batch_dims").value_or(0) != 0) return Fail("cannot compute a gather with batch axes");
  SL_ASSIGN(const Tensor* x, Need(op, "x"));
  SL_ASSIGN(const Tensor* indices, Need(op, "indices"));
  SL_ASSIGN(const size_t axis, NeedAxis(op, x->type().dims.size()));
  return Single(GatherTensor(*x, *indices, static_cast<int64_t>(axis)));
}

Result<Tensors> EvaluateShape(const OpView& op) {
  return Single(ShapeTensor(op.InputType("x"), DType::kInt32));
}

Result<Tensors> EvaluateFill(const OpView& op) {
  SL_ASSIGN(const Tensor value, NeedScalar(op, "value"));
  return Single(RepeatTensor(value, op.ResultType().dims));
}

Result<Tensors> EvaluateRange(const OpView& op) {
  const std::optional<double> start = op.Double("start");
  const std::optional<double> step = op.Double("step");
  if (!start || !step) return Fail("'start' and 'step' must be numbers");
  return Single(RangeTensor(op.ResultType(), *start, *step));
}

}  // namespace seamline::mil
