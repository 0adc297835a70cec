// Ops that make, reshape, reorder, cut, join, gather and scatter tensors, and those on sequences.
#include "ir/eval/kernels/movement.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <vector>

#include "ir/eval/onnx/evaluators.h"
#include "ir/ops/onnx/shapes.h"

namespace seamline::eval {
namespace {

Array OnnxTranspose(const Call& c) {
  if (c.Has("perm")) return Transpose(c[0], c.Ints("perm"));
  Dims perm = Iota(0, c[0].rank());
  std::reverse(perm.begin(), perm.end());
  return Transpose(c[0], perm);
}

std::vector<Array> OnnxParts(const Array& x, int64_t axis, llvm::ArrayRef<int64_t> sizes) {
  std::vector<Array> parts;
  parts.reserve(sizes.size());
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(Slice(x, axis, start, size));
    start += size;
  }
  return parts;
}

Data OnnxSplit(const Call& c) {
  Dims sizes;
  for (size_t i = 0; i < c.results(); ++i) {
    sizes.push_back(DimAt(c.op().ResultType(i), c.Int("axis")));
  }
  const std::vector<Array> parts = OnnxParts(c[0], c.Int("axis"), sizes);
  return Data(parts.begin(), parts.end());
}

// ONNX Runtime skips an empty tensor, whatever its other sizes.
Array OnnxConcat(const Call& c) {
  std::vector<Array> parts = c.All("inputs");
  llvm::erase_if(parts, [](const Array& part) { return part.size() == 0; });
  return parts.empty() ? Reshape(c[0], c.dims()) : Concat(parts, c.Int("axis", 1));
}

Array OnnxPad(const Call& c) {
  constexpr Border kBorders[] = {Border::kConstant, Border::kReplicate, Border::kReflect,
                                 Border::kWrap};
  const Array x = c[0];
  const Dims axes = c.Has("axes") ? Joined({c.Ints("axes")}) : Iota(0, x.rank());
  const std::vector<int64_t> pads = c.Ints("pads", 2 * std::ssize(axes), 0);
  Dims before(x.dims.size(), 0);
  Dims after = before;
  for (size_t i = 0; i < axes.size(); ++i) {
    before[x.axis(axes[i])] = pads[i];
    after[x.axis(axes[i])] = pads[axes.size() + i];
  }
  return Pad(x, before, after, kBorders[c.Choice("mode", {"constant", "edge", "reflect", "wrap"})],
             c.Number("constant_value", c.Number("value", 0)));
}

Merge OnnxMerge(const Call& c) {
  using enum Arithmetic;
  constexpr Merge kMerges[] = {std::nullopt, kAdd, kMul, kMax, kMin};
  return kMerges[c.Choice("reduction", {"none", "add", "mul", "max", "min"})];
}

Array OnnxOneHot(const Call& c) {
  const int64_t depth = c.Int("depth");
  std::vector<int64_t> indices = c[0].Ints();
  for (int64_t& index : indices) index += index < 0 ? depth : 0;
  return OneHot(Array::OfInts(c[0].dims, indices), depth, c.Int("axis"), Pick(c["values"], 0, 1),
                Pick(c["values"], 0, 0), c.dtype());
}

Data OnnxDropout(const Call& c) {
  Require(!c.Flag("training_mode") || c.Number("ratio", 0.5) == 0,
          "Seamline cannot compute it in training mode");
  return {c[0], Array::Full(DType::kBool, c[0].dims, 1)};
}

// `position` may lie up to `extra` places past the last element, which is also its default.
ptrdiff_t PositionIn(const Call& c, const std::vector<Array>& list, int64_t extra) {
  const int64_t size = std::ssize(list);
  const int64_t at = c.Int("position", size - 1 + extra);
  if (at < -size || at >= size + extra)
    Throw("the position {} is outside a sequence of {}", at, size);
  return at < 0 ? at + size : at;
}

Data OnnxSplitToSequence(const Call& c) {
  const int64_t axis = c.Int("axis");
  std::vector<int64_t> sizes;
  if (c.Has("split") && c["split"].rank() > 0) {
    sizes = c.Ints("split");
  } else {
    const int64_t chunk = std::max<int64_t>(c.Int("split", 1), 1);
    for (int64_t left = c[0].dim(axis); left > 0; left -= chunk) {
      sizes.push_back(std::min(left, chunk));
    }
  }
  std::vector<Array> parts = OnnxParts(c[0], axis, sizes);
  if (!c.Has("split") && !c.Flag("keepdims")) {
    for (Array& part : parts) part = Pick(part, axis, 0);
  }
  return {Datum::List(std::move(parts))};
}

void AddOnnxSequences(Evaluators& t) {
  static constexpr std::string_view kList = "input_sequence";
  t.Add("SequenceEmpty", [](const Call&) { return Data{Datum::List({})}; });
  t.Add("SequenceConstruct", [](const Call& c) { return Data{Datum::List(c.All("inputs"))}; });
  t.Add("SequenceLength",
        [](const Call& c) { return Array::OfInts({}, {std::ssize(c.List(kList))}); });
  t.Add("SequenceAt", [](const Call& c) { return c.List(kList)[PositionIn(c, c.List(kList), 0)]; });
  t.Add("SequenceInsert", [](const Call& c) {
    std::vector<Array> list = c.List(kList);
    list.insert(list.begin() + PositionIn(c, list, 1), c["tensor"]);
    return Data{Datum::List(std::move(list))};
  });
  t.Add("SequenceErase", [](const Call& c) {
    std::vector<Array> list = c.List(kList);
    list.erase(list.begin() + PositionIn(c, list, 0));
    return Data{Datum::List(std::move(list))};
  });
  t.Add("SplitToSequence", OnnxSplitToSequence);
  t.Add("ConcatFromSequence", [](const Call& c) {
    return (c.Flag("new_axis") ? Stack : Concat)(c.List(kList), c.Int("axis"));
  });
}

void AddOnnxIndexing(Evaluators& t) {
  t.Add("Gather", [](const Call& c) { return Gather(c[0], c[1], c.Int("axis")); });
  t.Add("GatherElements", [](const Call& c) { return GatherElements(c[0], c[1], c.Int("axis")); });
  t.Add("GatherND", [](const Call& c) { return GatherNd(c[0], c[1], c.Int("batch_dims")); });
  t.Add("Scatter ScatterElements", [](const Call& c) {
    return ScatterElements(c[0], c[1], c[2], c.Int("axis"), OnnxMerge(c));
  });
  t.Add("ScatterND", [](const Call& c) { return ScatterNd(c[0], c[1], c[2], OnnxMerge(c)); });
  t.Add("NonZero", [](const Call& c) {
    return Transposed(NonZero(c[0].rank() == 0 ? AddAxis(c[0], 0) : c[0]));
  });
  t.Add("Compress", [](const Call& c) {
    return Gather(c.Has("axis") ? c[0] : Reshape(c[0], {-1}), Pick(NonZero(c[1]), 1, 0),
                  c.Int("axis", 0));
  });
}

// Shape and Size need only their operand's type, and an unknown size stays unknown.
void AddOnnxSources(Evaluators& t) {
  t.Add("Shape", [](const Call& c) {
    Require(onnx::TypeAt(c.op(), 0).ranked, "the rank is unknown");
    Dims sizes = onnx::SelectedSizes(c.op());
    for (int64_t& size : sizes) {
      if (BitWidth(c.dtype()) < 64 && size > INT32_MAX) size = kUnknownDim;
    }
    return Array::OfInts({std::ssize(sizes)}, sizes);
  });
  t.Add("Size", [](const Call& c) {
    return Array::OfInts({}, {onnx::TypeAt(c.op(), 0).elements().value_or(kUnknownDim)});
  });
  t.Add("ConstantOfShape", [](const Call& c) {
    if (!c.Has("value")) return Array::Full(c.dtype(), c.dims(), 0);
    return Expand(Reshape(c["value"], {}), c.dims());
  });
  t.Add("Range", [](const Call& c) {
    return Range(Product(c.dims()), c.Number("start"), c.Number("delta"));
  });
  t.Add("OneHot", OnnxOneHot);
  t.Add("EyeLike", [](const Call& c) {
    const int64_t k = std::max(c.Int("k"), -INT64_MAX);
    return KeepBand(Array::Full(c.dtype(), c.dims(), 1), -k, k);
  });
}

}  // namespace

