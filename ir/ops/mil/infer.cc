// Elementwise ops, reductions, sources of values, and control flow.
#include "ir/ops/mil/infer.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>
#include <string>

namespace seamline::mil {
namespace {

const Type& FirstType(const OpView& op) { return op.InputType(op.info()->params[0].name.str()); }

Type As(DType dtype, Type type) {
  type.dtype = dtype;
  return type;
}

// The element type that a parameter names.
DType NamedDType(const OpView& op, std::string_view name, DType absent = DType::kUnknown) {
  const std::optional<std::string> text = op.String(name);
  if (!text) return op.Has(name) ? DType::kUnknown : absent;
  return ParseDType(*text).value_or(DType::kUnknown);
}

// The type of a parameter that sets the result's. An attribute has no width to go by.
DType ParamDType(const OpView& op, std::string_view name, DType absent) {
  return op.Has(name) ? op.InputType(name).dtype : absent;
}

Type AsKind(TypeKind kind, Type type) {
  type.kind = kind;
  return type;
}

Types ResultsOf(const OpView& op, BlockId block) {
  Types types;
  for (const ValueId value : op.module()[block].results) types.push_back(op.TypeOf(value));
  return types;
}

// A palette of vectors stretches one axis of its indices.
Result<Type> Stretched(const OpView& op, const Type& indices) {
  const int64_t length = DimAt(op.InputType("lut"), -1);
  if (length == 1) return indices;
  const std::optional<int64_t> axis = op.Int("vector_axis");
  if (!axis) return UnknownSizes(indices);
  return WithDim(indices, *axis, MultiplyDims(DimAt(indices, *axis), length));
}

}  // namespace

int64_t SizeParam(const OpView& op, std::string_view name) {
  return std::max(op.Int(name).value_or(kUnknownDim), kUnknownDim);
}

Result<Types> InferSame(const OpView& op) { return Types{FirstType(op)}; }

Result<Types> InferBinary(const OpView& op) {
  const Type& x = op.InputType("x");
  const Type& y = op.InputType("y");
  DType dtype = x.dtype == DType::kUnknown ? y.dtype : x.dtype;
  if (op.kind() == OpKind::kCompare) dtype = DType::kBool;
  return Single(BroadcastType(dtype, x, y));
}

Result<Types> InferSelect(const OpView& op) {
  const Type& a = op.InputType("a");
  SL_ASSIGN(const Type branches, BroadcastType(a.dtype, a, op.InputType("b")));
  return Single(BroadcastType(a.dtype, branches, op.InputType("cond")));
}

Result<Types> InferCast(const OpView& op) {
  return Types{As(NamedDType(op, "dtype"), op.InputType("x"))};
}

Result<Types> InferQuantize(const OpView& op) {
  const DType dtype =
      op.type() == "mil.quantize" ? NamedDType(op, "output_dtype") : op.InputType("scale").dtype;
  return Types{As(dtype, op.InputType("input"))};
}

Result<Types> InferReduce(const OpView& op) {
  const Type& x = op.InputType("x");
  const std::optional<bool> keep = op.Bool("keep_dims");
  if (keep == false && !op.Has("axes")) return Types{Type::Scalar(x.dtype)};
  const auto axes = op.Ints("axes");
  if (!axes || !keep) return Types{Type::Unranked(x.dtype)};
  return Single(ReduceType(x, *axes, *keep));
}

Result<Types> InferArgReduce(const OpView& op) {
  const Type x = As(NamedDType(op, "output_dtype", DType::kInt32), op.InputType("x"));
  const std::optional<int64_t> axis = op.Int("axis");
  const std::optional<bool> keep = op.Bool("keep_dims");
  if (!axis || !keep) return Types{Type::Unranked(x.dtype)};
  return Single(ReduceType(x, {*axis}, *keep));
}

Result<Types> InferArgsort(const OpView& op) { return Types{As(DType::kInt32, op.InputType("x"))}; }

Result<Types> InferTopk(const OpView& op) {
  Type values = UnknownSizes(op.InputType("x"));
  if (const std::optional<int64_t> axis = op.Int("axis")) {
    SL_ASSIGN(values, WithDim(op.InputType("x"), *axis, SizeParam(op, "k")));
  }
  if (op.Bool("return_indices") == false) return Types{values};
  return Types{values, As(NamedDType(op, "output_indices_dtype", DType::kInt32), values)};
}

// iOS 17 moved the boxes to the last axis, and dropped the score threshold and the count.
Result<Types> InferSuppression(const OpView& op) {
  const Type& scores = op.InputType("scores");
  const DType dtype = op.InputType("boxes").dtype;
  const int64_t batch = DimAt(scores, 0);
  const int64_t most = SizeParam(op, "max_boxes");
  const Type indices = Type::Tensor(DType::kInt32, {batch, most});
  if (!op.Has("score_threshold")) {
    return Types{Type::Tensor(dtype, {batch, 4, most}),
                 Type::Tensor(scores.dtype, {batch, DimAt(scores, 1), most}), indices};
  }
  return Types{Type::Tensor(dtype, {batch, most, 4}),
               Type::Tensor(scores.dtype, {batch, most, DimAt(scores, 2)}), indices,
               Type::Tensor(DType::kInt32, {batch})};
}

Result<Types> InferNonZero(const OpView& op) {
  int64_t count = kUnknownDim;
  if (const auto values = op.Doubles("x")) {
    count = llvm::count_if(*values, [](double value) { return value != 0; });
  }
  return Types{Type::Tensor(DType::kInt32, {count, op.InputType("x").rank()})};
}

Result<Types> InferClassify(const OpView& op) {
  return Types{Type::Scalar(op.InputType("classes").dtype), Type{TypeKind::kOpaque}};
}

Result<Types> InferShape(const OpView& op) {
  return Types{Type::Tensor(DType::kInt32, {op.InputType("x").rank()})};
}

Result<Types> InferFill(const OpView& op) {
  return Single(ShapedType(ParamDType(op, "value", DType::kFp32), op.Partial("shape")));
}

Result<Types> InferFillLike(const OpView& op) {
  return Types{As(ParamDType(op, "value", DType::kFp32), op.InputType("ref_tensor"))};
}

Result<Types> InferRange(const OpView& op) {
  SL_ASSIGN(const int64_t count,
            RangeCount(op.Double("start"), op.Double("end"), op.Double("step")));
  return Types{Type::Tensor(op.InputType("start").dtype, {count})};
}

Result<Types> InferOneHot(const OpView& op) {
  const Type indices = As(ParamDType(op, "on_value", DType::kInt32), op.InputType("indices"));
  const std::optional<int64_t> axis = op.Int("axis");
  if (!axis) return Types{Type::Unranked(indices.dtype)};
  SL_ASSIGN(const Type expanded, ExpandDimsType(indices, {*axis}));
  return Single(WithDim(expanded, *axis, SizeParam(op, "one_hot_vector_size")));
}

// The second parameter is the distribution's first.
Result<Types> InferRandom(const OpView& op) {
  const DType dtype = ParamDType(op, op.info()->params[1].name.str(), DType::kFp32);
  return Single(ShapedType(dtype, op.Partial("shape")));
}

Result<Types> InferCategorical(const OpView& op) {
  return Single(WithDim(op.InputType("x"), -1, SizeParam(op, "size")));
}

Result<Types> InferWeight(const OpView& op) {
  const std::string_view name = op.type().base();
  const Type& data = FirstType(op);
  const DType scaled = op.InputType("scale").dtype;
  const DType looked_up = op.InputType("lut").dtype;
  if (name == "constexpr_cast") return Types{As(NamedDType(op, "output_dtype"), data)};
  if (name == "constexpr_sparse_blockwise_shift_scale") {
    return Types{data, As(scaled, op.InputType("nonzero_data"))};
  }
  if (name == "constexpr_lut_to_sparse") {
    SL_ASSIGN(const Type mask, Stretched(op, data));
    const int64_t count = MultiplyDims(DimAt(op.InputType("indices_nonzero_data"), 0),
                                       DimAt(op.InputType("lut"), -1));
    return Types{mask, Type::Tensor(looked_up, {count})};
  }
  // Before iOS 18, the indices and the mask are packed into bytes and `shape` gives the result's.
  const bool has_lut = name == "constexpr_lut_to_dense";
  if (op.Has("shape")) {
    return Single(ShapedType(has_lut ? looked_up : data.dtype, op.Partial("shape")));
  }
  if (has_lut) return Single(Stretched(op, As(looked_up, data)));
  if (name == "constexpr_sparse_to_dense") return Types{As(data.dtype, op.InputType("mask"))};
  return Types{As(scaled, data)};
}

Result<Types> InferCond(const OpView& op) {
  const auto& blocks = op.op().blocks;
  if (blocks.size() != 2) return Fail("needs two blocks, not {}", blocks.size());
  Types types = ResultsOf(op, blocks[0]);
  const Types others = ResultsOf(op, blocks[1]);
  if (types.size() != others.size()) return Fail("its branches return different numbers of values");
  for (size_t i = 0; i < types.size(); ++i) types[i] = Common(types[i], others[i]);
  return types;
}

Result<Types> InferWhileLoop(const OpView& op) {
  const auto& blocks = op.op().blocks;
  if (blocks.size() != 2) return Fail("needs two blocks, not {}", blocks.size());
  const auto first = op.Inputs("loop_vars");
  Types types = ResultsOf(op, blocks[1]);
  if (types.size() != first.size()) return Fail("its body must return one value per variable");
  for (size_t i = 0; i < types.size(); ++i) types[i] = Common(types[i], op.TypeOf(first[i]));
  return types;
}

// A size of an element is a number, or the name of a symbol.
Result<Types> InferMakeList(const OpView& op) {
  Type list = {TypeKind::kList, NamedDType(op, "dtype"), op.Input("elem_shape").valid()};
  for (const ValueId size : op.Inputs("elem_shape")) {
    const std::optional<PartialInts> sizes = op.Partial(size);
    if (!sizes) return Types{Type{TypeKind::kList, list.dtype}};
    SL_ASSIGN(const Type part, ShapedType(list.dtype, sizes));
    llvm::append_range(list.dims, part.dims);
  }
  return Types{list};
}

Result<Types> InferListLength(const OpView& /*op*/) { return Types{Type::Scalar(DType::kInt32)}; }

Result<Types> InferListRead(const OpView& op) {
  Type element = AsKind(TypeKind::kTensor, op.InputType("ls"));
  if (op.Has("indices") && element.ranked) {
    element.dims.insert(element.dims.begin(), DimAt(op.InputType("indices"), 0));
  }
  return Types{element};
}

// All elements of a list have one shape, so the one written tells that of the rest.
Result<Types> InferListWrite(const OpView& op) {
  const Type list = AsKind(TypeKind::kList, op.InputType("ls"));
  Type written = AsKind(TypeKind::kList, op.InputType("value"));
  if (op.Has("indices") && !written.dims.empty()) written.dims.erase(written.dims.begin());
  return Types{Refine(list, written).value_or(list)};
}

Result<Types> InferReadState(const OpView& op) {
  return Types{AsKind(TypeKind::kTensor, op.InputType("input"))};
}

}  // namespace seamline::mil
