#include "ir/eval/kernels/windows.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/scratch.h"
#include "ir/eval/parallel.h"
#include "ir/eval/rows.h"
#include "ir/eval/simd/simd.h"

namespace seamline::eval {
namespace {

int64_t CeilDiv(int64_t a, int64_t b) { return a >= 0 ? (a + b - 1) / b : -(-a / b); }

// A window, with the size of the axis that it slides along and how many places it takes there.
struct Slide : Window {
  // Where one tap of the window lies at one of its places.
  int64_t At(int64_t place, int64_t tap) const { return place * stride + tap * dilation - before; }
  bool Inside(int64_t at) const { return at >= 0 && at < size; }
  // The places at which that tap is not in the padding.
  std::pair<int64_t, int64_t> Places(int64_t tap) const {
    const int64_t begin = std::clamp<int64_t>(CeilDiv(-At(0, tap), stride), 0, count);
    return {begin, std::clamp(CeilDiv(size - At(0, tap), stride), begin, count)};
  }
  // The taps at one place that lie from `low` up to `high`.
  std::pair<int64_t, int64_t> Taps(int64_t place, int64_t low, int64_t high) const {
    const int64_t begin = std::clamp<int64_t>(CeilDiv(low - At(place, 0), dilation), 0, kernel);
    return {begin, std::clamp(CeilDiv(high - At(place, 0), dilation), begin, kernel)};
  }

  int64_t size = 1;
  int64_t count = 1;
};

// Always three axes: with fewer, the first ones have size 1.
struct Volume {
  Volume(const Windows& windows, Axes sizes, Axes counts) {
    Require(!windows.empty() && windows.size() <= 3 && sizes.size() == windows.size() + 2 &&
                counts.size() == sizes.size() && sizes[0] == counts[0],
            "needs one to three spatial axes");
    Slide* slides[] = {&d, &h, &w};
    for (size_t i = 0; i < windows.size(); ++i) {
      const Window& window = windows[i];
      const auto within = [](int64_t value, int64_t low) {
        return value >= low && value < (1 << 24);
      };
      Require(within(window.kernel, 1) && within(window.stride, 1) && within(window.dilation, 1) &&
                  within(window.before, -(1 << 24)) && within(window.after, -(1 << 24)),
              "its kernel, strides, dilations or padding are out of range");
      *slides[3 - windows.size() + i] = {window, sizes[i + 2], counts[i + 2]};
    }
  }

  int64_t taps() const { return d.kernel * h.kernel * w.kernel; }
  int64_t size() const { return d.size * h.size * w.size; }
  int64_t count() const { return d.count * h.count * w.count; }

  // For one tap and the places from `begin` to `end`, calls `run` with each stretch of places at
  // which the tap is inside: its first place, where that tap lies, and its length.
  template <typename Run>
  void ForEachRun(int64_t tap, int64_t begin, int64_t end, Run run) const {
    const int64_t tap_w = tap % w.kernel;
    const int64_t tap_h = tap / w.kernel % h.kernel;
    const int64_t tap_d = tap / w.kernel / h.kernel;
    const auto [first, last] = w.Places(tap_w);
    for (int64_t line = begin / w.count; line * w.count < end; ++line) {
      const int64_t z = d.At(line / h.count, tap_d);
      const int64_t y = h.At(line % h.count, tap_h);
      const int64_t from = std::max(first, begin - line * w.count);
      const int64_t to = std::min(last, end - line * w.count);
      if (!d.Inside(z) || !h.Inside(y) || from >= to) continue;
      run(line * w.count + from, (z * h.size + y) * w.size + w.At(from, tap_w), to - from);
    }
  }

