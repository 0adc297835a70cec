#include "ir/ops/onnx/onnx_ops.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ir/eval/fold.h"
#include "ir/ops/onnx/shapes.h"
#include "ir/ops/onnx/work.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline::onnx {
namespace {

using InferFunction = decltype(OpInfo::infer);

// Ops that share all but their names. "@opset" marks those whose meaning changed between opsets:
// the importer gives each of them the model's.
struct Family {
  std::string_view names;
  OpKind kind;
  std::string signature;
  InferFunction infer = nullptr;
  decltype(OpInfo::work) work = nullptr;
};

using enum OpKind;
using Families = std::vector<Family>;

// clang-format off
Families Elementwise() {
  const std::string legacy = ", @broadcast=0, @axis";
  const std::string quantize = ", @axis=1, @block_size=0, @output_dtype=0";
  return {
    {"Abs Ceil Floor Neg Reciprocal Round Sqrt Not BitwiseNot", kUnary, "X", SameAsInput},
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Expm1 Log Log1p Sign Sin Sinh Tan", kUnary,
     "input", SameAsInput},
    {"Relu Sigmoid Softplus HardSwish Mish com.microsoft.Gelu", kActivation, "X", SameAsInput},
    {"Tanh Softsign", kActivation, "input", SameAsInput},
    {"Celu Elu Swish ThresholdedRelu", kActivation, "X, @alpha=1.0", SameAsInput},
    {"LeakyRelu", kActivation, "X, @alpha=0.01", SameAsInput},
    {"HardSigmoid", kActivation, "X, @alpha=0.2, @beta=0.5", SameAsInput},
    {"Selu", kActivation, "X, @alpha=1.67326319, @gamma=1.05070102", SameAsInput},
    {"Gelu", kActivation, "X, @approximate='none'", SameAsInput},
    {"Shrink", kActivation, "input, @bias=0.0, @lambd=0.5", SameAsInput},
    {"PRelu", kActivation, "X, slope", SameAsInput},
    {"Clip", kActivation, "input, min, max", SameAsInput},
    {"SwiGLU GeGLU", kActivation, "A, B", SameAsInput},
    {"com.microsoft.QuickGelu", kActivation, "X, @alpha=1.702", SameAsInput},
    {"com.microsoft.FastGelu com.microsoft.BiasGelu", kActivation, "X, bias", SameAsInput},
    {"Add Sub Mul Div", kBinary, "A, B" + legacy, Broadcasting},
    {"And Or Xor BitwiseAnd BitwiseOr BitwiseXor", kBinary, "A, B", Broadcasting},
    {"Mod", kBinary, "A, B, @fmod=0", Broadcasting},
    {"Pow StringConcat", kBinary, "X, Y", Broadcasting},
    {"BitShift", kBinary, "X, Y, @direction", Broadcasting},
    {"Max Min Mean Sum", kBinary, "data_0...", Broadcasting},
    {"Equal Greater GreaterOrEqual Less LessOrEqual", kCompare, "A, B", Comparing},
    {"IsNaN IsInf RegexFullMatch", kCompare, "X", Comparing},
    {"Where", kSelect, "condition, X, Y", InferWhere},
    {"Trilu", kSelect, "input, k, @upper=1", SameAsInput},
    {"Cast BitCast", kCast, "input, @to", InferCast},
    {"CastLike", kCast, "input, target_type", InferCastLike},
    {"QuantizeLinear com.microsoft.QuantizeLinear", kQuantize,
     "x, y_scale, y_zero_point" + quantize, InferQuantize},
    {"DequantizeLinear com.microsoft.DequantizeLinear", kQuantize,
     "x, x_scale, x_zero_point" + quantize, InferDequantize},
    {"DynamicQuantizeLinear", kQuantize, "x", InferDynamicQuantize},
    {"com.microsoft.QLinearAdd com.microsoft.QLinearMul", kBinary,
     "A, A_scale, A_zero_point, B, B_scale, B_zero_point, C_scale, C_zero_point", Broadcasting},
    {"com.microsoft.QLinearSigmoid com.microsoft.QLinearLeakyRelu", kActivation, "X", SameAsInput},
  };
}

