// Resizing, warping, cropping and non-maximum suppression.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "ir/eval/kernels/sampling.h"
#include "ir/eval/mil/evaluators.h"

namespace seamline::eval {
namespace {

enum class Corners : uint8_t { kDefault, kStrictlyAligned, kAligned, kOffset, kUnaligned };

Corners MilCorners(const Call& c) {
  return static_cast<Corners>(c.Choice(
      "sampling_mode",
      {"DEFAULT", "STRICT_ALIGN_CORNERS", "ALIGN_CORNERS", "OFFSET_CORNERS", "UNALIGN_CORNERS"}));
}

// Where the i-th of `count` samples lies on an axis of `size`.
double SamplePosition(Corners corners, double i, double size, double count) {
  double position = i * size / count;
  if (corners == Corners::kUnaligned) position = (i + 0.5) * size / count - 0.5;
  if (corners == Corners::kOffset) position = (i + 0.5) * std::max(size - 1, 1.0) / count;
  if (corners == Corners::kAligned || corners == Corners::kStrictlyAligned) {
    const double only = corners == Corners::kAligned ? (size - 1) / 2 : 0;
    position = count > 1 ? i * (size - 1) / (count - 1) : only;
  }
  return std::min(std::max(position, std::min(size - 1, 0.0)), std::max(size - 1, 0.0));
}

// `position` takes an axis, an index, and the axis's old and new sizes.
Array MilResized(const Call& c, Interpolation interpolation,
                 llvm::function_ref<double(int64_t, double, double, double)> position) {
  Array x = c["x"];
  Require(c.dims().size() == x.dims.size(), "must keep the rank");
  for (int64_t axis = -1; axis >= -x.rank(); --axis) {
    const int64_t size = x.dim(axis);
    const int64_t count = c.dims()[x.axis(axis)];
    if (size == count) continue;
    const auto at = [&](double i) {
      return position(axis, i, static_cast<double>(size), static_cast<double>(count));
    };
    x = ResizeAxis(x, axis, count, at, {interpolation});
  }
  return x;
}

Array MilResizeBy(const Call& c, Corners corners, bool nearest) {
  // The nearest element is the one that a position falls in, or rounds to.
  const double shift = nearest && corners != Corners::kDefault ? 0.5 : 0;
  return MilResized(c, nearest ? Interpolation::kNearest : Interpolation::kLinear,
                    [&](int64_t, double i, double size, double count) {
                      return SamplePosition(corners, i, size, count) + shift;
                    });
}

// A converter that wants a given size nudges the factor just past it. Any other factor is the
// user's own, and sets the step.
Array MilUpsampleNearest(const Call& c) {
  return MilResized(
      c, Interpolation::kNearest, [&](int64_t axis, double i, double size, double count) {
        const double factor = c.Number(axis == -1 ? "scale_factor_width" : "scale_factor_height");
        return std::abs(factor * size - count) < 0.01 ? i * size / count : i / factor + 1e-6;
      });
}

Array MilUpsampleBilinear(const Call& c) {
  if (c.Flag("align_corners")) return MilResizeBy(c, Corners::kStrictlyAligned, false);
  const bool centred = c.Int("half_pixel_centers", 1) != 0;
  return MilResizeBy(c, centred ? Corners::kUnaligned : Corners::kDefault, false);
}

// At `xs` and `ys`, which are in the op's own kind of coordinates.
Array MilSampled(const Call& c, const Array& xs, const Array& ys) {
  const Array x = c["x"];
  const size_t kind = c.Choice("coordinates_mode", {"normalized_minus_one_to_one",
                                                    "normalized_zero_to_one", "unnormalized"});
  const auto pixels = [&](const Array& at, int64_t axis) {
    if (kind == 2) return at;
    return Unnormalised(kind == 1 ? Map({"linear_activation", 2, -1}, at, DType::kFp64) : at,
                        x.dim(axis), c.Flag("align_corners"));
  };
  const size_t border = c.Choice("padding_mode", {"constant", "border", "reflection", "symmetric"});
  const Sampling how = {c.Choice("sampling_mode", {"bilinear", "nearest"}) == 1,
                        static_cast<Border>(border), c.Number("padding_value", 0)};
  return SampleImage(x, pixels(ys, -2), pixels(xs, -1), how, c.dtype());
}

Array MilAffine(const Call& c) {
  const auto evenly = [&](std::string_view name) {
    const int64_t count = c.Int(name);
    const auto steps = static_cast<double>(c.Flag("align_corners") ? count - 1 : count);
    const double step = count > 1 ? 2 / steps : 0;
    return Range(count, -step * static_cast<double>(count - 1) / 2, step);
  };
  const Array matrix = Reshape(c["transform_matrix"], {-1, 6, 1, 1});
  const auto coordinate = [&](int64_t first) {
    const auto term = [&](int64_t at, const Array& factor) {
      return Combine(Arithmetic::kMul, Pick(matrix, 1, first + at), factor, DType::kFp64);
    };
    const Array down = Combine(Arithmetic::kAdd, term(1, AddAxis(evenly("output_height"), 1)),
                               Pick(matrix, 1, first + 2), DType::kFp64);
    return Combine(Arithmetic::kAdd, term(0, evenly("output_width")), down, DType::kFp64);
  };
  return MilSampled(c, coordinate(0), coordinate(3));
}

// Before iOS 17 a box is called `roi`, and starts with its image's number or applies to all images.
Array MilCropResize(const Call& c) {
  const Array x = c["x"];
  Array boxes = c.Has("roi") ? c["roi"] : c["boxes"];
  const int64_t count = boxes.dim(0);
  boxes = Reshape(boxes, {count, c.Has("roi") ? boxes.dim(2) : 4});
  Array images = c.Has("box_indices") ? c["box_indices"] : Range(count, 0, 1);
  const bool numbered = boxes.dims[1] == 5;
  if (numbered) images = Pick(boxes, 1, 0);
  const bool for_all = c.Has("roi") && !numbered;
  boxes = Slice(boxes, 1, numbered ? 1 : 0, 4);
  const size_t layout =
      c.Choice("box_coordinate_mode", {"CORNERS_HEIGHT_FIRST", "CORNERS_WIDTH_FIRST",
                                       "CENTER_SIZE_HEIGHT_FIRST", "CENTER_SIZE_WIDTH_FIRST"});
  const std::vector<double> corners = (layout >= 2 ? CornersOf(boxes) : boxes).Doubles();
  const std::vector<int64_t> numbers = Expand(images, {count}).Ints();
  const Dims target = {c.Int("target_height"), c.Int("target_width")};
  const Corners mode = MilCorners(c);
  const Array out =
      Array::Empty(c.dtype(), {count, for_all ? x.dim(0) : 1, x.dim(1), target[0], target[1]});
  for (int64_t box = 0; box < count; ++box) {
    const auto positions = [&](int64_t axis) {
      double scale = c.Number("spatial_scale");
      if (c.Flag("normalized_coordinates")) scale *= static_cast<double>(x.dim(axis + 2) - 1);
      const double* ends = &corners[4 * box + (layout % 2 == 0 ? axis : 1 - axis)];
      std::vector<double> at = Range(target[axis], 0, 1).Doubles();
      for (double& i : at) {
        i = scale * ends[0] + SamplePosition(mode, i, scale * (ends[2] - ends[0]) + 1,
                                             static_cast<double>(target[axis]));
      }
      return Along(Array::OfDoubles({target[axis]}, at), axis + 1, 3);
    };
    Copy(SampleImage(for_all ? x : Slice(x, 0, numbers[box], 1),
                     Expand(positions(0), {1, target[0], target[1]}), positions(1),
                     {.constant = c.Number("pad_value", 0)}, c.dtype()),
         Pick(out, 0, box));
  }
  return c.Has("roi") ? out : Pick(out, 1, 0);
}

// iOS 17 moved the boxes to the last axis, and dropped the score threshold and the count.
Data MilSuppression(const Call& c) {
  const bool is_old = c.Has("score_threshold");
  const auto old_order = [&](const Array& x) { return is_old ? x : Transposed(x); };
  const Array boxes = old_order(c["boxes"]);
  const Array scores = old_order(c["scores"]);
  Require(boxes.rank() == 3 && scores.rank() == 3, "needs boxes and scores of rank 3");
  const int64_t batch = scores.dims[0];
  const int64_t most = c.Int("max_boxes");
  const auto filled = [&](Axes dims, double value) {
    return Clone(Array::Full(DType::kFp64, dims, value), DType::kFp64);
  };
  const Array out[] = {filled({batch, most, 4}, 0), filled({batch, most, scores.dims[2]}, 0),
                       filled({batch, most}, -1), filled({batch}, 0)};
  for (int64_t n = 0; n < batch; ++n) {
    const Array best = Reduce(Reduction::kMax, Pick(scores, 0, n), {1}, DType::kFp64);
    const std::vector<double> values = best.Doubles();
    std::vector<int64_t> order = SortedPositions(best, 0, best.dims[0], false).Ints();
    const double least = c.Number("score_threshold", -HUGE_VAL);
    llvm::erase_if(order, [&](int64_t box) { return values[box] < least; });
    std::vector<int64_t> classes;
    if (c.Flag("per_class_suppression")) {
      classes = Reduce(Reduction::kArgMax, Pick(scores, 0, n), {1}, DType::kInt64).Ints();
    }
    const std::vector<int64_t> kept = Suppress(CornersOf(Pick(boxes, 0, n)).Doubles(), order,
                                               classes, c.Number("iou_threshold"), most);
    const Array indices = Array::OfInts({std::ssize(kept)}, kept);
    const auto first = [&](const Array& all) {
      return Slice(Pick(all, 0, n), 0, 0, indices.size());
    };
    Copy(Gather(Pick(boxes, 0, n), indices, 0), first(out[0]));
    Copy(Gather(Pick(scores, 0, n), indices, 0), first(out[1]));
    Copy(indices, first(out[2]));
    Copy(Array::OfInts({}, {indices.size()}), Pick(out[3], 0, n));
  }
  return {old_order(out[0]), old_order(out[1]), out[2], out[3]};
}

}  // namespace

void AddMilImages(Evaluators& t) {
  t.Add("upsample_nearest_neighbor", MilUpsampleNearest);
  t.Add("upsample_bilinear", MilUpsampleBilinear);
  t.Add("resize_nearest_neighbor",
        [](const Call& c) { return MilResizeBy(c, Corners::kUnaligned, true); });
  t.Add("resize_bilinear", [](const Call& c) { return MilResizeBy(c, MilCorners(c), false); });
  t.Add("resize", [](const Call& c) {
    return MilResizeBy(c, MilCorners(c),
                       c.Choice("interpolation_mode", {"LINEAR", "NEAREST_NEIGHBOR"}) == 1);
  });
  t.Add("resample", [](const Call& c) {
    return MilSampled(c, Pick(c["coordinates"], -1, 0), Pick(c["coordinates"], -1, 1));
  });
  t.Add("affine", MilAffine);
  t.Add("crop_resize", MilCropResize);
  t.Add("non_maximum_suppression", MilSuppression);
}

}  // namespace seamline::eval