  Slide d;
  Slide h;
  Slide w;
};

struct Convolution {
  Array x;       // dense
  Array weight;  // dense floats
  Array bias;    // likewise
  Array out;
  Volume volume;
  int64_t groups;
};

// One input channel for each output, so there is no product worth a matrix. Each plane is padded
// and cut into one part for each phase of the strides. Every tap is then a fixed offset into those,
// and the whole plane is one long filter.
void ConvolvePlanes(const Convolution& c) {
  const Slide& h = c.volume.h;
  const Slide& w = c.volume.w;
  const int64_t width = w.count + (w.kernel - 1) * w.dilation / w.stride;
  const int64_t height = h.count + (h.kernel - 1) * h.dilation / h.stride;
  struct Line {
    int64_t from;
    int64_t to;
    int64_t length;
  };
  std::vector<Line> lines;
  std::vector<std::pair<int64_t, int64_t>> phases;
  std::vector<int64_t> offsets;
  for (int64_t tap = 0; tap < c.volume.taps(); ++tap) {
    const int64_t y = tap / w.kernel * h.dilation;
    const int64_t x = tap % w.kernel * w.dilation;
    const std::pair phase(y % h.stride, x % w.stride);
    const int64_t part = llvm::find(phases, phase) - phases.begin();
    offsets.push_back((part * height + y / h.stride) * width + x / w.stride);
    if (part < std::ssize(phases)) continue;
    phases.push_back(phase);
    const Slide across = {{.stride = w.stride, .before = w.before - phase.second}, w.size, width};
    const auto [begin, end] = across.Places(0);
    for (int64_t row = 0; row < height && begin < end; ++row) {
      const int64_t source = h.At(row, 0) + phase.first;
      if (!h.Inside(source)) continue;
      lines.push_back({source * w.size + across.At(begin, 0), (part * height + row) * width + begin,
                       end - begin});
    }
  }
  const int64_t channels = c.out.dims[1];
  const int64_t length = (h.count - 1) * width + w.count;
  const int64_t padded_size = Product({std::ssize(phases), height, width}) + kFilterBlock;
  const int64_t size = c.volume.size();
  const int64_t count = c.volume.count();
  ParallelFor(c.out.dims[0] * channels, 4 * count, [&](int64_t begin, int64_t end) {
    Scratch scratch[4];
    float* padded = scratch[0].Get(padded_size);
    float* sums = scratch[1].Get(length + kFilterBlock);
    std::fill_n(padded, padded_size, 0.0F);
    for (int64_t plane = begin; plane < end; ++plane) {
      const Row source = RowAt(c.x, plane / (channels / c.groups) * size);
      const float* in = LoadRow(source, size, scratch[2].Get(size));
      for (const Line& line : lines) {
        if (w.stride == 1) {
          std::copy_n(in + line.from, line.length, padded + line.to);
          continue;
        }
        const auto copy = [from = in + line.from, to = padded + line.to,
                           n = line.length](auto stride) {
          for (int64_t i = 0; i < n; ++i) to[i] = from[i * stride];
        };
        // The usual stride, as a constant that the compiler can vectorise for.
        w.stride == 2 ? copy(std::integral_constant<int64_t, 2>()) : copy(w.stride);
      }
      const int64_t channel = plane % channels;
      BestSimd().filter(padded, offsets.data(), c.weight.as<float>() + channel * c.volume.taps(),
                        c.volume.taps(), c.bias.as<float>()[channel], sums, length);
      const Row target = RowAt(c.out, plane * count);
      float* out = OutputRow(target, scratch[3].Get(count));
      for (int64_t row = 0; row < h.count; ++row) {
        std::copy_n(sums + row * width, w.count, out + row * w.count);
      }
      StoreRow(out, count, target);
    }
  });
}

// The weights times a matrix with one column for each place of the window, built a tile at a time.
void ConvolveColumns(const Convolution& c) {
  constexpr int64_t kMostPlaces = 384;
  constexpr int64_t kMostOutputs = 256;
  constexpr int64_t kMostDepth = 576;
  const Volume& volume = c.volume;
  const int64_t inputs = c.x.dims[1] / c.groups;
  const int64_t outputs = c.out.dims[1] / c.groups;
  const int64_t depth = inputs * volume.taps();
  const int64_t across = CeilDiv(volume.count(), kMostPlaces);
  const int64_t down = CeilDiv(outputs, kMostOutputs);
  const int64_t cost = (std::min(outputs, kMostOutputs) / 8 + 1) * kMostPlaces * depth;
  ParallelFor(c.x.dims[0] * c.groups * across * down, cost, [&](int64_t begin, int64_t end) {
    Scratch scratch[2];
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t group = tile / (across * down);  // counted through the batch
      const int64_t first = tile / down % across * kMostPlaces;
      const int64_t row = tile % down * kMostOutputs;
      const int64_t channel = group % c.groups * outputs + row;
      Gemm p = {.rows = std::min(kMostOutputs, outputs - row),
                .columns = std::min(kMostPlaces, volume.count() - first),
                .a_stride = depth};
      p.b_stride = p.c_stride = p.columns;
      p.c = scratch[0].Get(p.rows * p.columns);
      for (int64_t i = 0; i < p.rows; ++i) {
        std::fill_n(p.c + i * p.columns, p.columns, c.bias.as<float>()[channel + i]);
      }
      for (int64_t k = 0; k < depth; k += kMostDepth) {
        p.depth = std::min(kMostDepth, depth - k);
        float* columns = scratch[1].Get(p.depth * p.columns);
        std::fill_n(columns, p.depth * p.columns, 0.0F);
        for (int64_t i = 0; i < p.depth; ++i) {
          const int64_t plane = (group * inputs + (k + i) / volume.taps()) * volume.size();
          volume.ForEachRun((k + i) % volume.taps(), first, first + p.columns,
                            [&](int64_t place, int64_t at, int64_t length) {
                              ReadRow(RowAt(c.x, plane + at, volume.w.stride), length,
                                      columns + i * p.columns + (place - first));
                            });
        }
        p.a = c.weight.as<float>() + channel * depth + k;
        p.b = columns;
        BestSimd().gemm(p);
      }
      for (int64_t i = 0; i < p.rows; ++i) {
        StoreRow(p.c + i * p.columns, p.columns,
                 RowAt(c.out, (group * outputs + row + i) * volume.count() + first));
      }
    }
  });
}

Array BiasOf(const Array& bias, int64_t channels) {
  const Array all = bias ? Reshape(bias, {-1}) : Array::Full(DType::kFp32, {}, 0);
  return Convert(Expand(all, {channels}), DType::kFp32);
}

void CheckFilters(const Array& weight, const Windows& windows, int64_t groups, int64_t whole,
                  int64_t grouped) {
  Dims expected = {whole, groups > 0 ? grouped / groups : 0};
  for (const Window& window : windows) expected.push_back(window.kernel);
  if (groups <= 0 || whole % groups != 0 || grouped % groups != 0 || weight.dims != expected) {
    Throw("a weight of {} does not fit its channels and {} groups", FormatDims(weight.dims),
          groups);
  }
}

float PoolWindow(Pooling pooling, const Volume& v, const float* in, const int64_t (&place)[3]) {
  const auto [z0, z1] = v.d.Taps(place[0], 0, v.d.size);
  const auto [y0, y1] = v.h.Taps(place[1], 0, v.h.size);
  const auto [x0, x1] = v.w.Taps(place[2], 0, v.w.size);
  double total = pooling == Pooling::kMax ? -HUGE_VAL : 0;
  for (int64_t z = z0; z < z1; ++z) {
    for (int64_t y = y0; y < y1; ++y) {
      const float* line = in + (v.d.At(place[0], z) * v.h.size + v.h.At(place[1], y)) * v.w.size;
      for (int64_t x = x0; x < x1; ++x) {
        const double value = line[v.w.At(place[2], x)];
        if (pooling == Pooling::kMax) {
          total = std::isnan(value) ? value : std::max(total, value);
        } else {
          total += pooling == Pooling::kL2   ? value * value
                   : pooling == Pooling::kL1 ? std::abs(value)
                                             : value;
        }
      }
    }
  }
  if (pooling == Pooling::kL2) total = std::sqrt(total);
  if (pooling == Pooling::kMean) total /= static_cast<double>((z1 - z0) * (y1 - y0) * (x1 - x0));
  if (pooling == Pooling::kMeanWithPadding) {
    // A last, partial window counts the stated padding, but not what lies beyond it.
    const int64_t* at = place;
    for (const Slide* slide : {&v.d, &v.h, &v.w}) {
      const auto [begin, end] = slide->Taps(*at++, -slide->before, slide->size + slide->after);
      total /= static_cast<double>(std::max<int64_t>(end - begin, 1));
    }
  }
  return static_cast<float>(total);
}

}  // namespace

