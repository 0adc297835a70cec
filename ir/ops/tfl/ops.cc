#include "ir/ops/tfl/ops.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

// In the order of their codes in the file format, from 0.
constexpr std::string_view kBuiltins =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
    "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
    "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 "
    "RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS "
    "SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT "
    "LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG "
    "PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE "
    "EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD "
    "REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV "
    "REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU "
    "SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE "
    "RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
    "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
    "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS "
    "RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE "
    "RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD "
    "STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
    "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE "
    "STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE "
    "STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE "
    "STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT "
    "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
    "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE "
    "STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW "
    "STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ";

// Two operations for each product of an element of `spatial` with `reach` others.
std::optional<double> Products(const Type& spatial, int64_t reach) {
  const std::optional<int64_t> elements = spatial.elements();
  if (!elements || reach < 0) return std::nullopt;
  return 2.0 * static_cast<double>(*elements) * static_cast<double>(reach);
}

// The product of the weight's dimensions, without the first `front` and the last `back`.
int64_t WeightReach(const OpView& op, size_t front, size_t back) {
  const llvm::ArrayRef<int64_t> dims = op.InputType("weight").dims;
  return dims.size() > front + back ? Product(dims.drop_front(front).drop_back(back)) : kUnknownDim;
}

std::optional<double> ConvWork(const OpView& op) {
  return Products(op.ResultType(), WeightReach(op, 1, 0));
}
std::optional<double> DepthwiseWork(const OpView& op) {
  return Products(op.ResultType(), WeightReach(op, 0, 1));
}
std::optional<double> TransposeConvWork(const OpView& op) {
  return Products(op.InputType("x"), WeightReach(op, 0, 1));
}

std::optional<double> MatmulWork(const OpView& op) {
  const Dims& dims = op.InputType("x").dims;
  if (dims.size() < 2) return std::nullopt;
  return Products(op.ResultType(), dims[dims.size() - (op.Bool("adj_x") == true ? 2 : 1)]);
}

std::optional<double> PoolWork(const OpView& op) {
  const std::optional<double> work =
      Products(op.ResultType(), Product(op.Ints("window").value_or(std::vector<int64_t>())));
  return work ? std::optional(*work / 2) : std::nullopt;
}

// Each output element comes from four gates over the input and the previous output.
std::optional<double> LstmWork(const OpView& op) {
  const Dims& in = op.InputType("x").dims;
  const Dims& out = op.ResultType().dims;
  if (in.empty() || out.empty()) return std::nullopt;
  return Products(op.ResultType(), MultiplyDims(4, AddDims(in.back(), out.back())));
}

struct Group {
  std::string_view names;
  OpKind kind;
  std::string_view signature;
  std::optional<double> (*work)(const OpView&) = nullptr;
  Effect effect = Effect::kNone;
};

constexpr std::string_view kCommutative =
    "ADD MUL MAXIMUM MINIMUM SQUARED_DIFFERENCE EQUAL NOT_EQUAL LOGICAL_AND LOGICAL_OR";