Families Layers() {
  const std::string window = ", @auto_pad='NOTSET', @kernel_shape, @pads, @strides, @dilations";
  const std::string conv = window + ", @group=1";
  const std::string pool = window + ", @ceil_mode=0";
  const std::string gemm = "A, B, C, @alpha=1.0, @beta=1.0, @transA=0, @transB=0, @opset=13";
  const std::string rnn = "X, W, R, B, sequence_lens, initial_h, @hidden_size, @layout=0, "
                          "@direction='forward', @activations, @clip";
  return {
    {"Conv", kConv, "X, W, B" + conv, InferConv, ConvWork},
    {"com.microsoft.FusedConv", kConv, "X, W, B, Z, @activation, @activation_params" + conv,
     InferConv, ConvWork},
    {"DeformConv", kConv, "X, W, offset, B, mask" + conv, InferConv, ConvWork},
    {"ConvInteger", kConv, "x, w, x_zero_point, w_zero_point" + conv, InferConv, ConvWork},
    {"QLinearConv", kConv,
     "x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, B" + conv,
     InferConv, ConvWork},
    {"ConvTranspose", kConvTranspose, "X, W, B, @output_padding, @output_shape" + conv,
     InferConvTranspose, ConvWork},
    {"AveragePool", kPool, "X, @count_include_pad=0" + pool, InferPool, PoolWork},
    {"MaxPool", kPool, "X, @storage_order=0" + pool, InferPool, PoolWork},
    {"LpPool", kPool, "X, @p=2" + pool, InferPool, PoolWork},
    {"com.microsoft.QLinearAveragePool", kPool, "X, @channels_last=0" + pool, InferPool, PoolWork},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool com.microsoft.QLinearGlobalAveragePool", kPool,
     "X", InferGlobalPool, PoolWork},
    {"RoiAlign", kPool, "X, rois, batch_indices, @output_height=1, @output_width=1", InferRoiAlign},
    {"MaxRoiPool", kPool, "X, rois"},
    {"MaxUnpool", kScatter, "X, I, output_shape"},
    {"Gemm com.microsoft.FusedGemm", kLinear, gemm, InferGemm, MatMulWork},
    {"MatMul", kMatmul, "A, B", InferMatMul, MatMulWork},
    {"MatMulInteger", kMatmul, "A, B, a_zero_point, b_zero_point", InferMatMul, MatMulWork},
    {"QLinearMatMul", kMatmul,
     "a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point", InferMatMul,
     MatMulWork},
    {"com.microsoft.MatMulNBits", kLinear, "A, B, scales, @K, @N", InferMatMulNBits, MatMulWork},
    {"Einsum", kMatmul, "Inputs..., @equation", InferEinsum, EinsumWork},
    {"Attention", kAttention,
     "Q, K, V, attn_mask, past_key, past_value, nonpad_kv_seqlen, @q_num_heads, @kv_num_heads, "
     "@is_causal=0, @scale, @softcap=0.0", InferAttention, AttentionWork},
    {"RotaryEmbedding", kBinary, "X, cos_cache, sin_cache, position_ids", SameAsInput},
    {"RNN GRU", kRecurrent, rnn, InferRecurrent, RecurrentWork},
    {"LSTM", kRecurrent, rnn + ", initial_c, P, @input_forget=0", InferRecurrent, RecurrentWork},
    {"BatchNormalization", kNorm,
     "X, scale, B, input_mean, input_var, @epsilon=1e-5, @spatial=1, @training_mode=0",
     InferBatchNorm},
    {"InstanceNormalization", kNorm, "input, scale, B, @epsilon=1e-5", SameAsInput},
    {"GroupNormalization", kNorm, "X, scale, bias, @num_groups, @epsilon=1e-5, @opset=21",
     SameAsInput},
    {"LayerNormalization", kNorm, "X, Scale, B, @axis=-1, @epsilon=1e-5, @stash_type=1",
     InferLayerNorm},
    {"RMSNormalization SimplifiedLayerNormalization", kNorm, "X, scale, @axis=-1, @epsilon=1e-5",
     SameAsInput},
    {"com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization", kNorm,
     "input, skip, gamma", SameAsInput},
    {"LpNormalization", kNorm, "input, @axis=-1, @p=2", SameAsInput},
    {"MeanVarianceNormalization", kNorm, "X", SameAsInput},
    {"LRN", kNorm, "X, @size, @alpha=1e-4, @beta=0.75, @bias=1.0", SameAsInput},
    {"Softmax LogSoftmax Hardmax", kSoftmax, "input, @axis=-1, @opset=13", SameAsInput},
    {"com.microsoft.QLinearSoftmax", kSoftmax, "X", SameAsInput},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare", kReduce, "data, axes, @keepdims=1, @noop_with_empty_axes=0",
     InferReduce},
    {"ArgMax ArgMin", kReduce, "data, @axis=0, @keepdims=1, @select_last_index=0", InferArgReduce},
    {"CumSum CumProd", kReduce, "x, axis, @exclusive=0, @reverse=0", SameAsInput},
    {"LogCumSumExp", kReduce, "X, @axis=0", SameAsInput},
    {"TopK", kSort, "X, K, @k, @axis=-1, @largest=1, @sorted=1", InferTopK},
    {"NonMaxSuppression", kSort,
     "boxes, scores, max_output_boxes_per_class, iou_threshold, score_threshold",
     InferNonMaxSuppression},
    {"Unique", kSort, "X, @axis"},
    {"Resize Upsample", kResize,
     "X, roi, scales, sizes, @mode='nearest', @coordinate_transformation_mode='half_pixel', "
     "@nearest_mode='round_prefer_floor', @exclude_outside=0, @antialias=0, @axes, "
     "@keep_aspect_ratio_policy='stretch', @opset=13", InferResize},
    {"GridSample", kResize, "X, grid, @mode='linear', @padding_mode='zeros', @align_corners=0",
     InferGridSample},
    {"STFT", kOther, "signal, frame_step, window, frame_length, @onesided=1", InferStft},
    {"DFT", kOther, "input, dft_length, axis"},
    {"ai.onnx.ml.TreeEnsemble ai.onnx.ml.TreeEnsembleRegressor", kOther, "X, @n_targets",
     InferTreeRegressor},
  };
}

