// The result types of ONNX ops. Each Infer function is an OpInfo::infer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"

namespace seamline::onnx {

// The operand at a position of the specification's list, which may be absent.
ValueId InputAt(const OpView& op, size_t position);
inline const Type& TypeAt(const OpView& op, size_t position) {
  return op.TypeOf(InputAt(op, position));
}
// The weight of a convolution or the right side of a product, quantised or not.
const Type& WeightType(const OpView& op);
// The axes that a reduction folds, for an input of known rank; null if computed at run time.
std::optional<std::vector<int64_t>> ReducedAxes(const OpView& op);
// One range per axis of a Slice's input, of known rank.
Result<std::vector<SliceRange>> SliceRanges(const OpView& op);
// The size that each letter of an Einsum stands for, by character, and the result's shape.
struct EinsumSizes {
  std::vector<int64_t> letters = std::vector<int64_t>(256, 1);
  Dims batch;  // what "..." stands for
  Type result;
};
Result<EinsumSizes> SizeEinsum(const OpView& op);

// shapes_elementwise.cc
Result<Types> SameAsInput(const OpView& op);
Result<Types> Broadcasting(const OpView& op);
Result<Types> Comparing(const OpView& op);
Result<Types> InferWhere(const OpView& op);
Result<Types> InferCast(const OpView& op);
Result<Types> InferCastLike(const OpView& op);
Result<Types> InferQuantize(const OpView& op);
Result<Types> InferDequantize(const OpView& op);
Result<Types> InferDynamicQuantize(const OpView& op);
Result<Types> InferDropout(const OpView& op);
Result<Types> InferLike(const OpView& op);

// shapes_layers.cc
Result<Types> InferConv(const OpView& op);
Result<Types> InferConvTranspose(const OpView& op);
Result<Types> InferPool(const OpView& op);
Result<Types> InferGlobalPool(const OpView& op);
Result<Types> InferRoiAlign(const OpView& op);
Result<Types> InferGemm(const OpView& op);
Result<Types> InferMatMul(const OpView& op);
Result<Types> InferMatMulNBits(const OpView& op);
Result<Types> InferEinsum(const OpView& op);
Result<Types> InferAttention(const OpView& op);
Result<Types> InferRecurrent(const OpView& op);
Result<Types> InferBatchNorm(const OpView& op);
Result<Types> InferLayerNorm(const OpView& op);
Result<Types> InferReduce(const OpView& op);
Result<Types> InferArgReduce(const OpView& op);
Result<Types> InferTopK(const OpView& op);
Result<Types> InferNonMaxSuppression(const OpView& op);
Result<Types> InferResize(const OpView& op);
Result<Types> InferGridSample(const OpView& op);
Result<Types> InferStft(const OpView& op);
Result<Types> InferTreeRegressor(const OpView& op);

// shapes_movement.cc
Result<Types> InferReshape(const OpView& op);
Result<Types> InferFlatten(const OpView& op);
Result<Types> InferSqueeze(const OpView& op);
Result<Types> InferUnsqueeze(const OpView& op);
Result<Types> InferTranspose(const OpView& op);
Result<Types> InferDepthToSpace(const OpView& op);
Result<Types> InferSpaceToDepth(const OpView& op);
Result<Types> InferSlice(const OpView& op);
Result<Types> InferSplit(const OpView& op);
Result<Types> InferConcat(const OpView& op);
Result<Types> InferPad(const OpView& op);
Result<Types> InferTile(const OpView& op);
Result<Types> InferExpand(const OpView& op);
Result<Types> InferGather(const OpView& op);
Result<Types> InferGatherElements(const OpView& op);
Result<Types> InferGatherNd(const OpView& op);
Result<Types> InferCompress(const OpView& op);
Result<Types> InferNonZero(const OpView& op);
Result<Types> InferShape(const OpView& op);
Result<Types> InferSize(const OpView& op);
Result<Types> InferConstantOfShape(const OpView& op);
Result<Types> InferRange(const OpView& op);
Result<Types> InferOneHot(const OpView& op);
Result<Types> InferRandom(const OpView& op);
// The sizes that a Shape gives, for an input of known rank.
Dims SelectedSizes(const OpView& shape);

// shapes_control.cc
Result<Types> InferIf(const OpView& op);
Result<Types> InferLoop(const OpView& op);
Result<Types> InferScan(const OpView& op);
Result<Types> InferSequenceConstruct(const OpView& op);
Result<Types> InferSequenceAt(const OpView& op);
Result<Types> InferSplitToSequence(const OpView& op);
// OpInfo::arguments, for Loop and Scan.
Types BodyArguments(const OpView& op);

}  // namespace seamline::onnx
