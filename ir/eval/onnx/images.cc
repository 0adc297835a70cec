// Resizing, warping and non-maximum suppression.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "ir/eval/kernels/sampling.h"
#include "ir/eval/onnx/evaluators.h"

namespace seamline::eval {
namespace {

enum class Transform : uint8_t { kHalfPixel, kSymmetric, kPytorch, kAligned, kAsymmetric, kTf };

// In float, as ONNX Runtime has it: a nearest neighbour hangs on the last bit.
float SourcePosition(Transform transform, float i, float size, float count, float scale) {
  const float centred = (i + 0.5F) / scale - 0.5F;
  switch (transform) {
      // clang-format off
    case Transform::kHalfPixel: return centred;
    case Transform::kSymmetric: return size / 2 * (1 - count / (scale * size)) + centred;
    case Transform::kPytorch: return count > 1 ? centred : 0;
    case Transform::kAligned: return count > 1 ? i * (size - 1) / (count - 1) : 0;
    case Transform::kAsymmetric: return i / scale;
    case Transform::kTf: break;
      // clang-format on
  }
  return (i + 0.5F) / scale;
}

double Rounded(size_t mode, double position) {
  if (mode == 0) return std::ceil(position - 0.5);
  if (mode == 1) return std::floor(position + 0.5);
  return mode == 2 ? std::floor(position) : std::ceil(position);
}

// One for each axis of the input.
std::vector<float> ResizeScales(const Call& c) {
  const Array x = c[0];
  const Dims axes = c.Has("axes") ? Joined({c.Ints("axes")}) : Iota(0, x.rank());
  const bool by_sizes = c.Has("sizes") && c["sizes"].size() > 0;
  const std::vector<double> stated =
      Expand(c[by_sizes ? "sizes" : "scales"], {std::ssize(axes)}).Doubles();
  std::vector<float> listed(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    listed[i] = static_cast<float>(stated[i]) / static_cast<float>(by_sizes ? x.dim(axes[i]) : 1);
  }
  const size_t policy =
      c.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (by_sizes && policy != 0) {
    listed.assign(axes.size(), policy == 1 ? std::ranges::min(listed) : std::ranges::max(listed));
  }
  std::vector<float> scales(x.dims.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) scales[x.axis(axes[i])] = listed[i];
  return scales;
}

Array OnnxResize(const Call& c) {
  Require(!c.Flag("antialias"), "Seamline cannot compute it with antialias");
  const bool is_old = c.name() == "Upsample" || c.Int("opset") < 11;
  const auto transform = is_old ? Transform::kAsymmetric
                                : static_cast<Transform>(c.Choice(
                                      "coordinate_transformation_mode",
                                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                       "align_corners", "asymmetric", "tf_half_pixel_for_nn"}));
  const size_t mode = c.Choice("mode", {"nearest", "linear", "cubic", "bilinear"});
  const Resizing how = {mode == 3 ? Interpolation::kLinear : static_cast<Interpolation>(mode),
                        c.Number("cubic_coeff_a", -0.75), c.Flag("exclude_outside")};
  const std::vector<float> scales = ResizeScales(c);
  size_t rounding =
      c.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  Array x = c[0];
  for (int64_t axis = x.rank(); axis-- > 0;) {
    const int64_t count = c.dims()[axis];
    if (scales[axis] == 1 && count == x.dims[axis]) continue;
    if (is_old) rounding = scales[axis] < 1 ? 3 : 2;
    const auto position = [&](double i) {
      const double at =
          SourcePosition(transform, static_cast<float>(i), static_cast<float>(x.dims[axis]),
                         static_cast<float>(count), scales[axis]);
      return mode == 0 ? Rounded(rounding, at) : at;
    };
    x = ResizeAxis(x, axis, count, position, how);
  }
  return x;
}

Array OnnxGridSample(const Call& c) {
  const Array x = c[0];
  Require(x.rank() == 4, "Seamline computes it only for two spatial axes");
  const bool aligned = c.Flag("align_corners");
  const Border borders[] = {Border::kConstant, Border::kReplicate,
                            aligned ? Border::kReflect : Border::kSymmetric};
  const Sampling how = {c.Choice("mode", {"nearest", "linear", "bilinear"}) == 0,
                        borders[c.Choice("padding_mode", {"zeros", "border", "reflection"})]};
  return SampleImage(x, Unnormalised(Pick(c[1], -1, 1), x.dim(-2), aligned),
                     Unnormalised(Pick(c[1], -1, 0), x.dim(-1), aligned), how, c.dtype());
}

Array OnnxSuppression(const Call& c) {
  const Array boxes = c.Flag("center_point_box") ? CornersOf(c["boxes"]) : c["boxes"];
  const Array scores = c["scores"];
  Require(boxes.rank() == 3 && scores.rank() == 3, "needs boxes and scores of rank 3");
  const double least = c.Number("score_threshold", -HUGE_VAL);
  std::vector<int64_t> rows;
  for (int64_t n = 0; n < scores.dims[0]; ++n) {
    const std::vector<double> corners = Pick(boxes, 0, n).Doubles();
    for (int64_t kind = 0; kind < scores.dims[1]; ++kind) {
      const Array lane = Pick(Pick(scores, 0, n), 0, kind);
      const std::vector<double> values = lane.Doubles();
      std::vector<int64_t> order = SortedPositions(lane, 0, lane.size(), false).Ints();
      llvm::erase_if(order, [&](int64_t box) { return !(values[box] > least); });
      for (const int64_t box : Suppress(corners, order, {}, c.Number("iou_threshold", 0),
                                        c.Int("max_output_boxes_per_class", 0))) {
        rows.insert(rows.end(), {n, kind, box});
      }
    }
  }
  return Array::OfInts({std::ssize(rows) / 3, 3}, rows);
}

}  // namespace

void AddOnnxImages(Evaluators& t) {
  t.Add("Resize Upsample", OnnxResize);
  t.Add("GridSample", OnnxGridSample);
  t.Add("NonMaxSuppression", OnnxSuppression);
}

}  // namespace seamline::eval