Families Movement() {
  return {
    {"Identity", kReshape, "input", SameAsInput},
    {"Dropout", kReshape, "data, ratio, training_mode, @opset=13", InferDropout},
    {"Reshape", kReshape, "data, shape, @allowzero=0", InferReshape},
    {"Flatten", kReshape, "input, @axis=1", InferFlatten},
    {"Squeeze", kReshape, "data, axes", InferSqueeze},
    {"Unsqueeze", kReshape, "data, axes", InferUnsqueeze},
    {"Transpose", kTranspose, "data, @perm", InferTranspose},
    {"DepthToSpace", kTranspose, "input, @blocksize, @mode='DCR'", InferDepthToSpace},
    {"SpaceToDepth", kTranspose, "input, @blocksize, @mode='DCR'", InferSpaceToDepth},
    {"ReverseSequence", kTranspose, "input, sequence_lens", SameAsInput},
    {"Slice", kSlice, "data, starts, ends, axes, steps, @opset=13", InferSlice},
    {"Split", kSlice, "input, split, @axis=0, @num_outputs", InferSplit},
    {"Concat", kConcat, "inputs..., @axis", InferConcat},
    {"Pad", kPad, "data, pads, constant_value, axes, @mode='constant', @value, @opset=13", InferPad},
    {"Tile", kTile, "input, repeats", InferTile},
    {"Expand", kTile, "input, shape", InferExpand},
    {"Gather", kGather, "data, indices, @axis=0", InferGather},
    {"GatherElements", kGather, "data, indices, @axis=0", InferGatherElements},
    {"GatherND", kGather, "data, indices, @batch_dims=0", InferGatherNd},
    {"Compress", kGather, "input, condition, @axis", InferCompress},
    {"NonZero", kGather, "X", InferNonZero},
    {"Scatter ScatterElements", kScatter, "data, indices, updates, @axis=0, @reduction='none'",
     SameAsInput},
    {"ScatterND", kScatter, "data, indices, updates, @reduction='none'", SameAsInput},
    {"TensorScatter", kScatter, "past_cache, update, write_indices", SameAsInput},
    {"Shape", kShape, "data, @start=0, @end", InferShape},
    {"Size", kShape, "data", InferSize},
    {"ConstantOfShape", kFill, "input, value", InferConstantOfShape},
    {"Range", kFill, "start, limit, delta", InferRange},
    {"OneHot", kFill, "indices, depth, values, @axis=-1", InferOneHot},
    {"EyeLike", kFill, "input, @dtype, @k=0", InferLike},
    {"RandomNormal RandomUniform", kRandom, "@shape, @dtype=1", InferRandom},
    {"RandomNormalLike RandomUniformLike Bernoulli", kRandom, "input, @dtype", InferLike},
    {"Multinomial", kRandom, "input, @dtype=6, @sample_size=1"},
  };
}

