#include "ir/eval/kernels/sampling.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/scratch.h"
#include "ir/eval/parallel.h"
#include "ir/eval/rows.h"

namespace seamline::eval {
namespace {

struct Tap {
  int64_t at;  // -1 for the constant
  float weight;
};

// Safe for any position, however wild.
int64_t WholePart(double position) {
  return std::isnan(position) ? 0 : static_cast<int64_t>(std::clamp(position, -0x1p40, 0x1p40));
}

double CubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return a * (((distance - 5) * distance + 8) * distance - 4);
}

void AddTaps(double position, int64_t size, const Resizing& how, std::vector<Tap>& taps) {
  const double floor = std::floor(position);
  const auto inside = [&](int64_t at) { return std::clamp<int64_t>(at, 0, size - 1); };
  if (how.interpolation == Interpolation::kNearest) {
    return taps.push_back({inside(WholePart(floor)), 1});
  }
  const int reach = how.interpolation == Interpolation::kCubic ? 2 : 1;
  const size_t first = taps.size();
  float total = 0;
  for (int step = 1 - reach; step <= reach; ++step) {
    const double distance = std::abs(floor + step - position);
    const int64_t at = WholePart(floor) + step;
    const double weight = reach == 2 ? CubicWeight(distance, how.cubic) : 1 - distance;
    const bool counts = !how.exclude_outside || at == inside(at);
    taps.push_back({inside(at), counts ? static_cast<float>(weight) : 0});
    total += taps.back().weight;
  }
  for (size_t i = first; how.exclude_outside && i < taps.size(); ++i) taps[i].weight /= total;
}

// The two neighbours of a position.
std::array<Tap, 2> Neighbours(double position, int64_t size, const Sampling& how) {
  const double floor = how.nearest ? std::nearbyint(position) : std::floor(position);
  const float share = how.nearest ? 0 : static_cast<float>(position - floor);
  return {Tap{BorderIndex(how.border, WholePart(floor), size), 1 - share},
          Tap{BorderIndex(how.border, WholePart(floor) + 1, size), share}};
}

double Overlap(const double* a, const double* b) {
  double shared = 1;
  for (const int axis : {0, 1}) {
    const auto [low_a, high_a] = std::minmax(a[axis], a[axis + 2]);
    const auto [low_b, high_b] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0);
  }
  const auto area = [](const double* box) {
    return std::abs((box[2] - box[0]) * (box[3] - box[1]));
  };
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

}  // namespace

Array ResizeAxis(const Array& x, int64_t axis, int64_t count,
                 llvm::function_ref<double(double)> position, const Resizing& how) {
  const size_t along = x.axis(axis);
  const int64_t size = x.dims[along];
  Dims dims = x.dims;
  dims[along] = count;
  Array out = Array::Empty(DType::kFp32, dims);
  if (out.size() == 0) return out;
  Require(size > 0, "cannot resize an empty tensor");
  std::vector<Tap> taps;
  bool is_same = count == size;
  for (int64_t i = 0; i < count; ++i) {
    const auto index = static_cast<double>(i);
    is_same = is_same && position(index) == index;
    AddTaps(position(index), size, how, taps);
  }
  if (is_same) return x;
  const int64_t each = std::ssize(taps) / count;
  const int64_t inner = Product(Axes(dims).drop_front(along + 1));
  const Array source = Convert(x, DType::kFp32);
  ParallelFor(out.size() / (count * inner), count * inner * each, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      const float* in = source.as<float>() + outer * size * inner;
      float* sums = out.as<float>() + outer * count * inner;
      std::fill_n(sums, count * inner, 0.0F);
      for (int64_t i = 0; i < count; ++i, sums += inner) {
        for (const Tap tap : llvm::ArrayRef<Tap>(taps).slice(i * each, each)) {
          if (tap.weight == 0) continue;
          for (int64_t j = 0; j < inner; ++j) sums[j] += tap.weight * in[tap.at * inner + j];
        }
      }
    }
  });
  return out;
}