Axes KernelOf(const Array& weight) {
  Require(weight.rank() >= 3, "needs a weight of rank 3 or more");
  return Axes(weight.dims).drop_front(2);
}

void PadToCover(Window& window, int64_t size, int64_t count, bool more_before) {
  const int64_t reach = AddDims(MultiplyDims(count - 1, window.stride),
                                MultiplyDims(window.kernel - 1, window.dilation));
  const int64_t total = std::max<int64_t>(reach - size + 1, 0);
  window.before = (total + (more_before ? 1 : 0)) / 2;
  window.after = total - window.before;
}

Array Convolve(const Array& x, const Array& weight, const Array& bias, const Windows& windows,
               int64_t groups, Axes dims, DType dtype) {
  const Volume volume(windows, x.dims, dims);
  CheckFilters(weight, windows, groups, dims[1], x.dims[1]);
  if (Product(dims) == 0) return Array::Empty(dtype, dims);
  const Array biases = BiasOf(bias, dims[1]);
  const int64_t inputs = x.dims[1] / groups;
  const bool is_pointwise = llvm::all_of(windows, [](const Window& window) {
    return window.kernel == 1 && window.stride == 1 && window.before == 0 && window.after == 0;
  });
  if (is_pointwise && inputs > 1) {
    return Reshape(
        MatMul(Reshape(weight, {groups, -1, inputs}), Reshape(x, {dims[0], groups, inputs, -1}),
               dtype, Reshape(biases, {groups, -1, 1})),
        dims);
  }
  const Convolution c = {Convert(x, x.dtype),
                         Convert(weight, DType::kFp32),
                         biases,
                         Array::Empty(dtype, dims),
                         volume,
                         groups};
  const bool is_depthwise = inputs == 1 && dims[1] / groups <= 4 && windows.size() < 3;
  (is_depthwise ? ConvolvePlanes : ConvolveColumns)(c);
  return c.out;
}

