// The result types of MIL ops. Each function is an OpInfo::infer.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"
#include "ir/support/result.h"

namespace seamline::mil {

// infer_layers.cc
Result<Types> InferConv(const OpView& op);
Result<Types> InferConvTranspose(const OpView& op);
Result<Types> InferPool(const OpView& op);
Result<Types> InferLinear(const OpView& op);
Result<Types> InferMatmul(const OpView& op);
Result<Types> InferEinsum(const OpView& op);
Result<Types> InferAttention(const OpView& op);
Result<Types> InferRecurrent(const OpView& op);
Result<Types> InferUpsample(const OpView& op);
Result<Types> InferResizeTo(const OpView& op);
Result<Types> InferResize(const OpView& op);
Result<Types> InferCropResize(const OpView& op);
Result<Types> InferAffine(const OpView& op);
Result<Types> InferResample(const OpView& op);

// infer_movement.cc
Result<Types> InferReshape(const OpView& op);
Result<Types> InferReshapeLike(const OpView& op);
Result<Types> InferExpandDims(const OpView& op);
Result<Types> InferSqueeze(const OpView& op);
Result<Types> InferFlatten(const OpView& op);
Result<Types> InferTranspose(const OpView& op);
Result<Types> InferDepthToSpace(const OpView& op);
Result<Types> InferSpaceToDepth(const OpView& op);
Result<Types> InferBatchToSpace(const OpView& op);
Result<Types> InferSpaceToBatch(const OpView& op);
Result<Types> InferSlice(const OpView& op);
Result<Types> InferSplit(const OpView& op);
Result<Types> InferCrop(const OpView& op);
Result<Types> InferSlidingWindows(const OpView& op);
Result<Types> InferConcat(const OpView& op);
Result<Types> InferStack(const OpView& op);
Result<Types> InferPad(const OpView& op);
Result<Types> InferTile(const OpView& op);
Result<Types> InferGather(const OpView& op);
Result<Types> InferGatherAlongAxis(const OpView& op);
Result<Types> InferGatherNd(const OpView& op);

// infer.cc
Result<Types> InferSame(const OpView& op);
Result<Types> InferBinary(const OpView& op);
Result<Types> InferSelect(const OpView& op);
Result<Types> InferCast(const OpView& op);
Result<Types> InferQuantize(const OpView& op);
Result<Types> InferReduce(const OpView& op);
Result<Types> InferArgReduce(const OpView& op);
Result<Types> InferArgsort(const OpView& op);
Result<Types> InferTopk(const OpView& op);
Result<Types> InferSuppression(const OpView& op);
Result<Types> InferNonZero(const OpView& op);
Result<Types> InferClassify(const OpView& op);
Result<Types> InferShape(const OpView& op);
Result<Types> InferFill(const OpView& op);
Result<Types> InferFillLike(const OpView& op);
Result<Types> InferRange(const OpView& op);
Result<Types> InferOneHot(const OpView& op);
Result<Types> InferRandom(const OpView& op);
Result<Types> InferCategorical(const OpView& op);
Result<Types> InferWeight(const OpView& op);
Result<Types> InferCond(const OpView& op);
Result<Types> InferWhileLoop(const OpView& op);
Result<Types> InferMakeList(const OpView& op);
Result<Types> InferListLength(const OpView& op);
Result<Types> InferListRead(const OpView& op);
Result<Types> InferListWrite(const OpView& op);
Result<Types> InferReadState(const OpView& op);

// What slice_by_index or slice_by_size takes from each axis of `x`, which must be ranked. A
// squeezed axis has a count of 1.
Result<std::vector<SliceRange>> SliceRanges(const OpView& op);

// A size that a parameter gives, or kUnknownDim.
int64_t SizeParam(const OpView& op, std::string_view name);

}  // namespace seamline::mil