Array SampleImage(const Array& x, const Array& rows, const Array& columns, const Sampling& how,
                  DType dtype) {
  const std::optional<Dims> both = Broadcast(rows.dims, columns.dims);
  Require(x.rank() == 4 && x.dims[2] > 0 && x.dims[3] > 0 && both && both->size() == 3,
          "needs an image of rank 4, and a position for each pixel of the result");
  const Dims grid = {x.dims[0], (*both)[1], (*both)[2]};
  Array out = Array::Empty(dtype, {grid[0], x.dims[1], grid[1], grid[2]});
  const Array ys = Convert(Expand(rows, grid), DType::kFp64);
  const Array xs = Convert(Expand(columns, grid), DType::kFp64);
  const Array source = Convert(x, DType::kFp32);
  const int64_t channels = x.dims[1];
  const int64_t size = x.dims[2] * x.dims[3];
  const int64_t count = grid[1] * grid[2];
  const auto constant = static_cast<float>(how.constant);
  ParallelFor(grid[0] * grid[1], 8 * channels * grid[2], [&](int64_t begin, int64_t end) {
    Scratch scratch;
    float* sums = scratch.Get(grid[2]);
    std::vector<std::pair<int64_t, Tap>> taps;  // each with its column of the result
    for (int64_t line = begin; line < end; ++line) {
      taps.clear();
      for (int64_t i = 0; i < grid[2]; ++i) {
        for (const Tap y : Neighbours(ys.as<double>()[line * grid[2] + i], x.dims[2], how)) {
          for (const Tap z : Neighbours(xs.as<double>()[line * grid[2] + i], x.dims[3], how)) {
            const int64_t at = y.at < 0 || z.at < 0 ? -1 : y.at * x.dims[3] + z.at;
            if (y.weight * z.weight != 0) taps.emplace_back(i, Tap{at, y.weight * z.weight});
          }
        }
      }
      for (int64_t channel = 0; channel < channels; ++channel) {
        const int64_t plane = line / grid[1] * channels + channel;
        const float* in = source.as<float>() + plane * size;
        std::fill_n(sums, grid[2], 0.0F);
        for (const auto& [i, tap] : taps)
          sums[i] += tap.weight * (tap.at < 0 ? constant : in[tap.at]);
        StoreRow(sums, grid[2], RowAt(out, plane * count + line % grid[1] * grid[2]));
      }
    }
  });
  return out;
}

Array Unnormalised(const Array& coordinates, int64_t size, bool align_corners) {
  const double middle = static_cast<double>(size - 1) / 2;
  return Map({"linear_activation", align_corners ? middle : middle + 0.5, middle}, coordinates,
             DType::kFp64);
}

std::vector<int64_t> Suppress(llvm::ArrayRef<double> boxes, llvm::ArrayRef<int64_t> candidates,
                              llvm::ArrayRef<int64_t> classes, double overlap, int64_t most) {
  std::vector<int64_t> kept;
  for (const int64_t box : candidates) {
    if (std::ssize(kept) >= most) break;
    Require(4 * box < std::ssize(boxes), "has more scores than boxes");
    const auto covers = [&](int64_t other) {
      return (classes.empty() || classes[box] == classes[other]) &&
             Overlap(&boxes[4 * box], &boxes[4 * other]) > overlap;
    };
    if (llvm::none_of(kept, covers)) kept.push_back(box);
  }
  return kept;
}

Array CornersOf(const Array& centred) {
  const Array centre = Slice(centred, -1, 0, 2);
  const Array half = Map({"linear_activation", 0.5}, Slice(centred, -1, 2, 2), DType::kFp64);
  return Concat({Combine(Arithmetic::kSub, centre, half, DType::kFp64),
                 Combine(Arithmetic::kAdd, centre, half, DType::kFp64)},
                -1);
}

}  // namespace seamline::eval
