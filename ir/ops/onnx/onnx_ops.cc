#include "ir/ops/onnx/onnx_ops.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ir/strings.h"

namespace seamline::onnx {
namespace {

// Ops that share all but their names. "@opset" marks those whose meaning changed between opsets:
// the importer gives each of them the model's.
struct Family {
  std::string_view names;
  OpKind kind;
  std::string signature;
  decltype(OpInfo::infer) infer = nullptr;
  decltype(OpInfo::work) work = nullptr;
};

using enum OpKind;
using Families = std::vector<Family>;

// clang-format off
Families Elementwise() {
  const std::string legacy = ", @broadcast=0, @axis";
  const std::string quantize = ", @axis=1, @block_size=0, @output_dtype=0";
  return {
    {"Abs Ceil Floor Neg Reciprocal Round Sqrt Not BitwiseNot", kUnary, "X"},
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Expm1 Log Log1p Sign Sin Sinh Tan", kUnary,
     "input"},
    {"Relu Sigmoid Softplus HardSwish Mish com.microsoft.Gelu", kActivation, "X"},
    {"Tanh Softsign", kActivation, "input"},
    {"Celu Elu Swish ThresholdedRelu", kActivation, "X, @alpha=1.0"},
    {"LeakyRelu", kActivation, "X, @alpha=0.01"},
    {"HardSigmoid", kActivation, "X, @alpha=0.2, @beta=0.5"},
    {"Selu", kActivation, "X, @alpha=1.67326319, @gamma=1.05070102"},
    {"Gelu", kActivation, "X, @approximate='none'"},
    {"Shrink", kActivation, "input, @bias=0.0, @lambd=0.5"},
    {"PRelu", kActivation, "X, slope"},
    {"Clip", kActivation, "input, min, max"},
    {"SwiGLU GeGLU", kActivation, "A, B"},
    {"com.microsoft.QuickGelu", kActivation, "X, @alpha=1.702"},
    {"com.microsoft.FastGelu com.microsoft.BiasGelu", kActivation, "X, bias"},
    {"Add Sub Mul Div", kBinary, "A, B" + legacy},
    {"And Or Xor BitwiseAnd BitwiseOr BitwiseXor", kBinary, "A, B"},
    {"Mod", kBinary, "A, B, @fmod=0"},
    {"Pow StringConcat", kBinary, "X, Y"},
    {"BitShift", kBinary, "X, Y, @direction"},
    {"Max Min Mean Sum", kBinary, "data_0..."},
    {"Equal Greater GreaterOrEqual Less LessOrEqual", kCompare, "A, B"},
    {"IsNaN IsInf RegexFullMatch", kCompare, "X"},
    {"Where", kSelect, "condition, X, Y"},
    {"Trilu", kSelect, "input, k, @upper=1"},
    {"Cast BitCast", kCast, "input, @to"},
    {"CastLike", kCast, "input, target_type"},
    {"QuantizeLinear com.microsoft.QuantizeLinear", kQuantize,
     "x, y_scale, y_zero_point" + quantize},
    {"DequantizeLinear com.microsoft.DequantizeLinear", kQuantize,
     "x, x_scale, x_zero_point" + quantize},
    {"DynamicQuantizeLinear", kQuantize, "x"},
    {"com.microsoft.QLinearAdd com.microsoft.QLinearMul", kBinary,
     "A, A_scale, A_zero_point, B, B_scale, B_zero_point, C_scale, C_zero_point"},
    {"com.microsoft.QLinearSigmoid com.microsoft.QLinearLeakyRelu", kActivation, "X"},
  };
}

Families Layers() {
  const std::string window = ", @auto_pad='NOTSET', @kernel_shape, @pads, @strides, @dilations";
  const std::string conv = window + ", @group=1";
  const std::string pool = window + ", @ceil_mode=0";
  const std::string gemm = "A, B, C, @alpha=1.0, @beta=1.0, @transA=0, @transB=0";
  const std::string rnn = "X, W, R, B, sequence_lens, initial_h, @hidden_size, @layout=0, "
                          "@direction='forward', @activations, @clip";
  return {
    {"Conv", kConv, "X, W, B" + conv},
    {"com.microsoft.FusedConv", kConv, "X, W, B, Z, @activation, @activation_params" + conv},
    {"DeformConv", kConv, "X, W, offset, B, mask" + conv},
    {"ConvInteger", kConv, "x, w, x_zero_point, w_zero_point" + conv},
    {"QLinearConv", kConv,
     "x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, B" + conv},
    {"ConvTranspose", kConvTranspose, "X, W, B, @output_padding, @output_shape" + conv},
    {"AveragePool", kPool, "X, @count_include_pad=0" + pool},
    {"MaxPool", kPool, "X, @storage_order=0" + pool},
    {"LpPool", kPool, "X, @p=2" + pool},
    {"com.microsoft.QLinearAveragePool", kPool, "X, @channels_last=0" + pool},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool com.microsoft.QLinearGlobalAveragePool", kPool,
     "X"},
    {"RoiAlign", kPool, "X, rois, batch_indices, @output_height=1, @output_width=1"},
    {"MaxRoiPool", kPool, "X, rois"},
    {"MaxUnpool", kScatter, "X, I, output_shape"},
    {"Gemm com.microsoft.FusedGemm", kLinear, gemm},
    {"MatMul", kMatmul, "A, B"},
    {"MatMulInteger", kMatmul, "A, B, a_zero_point, b_zero_point"},
    {"QLinearMatMul", kMatmul,
     "a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point"},
    {"com.microsoft.MatMulNBits", kLinear, "A, B, scales, @K, @N"},
    {"Einsum", kMatmul, "Inputs..., @equation"},
    {"Attention", kAttention,
     "Q, K, V, attn_mask, past_key, past_value, nonpad_kv_seqlen, @q_num_heads, @kv_num_heads, "
     "@is_causal=0, @scale, @softcap=0.0"},
    {"RotaryEmbedding", kBinary, "X, cos_cache, sin_cache, position_ids"},
    {"RNN GRU", kRecurrent, rnn},
    {"LSTM", kRecurrent, rnn + ", initial_c, P, @input_forget=0"},
    {"BatchNormalization", kNorm,
     "X, scale, B, input_mean, input_var, @epsilon=1e-5, @spatial=1, @training_mode=0"},
    {"InstanceNormalization", kNorm, "input, scale, B, @epsilon=1e-5"},
    {"GroupNormalization", kNorm, "X, scale, bias, @num_groups, @epsilon=1e-5, @opset=21"},
    {"LayerNormalization", kNorm, "X, Scale, B, @axis=-1, @epsilon=1e-5, @stash_type=1"},
    {"RMSNormalization SimplifiedLayerNormalization", kNorm, "X, scale, @axis=-1, @epsilon=1e-5"},
    {"com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization", kNorm,
     "input, skip, gamma"},
    {"LpNormalization", kNorm, "input, @axis=-1, @p=2"},
    {"MeanVarianceNormalization", kNorm, "X"},
    {"LRN", kNorm, "X, @size, @alpha=1e-4, @beta=0.75, @bias=1.0"},
    {"Softmax LogSoftmax Hardmax", kSoftmax, "input, @axis=-1, @opset=13"},
    {"com.microsoft.QLinearSoftmax", kSoftmax, "X"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare", kReduce, "data, axes, @keepdims=1, @noop_with_empty_axes=0"},
    {"ArgMax ArgMin", kReduce, "data, @axis=0, @keepdims=1, @select_last_index=0"},
    {"CumSum CumProd", kReduce, "x, axis, @exclusive=0, @reverse=0"},
    {"TopK", kSort, "X, K, @k, @axis=-1, @largest=1, @sorted=1"},
    {"NonMaxSuppression", kSort,
     "boxes, scores, max_output_boxes_per_class, iou_threshold, score_threshold"},
    {"Unique", kSort, "X, @axis"},
    {"Resize Upsample", kResize,
     "X, roi, scales, sizes, @mode='nearest', @coordinate_transformation_mode='half_pixel', "
     "@nearest_mode='round_prefer_floor', @exclude_outside=0, @antialias=0, @axes, "
     "@keep_aspect_ratio_policy='stretch', @opset=13"},
    {"GridSample", kResize, "X, grid, @mode='linear', @padding_mode='zeros', @align_corners=0"},
    {"STFT", kOther, "signal, frame_step, window, frame_length, @onesided=1"},
    {"DFT", kOther, "input, dft_length, axis"},
    {"ai.onnx.ml.TreeEnsemble ai.onnx.ml.TreeEnsembleRegressor", kOther, "X, @n_targets"},
  };
}

Families Movement() {
  return {
    {"Identity", kReshape, "input"},
    {"Dropout", kReshape, "data, ratio, training_mode"},
    {"Reshape", kReshape, "data, shape, @allowzero=0"},
    {"Flatten", kReshape, "input, @axis=1"},
    {"Squeeze", kReshape, "data, axes"},
    {"Unsqueeze", kReshape, "data, axes"},
    {"Transpose", kTranspose, "data, @perm"},
    {"DepthToSpace", kTranspose, "input, @blocksize, @mode='DCR'"},
    {"SpaceToDepth", kTranspose, "input, @blocksize, @mode='DCR'"},
    {"ReverseSequence", kTranspose, "input, sequence_lens"},
    {"Slice", kSlice, "data, starts, ends, axes, steps, @opset=13"},
    {"Split", kSlice, "input, split, @axis=0, @num_outputs"},
    {"Concat", kConcat, "inputs..., @axis"},
    {"Pad", kPad, "data, pads, constant_value, axes, @mode='constant', @value, @opset=13"},
    {"Tile", kTile, "input, repeats"},
    {"Expand", kTile, "input, shape"},
    {"Gather", kGather, "data, indices, @axis=0"},
    {"GatherElements", kGather, "data, indices, @axis=0"},
    {"GatherND", kGather, "data, indices, @batch_dims=0"},
    {"Compress", kGather, "input, condition, @axis"},
    {"NonZero", kGather, "X"},
    {"Scatter ScatterElements", kScatter, "data, indices, updates, @axis=0, @reduction='none'"},
    {"ScatterND", kScatter, "data, indices, updates, @reduction='none'"},
    {"TensorScatter", kScatter, "past_cache, update, write_indices"},
    {"Shape", kShape, "data, @start=0, @end"},
    {"Size", kShape, "data"},
    {"ConstantOfShape", kFill, "input, value"},
    {"Range", kFill, "start, limit, delta"},
    {"OneHot", kFill, "indices, depth, values, @axis=-1"},
    {"EyeLike", kFill, "input, @dtype, @k=0"},
    {"RandomNormal RandomUniform", kRandom, "@shape, @dtype=1"},
    {"RandomNormalLike RandomUniformLike Bernoulli", kRandom, "input, @dtype"},
    {"Multinomial", kRandom, "input, @dtype=6, @sample_size=1"},
  };
}

Families Structure() {
  return {
    {"If", kControl, "cond"},
    {"Loop", kControl, "M, cond, v_initial..."},
    {"Scan", kControl,
     "initial_state_and_scan_inputs..., @num_scan_inputs, @scan_input_axes, @scan_output_axes, "
     "@opset=9"},
    {"SequenceMap", kControl, "input_sequence, additional_inputs..."},
    {"SequenceEmpty", kList, "@dtype"},
    {"SequenceConstruct", kList, "inputs..."},
    {"SequenceInsert", kList, "input_sequence, tensor, position"},
    {"SequenceErase", kList, "input_sequence, position"},
    {"SequenceAt", kList, "input_sequence, position"},
    {"SequenceLength", kList, "input_sequence"},
    {"SplitToSequence", kList, "input, split, @axis=0, @keepdims=1"},
    {"ConcatFromSequence", kList, "input_sequence, @axis, @new_axis=0"},
    {"Optional OptionalGetElement", kList, "input"},
    {"OptionalHasElement", kList, "input"},
  };
}
// clang-format on

bool IsCommutative(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Add", "Mul", "And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal"});
  return std::ranges::find(kNames, name) != kNames.end();
}

std::vector<OpInfo> BuildOps() {
  std::vector<OpInfo> ops;
  for (const Families& families : {Elementwise(), Layers(), Movement(), Structure()}) {
    for (const Family& family : families) {
      const std::vector<Param> params = Signature(family.signature);
      for (const std::string& name : Split(family.names, ' ')) {
        ops.push_back({.type = Symbol("onnx." + name),
                       .kind = family.kind,
                       .params = params,
                       .effect = family.kind == kRandom ? Effect::kRandom : Effect::kNone,
                       .commutative = IsCommutative(name),
                       .infer = family.infer,
                       .work = family.work});
      }
    }
  }
  return ops;
}

}  // namespace

std::span<const OpInfo> Ops() {
  static const std::vector<OpInfo> ops = BuildOps();
  return ops;
}

DType DTypeOf(int64_t data_type) {
  using enum DType;
  constexpr auto kTypes = std::to_array<DType>(
      {kUnknown, kFp32,    kUint8,   kInt8,   kUint16, kInt16,     kInt32,      kInt64, kString,
       kBool,    kFp16,    kFp64,    kUint32, kUint64, kComplex64, kComplex128, kBf16,  kFp8E4M3,
       kFp8E4M3, kFp8E5M2, kFp8E5M2, kUint4,  kInt4,   kFp4,       kUnknown,    kUint2, kInt2});
  return data_type >= 0 && std::cmp_less(data_type, kTypes.size()) ? kTypes[data_type] : kUnknown;
}

}  // namespace seamline::onnx