Families Structure() {
  return {
    {"If", kControl, "cond", InferIf},
    {"Loop", kControl, "M, cond, v_initial...", InferLoop},
    {"Scan", kControl,
     "initial_state_and_scan_inputs..., @num_scan_inputs, @scan_input_axes, @scan_output_axes, "
     "@opset=9", InferScan},
    {"SequenceMap", kControl, "input_sequence, additional_inputs..."},
    {"SequenceEmpty", kList, "@dtype"},
    {"SequenceConstruct", kList, "inputs...", InferSequenceConstruct},
    {"SequenceInsert", kList, "input_sequence, tensor, position"},
    {"SequenceErase", kList, "input_sequence, position", SameAsInput},
    {"SequenceAt", kList, "input_sequence, position", InferSequenceAt},
    {"SequenceLength", kList, "input_sequence", InferSize},
    {"SplitToSequence", kList, "input, split, @axis=0, @keepdims=1", InferSplitToSequence},
    {"ConcatFromSequence", kList, "input_sequence, @axis, @new_axis=0"},
    {"Optional OptionalGetElement", kList, "input", SameAsInput},
    {"OptionalHasElement", kList, "input"},
  };
}
// clang-format on

bool IsCommutative(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Add", "Mul", "And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal"});
  return std::ranges::find(kNames, name) != kNames.end();
}

// The ops that are computed on constants: those that exporters use to work out shapes.
bool Folds(std::string_view name) {
  // clang-format off
  constexpr auto kNames = std::to_array<std::string_view>({
    "Add", "Sum", "Sub", "Mul", "Div", "Mod", "Pow", "Min", "Max", "And", "Or", "Xor",
    "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual",
    "Neg", "Not", "Reciprocal", "Abs", "Ceil", "Floor", "Sqrt", "Cast", "CastLike", "Where",
    "Shape", "Size", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice",
    "Split", "Concat", "Gather", "Expand", "Tile", "ConstantOfShape", "Range", "ReduceSum",
    "ReduceProd"});
  // clang-format on
  return std::ranges::find(kNames, name) != kNames.end();
}

struct Table {
  std::vector<OpInfo> ops;
  std::vector<InferFunction> strict;  // by position in `ops`
};

const Table& TheTable();

// A declared element type stands, since lowering narrows types under the ops that it leaves. And a
// subgraph may hold ops that make no sense at the shapes it has, in a branch that those shapes
// never take: exporters write one branch per rank.
Result<Types> InferLeniently(const OpView& op) {
  Result<Types> types = TheTable().strict[op.info() - TheTable().ops.data()](op);
  const bool nested = op.op().block.valid() && op.module()[op.op().block].parent.valid();
  if (!types.ok()) return nested ? Types() : types;
  for (size_t i = 0; i < types->size(); ++i) {
    const Type& declared = op.ResultType(i);
    Type& type = (*types)[i];
    if (declared.dtype != DType::kUnknown) type.dtype = declared.dtype;
    if (nested && !Refine(declared, type)) type = declared;
  }
  return types;
}

Table BuildTable() {
  Table table;
  for (const Families& families : {Elementwise(), Layers(), Movement(), Structure()}) {
    for (const Family& family : families) {
      const std::vector<Param> params = Signature(family.signature);
      for (const std::string& name : Split(family.names, ' ')) {
        table.strict.push_back(family.infer);
        table.ops.push_back({.type = Symbol("onnx." + name),
                             .kind = family.kind,
                             .params = params,
                             .effect = family.kind == kRandom ? Effect::kRandom : Effect::kNone,
                             .commutative = IsCommutative(name),
                             .infer = family.infer != nullptr ? InferLeniently : nullptr,
                             .work = family.work,
                             .evaluate = Folds(name) ? FoldOp : nullptr,
                             .arguments = family.kind == kControl ? BodyArguments : nullptr});
      }
    }
  }
  return table;
}

const Table& TheTable() {
  static const Table table = BuildTable();
  return table;
}

}  // namespace

std::span<const OpInfo> Ops() { return TheTable().ops; }

DType DTypeOf(int64_t data_type) {
  using enum DType;
  constexpr auto kTypes = std::to_array<DType>(
      {kUnknown, kFp32,    kUint8,   kInt8,   kUint16, kInt16,     kInt32,      kInt64, kString,
       kBool,    kFp16,    kFp64,    kUint32, kUint64, kComplex64, kComplex128, kBf16,  kFp8E4M3,
       kFp8E4M3, kFp8E5M2, kFp8E5M2, kUint4,  kInt4,   kFp4,       kUnknown,    kUint2, kInt2});
  return data_type >= 0 && std::cmp_less(data_type, kTypes.size()) ? kTypes[data_type] : kUnknown;
}

}  // namespace seamline::onnx
