#include "ir/ops/mil/ops.h"

#include <string>
#include <string_view>
#include <vector>

#include "ir/eval/fold.h"
#include "ir/ops/mil/implied.h"
#include "ir/ops/mil/infer.h"
#include "ir/ops/mil/work.h"
#include "ir/support/strings.h"

namespace seamline::mil {
namespace {

using enum OpKind;

class Table {
 public:
  // `names` are separated by spaces, and share everything else.
  void Add(std::string_view names, OpKind kind, std::string_view signature, OpInfo info = {}) {
    info.kind = kind;
    info.params = Signature(signature);
    for (const std::string& name : Split(names, ' ')) {
      info.type = Symbol("mil." + name);
      ops.push_back(info);
    }
  }

  std::vector<OpInfo> ops;
};

void AddLayers(Table& t) {
  t.Add("conv", kConv, "x, weight, bias, strides, pad_type='valid', pad, dilations, groups=1",
        {.infer = InferConv, .work = ConvWork, .implied = ImpliedWindow});
  t.Add("conv_quantized", kConv,
        "x, weight, bias, quantization_type, nbits=8, quant_scale, quant_bias, strides,"
        "pad_type='valid', pad, dilations, groups=1",
        {.infer = InferConv, .work = ConvWork, .implied = ImpliedWindow});
  t.Add("conv_transpose", kConvTranspose,
        "x, weight, bias, strides, pad_type='valid', pad, dilations, groups=1, output_shape",
        {.infer = InferConvTranspose, .work = ConvTransposeWork, .implied = ImpliedWindow});
  t.Add("avg_pool", kPool,
        "x, kernel_sizes, strides, pad_type='valid', pad, ceil_mode=false,"
        "exclude_padding_from_average=false",
        {.infer = InferPool, .work = PoolWork, .implied = ImpliedWindow});
  t.Add("max_pool l2_pool", kPool,
        "x, kernel_sizes, strides, pad_type='valid', pad, ceil_mode=false",
        {.infer = InferPool, .work = PoolWork, .implied = ImpliedWindow});
  t.Add("linear", kLinear, "x, weight, bias", {.infer = InferLinear, .work = LinearWork});
  t.Add("matmul", kMatmul, "x, y, transpose_x=false, transpose_y=false",
        {.infer = InferMatmul, .work = MatmulWork, .evaluate = FoldOp});
  t.Add("einsum", kMatmul, "values..., equation", {.infer = InferEinsum, .work = EinsumWork});
  t.Add("scaled_dot_product_attention", kAttention, "query, key, value, attn_mask",
        {.infer = InferAttention, .work = AttentionWork});
  t.Add("rnn", kRecurrent,
        "x, initial_h, weight_ih, weight_hh, bias, direction='forward', output_sequence=false,"
        "activation='tanh'",
        {.infer = InferRecurrent, .work = RecurrentWork});
  t.Add("gru", kRecurrent,
        "x, initial_h, weight_ih, weight_hh, bias, direction='forward', output_sequence=false,"
        "recurrent_activation='sigmoid', activation='tanh', reset_after, input_bias",
        {.infer = InferRecurrent, .work = RecurrentWork});
  t.Add("lstm", kRecurrent,
        "x, initial_h, initial_c, weight_ih, weight_hh, bias, peephole, weight_ih_back,"
        "weight_hh_back, bias_back, peephole_back, direction='forward', output_sequence=false,"
        "recurrent_activation='sigmoid', cell_activation='tanh', activation='tanh', clip",
        {.infer = InferRecurrent, .work = RecurrentWork});
}

void AddNorms(Table& t) {
  t.Add("batch_norm", kNorm, "x, mean, variance, gamma, beta, epsilon=1e-5",
        {.infer = InferSame, .work = PerElement<2>});
  t.Add("instance_norm", kNorm, "x, gamma, beta, epsilon=1e-5",
        {.infer = InferSame, .work = PerElement<7>});
  t.Add("layer_norm", kNorm, "x, axes, gamma, beta, epsilon=1e-5",
        {.infer = InferSame, .work = PerElement<7>, .implied = ImpliedAxes});
  t.Add("l2_norm", kNorm, "x, epsilon=1e-6", {.infer = InferSame, .work = PerElement<3>});
  t.Add("local_response_norm", kNorm, "x, size, alpha=1e-4, beta=0.75, k=1.0",
        {.infer = InferSame, .work = LocalResponseWork});
  t.Add("softmax", kSoftmax, "x, axis=-1", {.infer = InferSame, .work = PerElement<5>});
}

void AddElementwise(Table& t) {
  const OpInfo unary = {.infer = InferSame, .evaluate = FoldOp};
  t.Add("relu relu6 sigmoid silu softplus softsign tanh", kActivation, "x", unary);
  t.Add("elu leaky_relu thresholded_relu", kActivation, "x, alpha", unary);
  t.Add("clamped_relu clip linear_activation scaled_tanh sigmoid_hard", kActivation,
        "x, alpha, beta", unary);
  t.Add("gelu", kActivation, "x, mode='EXACT'", unary);
  t.Add("prelu", kActivation, "x, alpha", {.infer = InferSame});
  t.Add("softplus_parametric", kActivation, "x, alpha, beta", {.infer = InferSame});
  t.Add(
      "abs acos asin atan atanh ceil cos cosh erf exp exp2 floor logical_not round sign sin sinh "
      "sqrt square tan",
      kUnary, "x", unary);
  t.Add("inverse", kUnary, "x, epsilon=1e-4", unary);
  t.Add("log", kUnary, "x, epsilon=1e-45", unary);
  t.Add("rsqrt", kUnary, "x, epsilon=1e-12", unary);
  t.Add("threshold", kUnary, "x, alpha", unary);

  t.Add("add mul maximum minimum logical_and logical_or logical_xor", kBinary, "x, y",
        {.commutative = true, .infer = InferBinary, .evaluate = FoldOp});
  t.Add("sub real_div floor_div mod pow", kBinary, "x, y",
        {.infer = InferBinary, .evaluate = FoldOp});
  t.Add("equal not_equal", kCompare, "x, y",
        {.commutative = true, .infer = InferBinary, .evaluate = FoldOp});
  t.Add("greater greater_equal less less_equal", kCompare, "x, y",
        {.infer = InferBinary, .evaluate = FoldOp});
  t.Add("select", kSelect, "cond, a, b", {.infer = InferSelect, .evaluate = FoldOp});
  t.Add("band_part", kSelect, "x, lower=-1, upper=-1", {.infer = InferSame, .evaluate = FoldOp});
  t.Add("cast", kCast, "x, dtype", {.infer = InferCast, .evaluate = FoldOp});
  t.Add("quantize", kQuantize, "input, scale, zero_point, axis, output_dtype",
        {.infer = InferQuantize, .work = PerElement<2>});
  t.Add("dequantize", kQuantize, "input, scale, zero_point, axis",
        {.infer = InferQuantize, .work = PerElement<2>});
}

void AddReductions(Table& t) {
  t.Add(
      "reduce_l1_norm reduce_l2_norm reduce_log_sum reduce_log_sum_exp reduce_max reduce_mean "
      "reduce_min reduce_prod reduce_sum reduce_sum_square",
      kReduce, "x, axes, keep_dims=false",
      {.infer = InferReduce, .evaluate = FoldOp, .implied = ImpliedAxes});
  t.Add("reduce_argmax reduce_argmin", kReduce, "x, axis=-1, keep_dims=false, output_dtype",
        {.infer = InferArgReduce});
  t.Add("cumsum", kReduce, "x, axis=0, exclusive=false, reverse=false",
        {.infer = InferSame, .evaluate = FoldOp});
  t.Add("argsort", kSort, "x, axis=-1, ascending=false", {.infer = InferArgsort});
  t.Add("topk", kSort,
        "x, k=1, axis=-1, ascending=false, sort, return_indices, output_indices_dtype",
        {.infer = InferTopk});
  t.Add("non_maximum_suppression", kSort,
        "boxes, scores, iou_threshold, score_threshold, max_boxes, per_class_suppression=false",
        {.infer = InferSuppression});
  t.Add("non_zero", kOther, "x", {.infer = InferNonZero, .work = ScanWork});
  t.Add("classify", kOther, "probabilities, classes", {.infer = InferClassify, .work = ScanWork});
}

void AddMovement(Table& t) {
  t.Add("identity", kReshape, "x", {.infer = InferSame, .evaluate = FoldOp});
  t.Add("reshape", kReshape, "x, shape", {.infer = InferReshape, .evaluate = FoldOp});
  t.Add("reshape_like", kReshape, "x, ref_tensors..., begins..., ends..., end_masks...",
        {.infer = InferReshapeLike, .evaluate = FoldOp});
  t.Add("expand_dims", kReshape, "x, axes", {.infer = InferExpandDims, .evaluate = FoldOp});
  t.Add("squeeze", kReshape, "x, axes", {.infer = InferSqueeze, .evaluate = FoldOp});
  t.Add("flatten2d", kReshape, "x, axis=1", {.infer = InferFlatten, .evaluate = FoldOp});

  t.Add("transpose", kTranspose, "x, perm", {.infer = InferTranspose, .evaluate = FoldOp});
  t.Add("reverse", kTranspose, "x, axes",
        {.infer = InferSame, .evaluate = FoldOp, .implied = ImpliedAxes});
  t.Add("reverse_sequence", kTranspose, "x, lengths, seq_axis=0, batch_axis=0",
        {.infer = InferSame});
  t.Add("depth_to_space", kTranspose, "x, block_size", {.infer = InferDepthToSpace});
  t.Add("pixel_shuffle", kTranspose, "x, upscale_factor", {.infer = InferDepthToSpace});
  t.Add("space_to_depth", kTranspose, "x, block_size", {.infer = InferSpaceToDepth});
  t.Add("pixel_unshuffle", kTranspose, "x, downscale_factor", {.infer = InferSpaceToDepth});
  t.Add("batch_to_space", kTranspose, "x, block_shape, crops", {.infer = InferBatchToSpace});
  t.Add("space_to_batch", kTranspose, "x, block_shape, paddings", {.infer = InferSpaceToBatch});

  t.Add("slice_by_index", kSlice, "x, begin, end, stride, begin_mask, end_mask, squeeze_mask",
        {.infer = InferSlice, .evaluate = FoldOp, .implied = ImpliedSlice});
  t.Add("slice_by_size", kSlice, "x, begin, size", {.infer = InferSlice, .evaluate = FoldOp});
  t.Add("split", kSlice, "x, num_splits, split_sizes, axis",
        {.infer = InferSplit, .evaluate = FoldOp});
  t.Add("crop", kSlice, "x, crop_height, crop_width", {.infer = InferCrop});
  t.Add("sliding_windows", kSlice, "x, axis, size, stride=1", {.infer = InferSlidingWindows});
  t.Add("concat", kConcat, "values..., axis, interleave=false",
        {.infer = InferConcat, .evaluate = FoldOp});
  t.Add("stack", kConcat, "values..., axis", {.infer = InferStack, .evaluate = FoldOp});
  t.Add("pad", kPad, "x, pad, mode='constant', constant_val=0.0",
        {.infer = InferPad, .evaluate = FoldOp});
  t.Add("tile", kTile, "x, reps", {.infer = InferTile, .evaluate = FoldOp});

  t.Add("gather", kGather, "x, indices, axis=0, batch_dims, validate_indices",
        {.infer = InferGather, .evaluate = FoldOp});
  t.Add("gather_along_axis", kGather, "x, indices, axis=0, validate_indices",
        {.infer = InferGatherAlongAxis});
  t.Add("gather_nd", kGather, "x, indices, batch_dims, validate_indices", {.infer = InferGatherNd});
  t.Add("scatter scatter_along_axis", kScatter,
        "data, indices, updates, axis=0, mode='add', validate_indices", {.infer = InferSame});
  t.Add("scatter_nd", kScatter, "data, indices, updates, mode='add', validate_indices",
        {.infer = InferSame});
  t.Add("slice_update", kScatter,
        "x, update, begin, end, stride, begin_mask, end_mask, squeeze_mask",
        {.infer = InferSame, .implied = ImpliedSlice});
}

void AddResizing(Table& t) {
  t.Add("upsample_nearest_neighbor", kResize, "x, scale_factor_height=1, scale_factor_width=1",
        {.infer = InferUpsample});
  t.Add("upsample_bilinear", kResize,
        "x, scale_factor_height=1, scale_factor_width=1, align_corners=true, half_pixel_centers",
        {.infer = InferUpsample, .work = PerElement<8>});
  t.Add("resize_nearest_neighbor", kResize, "x, target_size_height, target_size_width",
        {.infer = InferResizeTo});
  t.Add("resize_bilinear", kResize,
        "x, target_size_height=1, target_size_width=1, sampling_mode='DEFAULT'",
        {.infer = InferResizeTo, .work = PerElement<8>});
  t.Add("resize", kResize,
        "x, shape, resized_dims, interpolation_mode='LINEAR', sampling_mode='DEFAULT'",
        {.infer = InferResize, .work = PerElement<8>});
  t.Add("crop_resize", kResize,
        "x, boxes, box_indices, roi, target_height=1, target_width=1, normalized_coordinates=false,"
        "spatial_scale=1.0, box_coordinate_mode='CORNERS_HEIGHT_FIRST', sampling_mode='DEFAULT',"
        "pad_value",
        {.infer = InferCropResize, .work = PerElement<8>});
  t.Add("affine", kResize,
        "x, transform_matrix, output_height, output_width, sampling_mode, padding_mode,"
        "padding_value, coordinates_mode, align_corners",
        {.infer = InferAffine, .work = PerElement<8>});
  t.Add("resample", kResize,
        "x, coordinates, sampling_mode, padding_mode, padding_value, coordinates_mode,"
        "align_corners",
        {.infer = InferResample, .work = PerElement<8>});
}

void AddSources(Table& t) {
  t.Add("shape", kShape, "x", {.infer = InferShape, .evaluate = FoldOp});
  t.Add("fill", kFill, "shape, value=0.0", {.infer = InferFill, .evaluate = FoldOp});
  t.Add("fill_like", kFill, "ref_tensor, value=0.0", {.infer = InferFillLike, .evaluate = FoldOp});
  t.Add("range_1d", kFill, "start, end, step", {.infer = InferRange, .evaluate = FoldOp});
  t.Add("one_hot", kFill, "indices, one_hot_vector_size, axis=-1, on_value=1, off_value=0",
        {.infer = InferOneHot});

  const OpInfo random = {.effect = Effect::kRandom, .infer = InferRandom};
  t.Add("random_bernoulli", kRandom, "shape, prob=0.5, seed=-1", random);
  t.Add("random_normal", kRandom, "shape, mean=0.0, stddev=1.0, seed=-1", random);
  t.Add("random_uniform", kRandom, "shape, low=0.0, high=1.0, seed=-1", random);
  t.Add("random_categorical", kRandom, "x, mode='logits', size=1, seed=-1",
        {.effect = Effect::kRandom, .infer = InferCategorical});

  const OpInfo weight = {.infer = InferWeight};
  t.Add("constexpr_affine_dequantize", kWeight, "quantized_data, zero_point, scale, axis", weight);
  t.Add("constexpr_blockwise_shift_scale", kWeight, "data, scale, offset", weight);
  t.Add("constexpr_cast", kWeight, "source_val, output_dtype", weight);
  t.Add("constexpr_lut_to_dense", kWeight, "indices, lut, shape, vector_axis", weight);
  t.Add("constexpr_lut_to_sparse", kWeight, "indices_mask, indices_nonzero_data, lut, vector_axis",
        weight);
  t.Add("constexpr_sparse_blockwise_shift_scale", kWeight, "data_mask, nonzero_data, scale, offset",
        weight);
  t.Add("constexpr_sparse_to_dense", kWeight, "nonzero_data, mask, shape", weight);
}

void AddControl(Table& t) {
  t.Add("cond", kControl, "pred", {.infer = InferCond});
  t.Add("while_loop", kControl, "loop_vars...", {.infer = InferWhileLoop});
  t.Add("make_list", kList, "init_length=1, dynamic_length=true, elem_shape..., dtype='fp32'",
        {.infer = InferMakeList});
  t.Add("list_length", kList, "ls", {.infer = InferListLength});
  t.Add("list_read", kList, "ls, index", {.infer = InferListRead});
  t.Add("list_gather", kList, "ls, indices", {.infer = InferListRead});
  t.Add("list_write", kList, "ls, index, value", {.infer = InferListWrite});
  t.Add("list_scatter", kList, "ls, indices, value", {.infer = InferListWrite});
  t.Add("read_state", kState, "input", {.effect = Effect::kRead, .infer = InferReadState});
  t.Add("write_state", kState, "input, data", {.effect = Effect::kWrite});
}

}  // namespace

std::span<const OpInfo> Ops() {
  static const std::vector<OpInfo> ops = [] {
    Table table;
    AddLayers(table);
    AddNorms(table);
    AddElementwise(table);
    AddReductions(table);
    AddMovement(table);
    AddResizing(table);
    AddSources(table);
    AddControl(table);
    return table.ops;
  }();
  return ops;
}

}  // namespace seamline::mil