void AddOnnxMovement(Evaluators& t) {
  t.Add("Identity", [](const Call& c) { return Data{c.Operand("input")}; });
  t.Add("Dropout", OnnxDropout);
  t.Add("Reshape Flatten Squeeze Unsqueeze", [](const Call& c) { return Reshape(c[0], c.dims()); });
  t.Add("Transpose", OnnxTranspose);
  t.Add("DepthToSpace SpaceToDepth", [](const Call& c) {
    const auto move = c.name() == "DepthToSpace" ? DepthToSpace : SpaceToDepth;
    return move(c[0], c.Int("blocksize"), c.Choice("mode", {"DCR", "CRD"}) == 1);
  });
  t.Add("ReverseSequence", [](const Call& c) {
    return ReverseSequences(c[0], c[1], c.Int("time_axis", 0), c.Int("batch_axis", 1));
  });
  t.Add("Slice", [](const Call& c) { return SliceAll(c[0], Must(onnx::SliceRanges(c.op()))); });
  t.Add("Split", OnnxSplit);
  t.Add("Concat", OnnxConcat);
  t.Add("Pad", OnnxPad);
  t.Add("Tile", [](const Call& c) { return Tile(c[0], c.dims()); });
  t.Add("Expand", [](const Call& c) { return Expand(c[0], c.dims()); });
  AddOnnxIndexing(t);
  AddOnnxSources(t);
  AddOnnxSequences(t);
}

}  // namespace seamline::eval
