// The types of NeuralNetwork layers' results, which the format does not declare. Every result is
// fp32, the one element type that it has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"

namespace seamline::nn {

// Core ML stops at 5, but its converter writes layers beyond that, and they deserve a verdict.
inline constexpr int kMaxRank = 16;

// The layer's inputs, as it sees them. Older networks see each input of the model as [sequence,
// batch, channels, height, width], and a layer that reads one of those has the attribute rank5.
Types InputTypes(const OpView& op);
// One of them; unranked if there is none.
Type InputType(const OpView& op, size_t position = 0);

// A parameter as a number, 0 if it is none; as a size, which may be unknown; and as a list.
int64_t IntOf(const OpView& op, std::string_view name);
int64_t SizeOf(const OpView& op, std::string_view name);
std::vector<int64_t> ListOf(const OpView& op, std::string_view name);
// An item of a list, or `otherwise`.
int64_t ItemOf(const OpView& op, std::string_view name, size_t position, int64_t otherwise = 0);

// A tensor of these sizes, of which the negative ones are unknown.
Type Blob(llvm::ArrayRef<int64_t> dims);
// `x` with its last sizes replaced.
Result<Type> WithLastDims(const Type& x, llvm::ArrayRef<int64_t> dims);

// Layers with a window.
Result<Type> Convolution(const OpView& op);
Result<Type> Convolution3d(const OpView& op);
Result<Type> Pooling(const OpView& op);
Result<Type> Pooling3d(const OpView& op);
Result<Type> GlobalPooling3d(const OpView& op);

// Layers that work on the last axes: channels, height and width.
Result<Type> Channels(const OpView& op);
Result<Type> Dot(const OpView& op);
Result<Type> LoadConstant(const OpView& op);
Result<Type> Reduce(const OpView& op);
Result<Type> Reshape(const OpView& op);
Result<Type> Flatten(const OpView& op);
Result<Type> Permute(const OpView& op);
Result<Type> Reorganize(const OpView& op);
Result<Type> Concat(const OpView& op);
Result<Type> SplitChannels(const OpView& op);
Result<Type> Crop(const OpView& op);
Result<Type> Slice(const OpView& op);
Result<Type> Padding(const OpView& op);
Result<Type> SequenceRepeat(const OpView& op);
Result<Type> Upsample(const OpView& op);
Result<Type> Resize(const OpView& op);
Result<Type> CropResize(const OpView& op);
Result<Types> Recurrent(const OpView& op);
Result<Types> Bidirectional(const OpView& op);

// Layers of any rank.
Result<Type> Same(const OpView& op);
Result<Type> LikeLast(const OpView& op);
Result<Type> Broadcasts(const OpView& op);
Result<Type> BroadcastTo(const OpView& op);
Result<Type> Static(const OpView& op);
Result<Type> Dynamic(const OpView& op);
Result<Type> LoadConstantNd(const OpView& op);
Result<Type> Matmul(const OpView& op);
Result<Type> EmbeddingNd(const OpView& op);
Result<Type> ReduceNd(const OpView& op);
Result<Type> ArgReduce(const OpView& op);
Result<Type> TopK(const OpView& op);
Result<Type> NonZero(const OpView& op);
Result<Type> FlattenTo2d(const OpView& op);
Result<Type> Squeeze(const OpView& op);
Result<Type> ExpandDims(const OpView& op);
Result<Type> ReshapeNd(const OpView& op);
Result<Type> Transpose(const OpView& op);
Result<Type> ConcatNd(const OpView& op);
Result<Type> Stack(const OpView& op);
Result<Type> SliceNd(const OpView& op);
Result<Type> SlidingWindows(const OpView& op);
Result<Type> SliceBySize(const OpView& op);
Result<Type> ConstantPad(const OpView& op);
Result<Type> Tile(const OpView& op);
Result<Type> Gather(const OpView& op);
Result<Type> GatherNd(const OpView& op);
Result<Type> OneHot(const OpView& op);
Result<Type> GetShape(const OpView& op);
Result<Type> Range(const OpView& op);
Result<Type> Categorical(const OpView& op);
Result<Types> SplitNd(const OpView& op);
Result<Types> Suppression(const OpView& op);
Result<Types> Branch(const OpView& op);

// A type for each result, where the last of `types` serves for all that follow. Nothing, if the
// shapes are known already: a compiled network states its shapes, and omits some parameters.
Result<Types> ForEachResult(const OpView& op, Result<Types> types);

template <Result<Types> (*Function)(const OpView&)>
Result<Types> Each(const OpView& op) {
  return ForEachResult(op, Function(op));
}

template <Result<Type> (*Function)(const OpView&)>
Result<Types> One(const OpView& op) {
  return ForEachResult(op, Single(Function(op)));
}

}  // namespace seamline::nn