// A builtin that is not listed here has the kind kOther and takes "xs...".
// clang-format off
constexpr auto kGroups = std::to_array<Group>({
    {"CONV_2D", OpKind::kConv,
     "x, weight, bias, @padding='SAME', @strides=[1,1], @dilations=[1,1], @activation='NONE'",
     ConvWork},
    {"DEPTHWISE_CONV_2D", OpKind::kConv,
     "x, weight, bias, @padding='SAME', @strides=[1,1], @dilations=[1,1], @depth_multiplier=1, "
     "@activation='NONE'", DepthwiseWork},
    {"CONV_3D", OpKind::kConv, "x, weight, bias"},
    {"TRANSPOSE_CONV", OpKind::kConvTranspose,
     "output_shape, weight, x, bias, @padding='SAME', @strides=[1,1], @activation='NONE'",
     TransposeConvWork},
    {"CONV_3D_TRANSPOSE", OpKind::kConvTranspose, "output_shape, weight, x, bias"},
    {"FULLY_CONNECTED", OpKind::kLinear,
     "x, weight, bias, @keep_num_dims=false, @activation='NONE'", ConvWork},
    {"BATCH_MATMUL", OpKind::kMatmul, "x, y, @adj_x=false, @adj_y=false", MatmulWork},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", OpKind::kRecurrent,
     "x, w_input, w_forget, w_cell, w_output, r_input, r_forget, r_cell, r_output, "
     "peephole_input, peephole_forget, peephole_output, b_input, b_forget, b_cell, b_output, "
     "projection, projection_bias, output_state, cell_state, "
     "norm_input, norm_forget, norm_cell, norm_output, @time_major=false, @cell_clip=0.0, "
     "@num_inputs=24, @num_intermediates=5", LstmWork, Effect::kWrite},
    {"LSTM RNN SVDF UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN "
     "BIDIRECTIONAL_SEQUENCE_LSTM", OpKind::kRecurrent, "xs...", nullptr, Effect::kWrite},
    {"AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", OpKind::kPool,
     "x, @window=[1,1], @padding='SAME', @strides=[1,1], @activation='NONE'", PoolWork},
    {"RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH HARD_SWISH ELU GELU",
     OpKind::kActivation, "x"},
    {"LEAKY_RELU", OpKind::kActivation, "x, @alpha=0.0"},
    {"PRELU", OpKind::kActivation, "x, alpha"},
    {"ABS CEIL COS EXP FLOOR LOG LOGICAL_NOT NEG ROUND RSQRT SIGN SIN SQRT SQUARE",
     OpKind::kUnary, "x"},
    {"ADD SUB MUL DIV", OpKind::kBinary, "x, y, @activation='NONE'"},
    {"MAXIMUM MINIMUM SQUARED_DIFFERENCE POW FLOOR_DIV FLOOR_MOD ATAN2 LOGICAL_AND LOGICAL_OR "
     "BITWISE_XOR RIGHT_SHIFT", OpKind::kBinary, "x, y"},
    {"EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", OpKind::kCompare, "x, y"},
    {"SELECT SELECT_V2", OpKind::kSelect, "condition, x, y"},
    {"CAST", OpKind::kCast, "x"},
    {"QUANTIZE DEQUANTIZE FAKE_QUANT", OpKind::kQuantize, "x"},
    {"L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION", OpKind::kNorm, "x"},
    {"SOFTMAX LOG_SOFTMAX", OpKind::kSoftmax, "x, @beta=1.0"},
    {"MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ALL REDUCE_ANY", OpKind::kReduce,
     "x, axes, @keep_dims=false"},
    {"ARG_MAX ARG_MIN CUMSUM", OpKind::kReduce, "x, axis"},
    {"TOPK_V2", OpKind::kSort, "x, k"},
    {"RESHAPE", OpKind::kReshape, "x, shape"},
    {"SQUEEZE", OpKind::kReshape, "x"},
    {"EXPAND_DIMS", OpKind::kReshape, "x, axis"},
    {"TRANSPOSE", OpKind::kTranspose, "x, perm"},
    {"REVERSE_V2", OpKind::kTranspose, "x, axes"},
    {"SPACE_TO_DEPTH DEPTH_TO_SPACE", OpKind::kTranspose, "x, @block_size=1"},
    {"SPACE_TO_BATCH_ND", OpKind::kTranspose, "x, block_shape, paddings"},
    {"BATCH_TO_SPACE_ND", OpKind::kTranspose, "x, block_shape, crops"},
    {"SLICE", OpKind::kSlice, "x, begin, size"},
    {"STRIDED_SLICE", OpKind::kSlice,
     "x, begin, end, strides, @begin_mask=0, @end_mask=0, @ellipsis_mask=0, @new_axis_mask=0, "
     "@shrink_axis_mask=0"},
    {"SPLIT", OpKind::kSlice, "axis, x, @num_splits=0"},
    {"SPLIT_V", OpKind::kSlice, "x, sizes, axis, @num_splits=0"},
    {"UNPACK", OpKind::kSlice, "x, @axis=0"},
    {"CONCATENATION", OpKind::kConcat, "xs..., @axis=0, @activation='NONE'"},
    {"PACK", OpKind::kConcat, "xs..., @axis=0"},
    {"PAD MIRROR_PAD", OpKind::kPad, "x, paddings"},
    {"PADV2", OpKind::kPad, "x, paddings, fill"},
    {"TILE", OpKind::kTile, "x, multiples"},
    {"BROADCAST_TO", OpKind::kTile, "x, shape"},
    {"GATHER", OpKind::kGather, "x, indices, @axis=0, @batch_dims=0"},
    {"GATHER_ND", OpKind::kGather, "x, indices"},
    {"EMBEDDING_LOOKUP", OpKind::kGather, "indices, x"},
    {"SCATTER_ND", OpKind::kScatter, "indices, x, shape"},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", OpKind::kResize,
     "x, size, @align_corners=false, @half_pixel_centers=false"},
    {"SHAPE RANK", OpKind::kShape, "x"},
    {"FILL ZEROS_LIKE RANGE ONE_HOT", OpKind::kFill, "xs..."},
    {"RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL", OpKind::kRandom, "xs...", nullptr,
     Effect::kRandom},
    {"VAR_HANDLE", OpKind::kState, "@shared_name=''"},
    {"READ_VARIABLE", OpKind::kState, "resource", nullptr, Effect::kRead},
    {"ASSIGN_VARIABLE", OpKind::kState, "resource, x", nullptr, Effect::kWrite},
    {"IF WHILE CALL STABLEHLO_WHILE STABLEHLO_CASE STABLEHLO_COMPOSITE", OpKind::kControl, "xs..."},
    {"CALL_ONCE", OpKind::kControl, "xs...", nullptr, Effect::kWrite},
    {"CUSTOM", OpKind::kOther, "xs..., @custom_code=''"},
});
// clang-format on

std::vector<OpInfo> BuildTable() {
  std::vector<OpInfo> ops;
  const std::vector<Param> any = Signature("xs...");
  for (const std::string& name : Split(kBuiltins, ' ')) {
    ops.push_back({.type = Symbol("tfl." + name), .params = any});
  }
  const auto entry = [&](const std::string& name) -> OpInfo& {
    return *std::ranges::find(ops, Symbol("tfl." + name), &OpInfo::type);
  };
  for (const Group& group : kGroups) {
    const std::vector<Param> params = Signature(group.signature);
    for (const std::string& name : Split(group.names, ' ')) {
      OpInfo& info = entry(name);
      info.kind = group.kind;
      info.params = params;
      info.effect = group.effect;
      info.work = group.work;
    }
  }
  for (const std::string& name : Split(kCommutative, ' ')) entry(name).commutative = true;
  return ops;
}

}  // namespace

std::span<const OpInfo> TflOps() {
  static const std::vector<OpInfo> ops = BuildTable();
  return ops;
}

Symbol tfl::BuiltinType(int32_t code) {
  const std::span<const OpInfo> ops = TflOps();
  if (code >= 0 && code < std::ssize(ops)) return ops[code].type;
  return Symbol(fmt::format("tfl.BUILTIN_{}", code));
}

}  // namespace seamline