// The reverse of ConvolveColumns: a product gives the columns, which are added into place.
Array ConvolveTransposed(const Array& x, const Array& weight, const Array& bias,
                         const Windows& windows, int64_t groups, Axes dims, DType dtype) {
  const Volume volume(windows, dims, x.dims);
  CheckFilters(weight, windows, groups, x.dims[1], dims[1]);
  Array out = Array::Empty(dtype, dims);
  if (out.size() == 0) return out;
  const Array biases = BiasOf(bias, dims[1]);
  const int64_t inputs = x.dims[1] / groups;
  const int64_t outputs = dims[1] / groups;
  const int64_t taps = volume.taps();
  const Array filters = Transposed(Reshape(weight, {groups, inputs, outputs * taps}));
  const Array planes = Reshape(x, {dims[0] * groups, inputs, volume.count()});
  const int64_t most = CeilDiv(64, taps);  // output channels in one product
  const int64_t blocks = CeilDiv(outputs, most);
  const int64_t cost = most * taps * volume.count() * (inputs / 8 + 1);
  ParallelFor(dims[0] * groups * blocks, cost, [&](int64_t begin, int64_t end) {
    Scratch scratch;
    float* sums = scratch.Get(volume.size());
    for (int64_t block = begin; block < end; ++block) {
      const int64_t group = block / blocks;  // counted through the batch
      const int64_t first = block % blocks * most;
      const int64_t count = std::min(most, outputs - first);
      const Array columns =
          MatMul(Slice(Pick(filters, 0, group % groups), 0, first * taps, count * taps),
                 Pick(planes, 0, group), DType::kFp32);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t plane = group * outputs + first + i;
        std::fill_n(sums, volume.size(), biases.as<float>()[plane % dims[1]]);
        for (int64_t tap = 0; tap < taps && volume.count() > 0; ++tap) {
          const float* column = columns.as<float>() + (i * taps + tap) * volume.count();
          volume.ForEachRun(tap, 0, volume.count(), [&](int64_t place, int64_t at, int64_t length) {
            for (int64_t j = 0; j < length; ++j)
              sums[at + j * volume.w.stride] += column[place + j];
          });
        }
        StoreRow(sums, volume.size(), RowAt(out, plane * volume.size()));
      }
    }
  });
  return out;
}

Array Pool(Pooling pooling, const Array& x, const Windows& windows, Axes dims, DType dtype) {
  const Volume v(windows, x.dims, dims);
  Require(dims[1] == x.dims[1], "must keep the number of channels");
  const Array source = Convert(x, x.dtype);
  Array out = Array::Empty(dtype, dims);
  ParallelFor(dims[0] * dims[1], 4 * v.size(), [&](int64_t begin, int64_t end) {
    Scratch scratch[2];
    for (int64_t plane = begin; plane < end; ++plane) {
      const float* in =
          LoadRow(RowAt(source, plane * v.size()), v.size(), scratch[0].Get(v.size()));
      float* pooled = scratch[1].Get(v.count());
      float* next = pooled;
      for (int64_t z = 0; z < v.d.count; ++z) {
        for (int64_t y = 0; y < v.h.count; ++y) {
          for (int64_t i = 0; i < v.w.count; ++i) *next++ = PoolWindow(pooling, v, in, {z, y, i});
        }
      }
      StoreRow(pooled, v.count(), RowAt(out, plane * v.count()));
    }
  });
  return out;
}

}  // namespace seamline::eval
