#include "targets/ethos/sequences.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <vector>

namespace seamline::ethos {
namespace {

using enum OutputWork;

constexpr int64_t kWide = 4;
constexpr int64_t kLongestSide = 65536;

void Pool(ProgramBuilder& builder, OutputWork work, const Kernel& kernel, const Access& in,
          const Access& out) {
  Command& command = builder.Add(Unit::kPooling, in, out);
  command.work = work;
  command.kernel = kernel;
  if (out.extent.h <= kLongestSide || in.extent.h != out.extent.h) return;
  // Vela cuts a pool that is too tall for one command into single blocks. Its search favours the
  // largest of the tiny ones.
  constexpr int64_t kRows = 4;
  command.repeats = std::min(command.repeats * CeilDiv(out.extent.h, kRows), kLargestTensor);
  for (Access* access : {&command.inputs[0], &command.outputs[0]}) {
    builder.buffer(*access).linear = true;
    *access = Part(*access, {kRows, access->extent.w, access->extent.c});
  }
}

// A depthwise convolution with weights of the compiler's own making.
void Filter(ProgramBuilder& builder, const Kernel& kernel, const Access& in, const Access& out) {
  const int weights = builder.UniformWeights();
  Command& command = builder.Add(Unit::kDepthwise, in, out);
  command.kernel = kernel;
  command.weights = weights;
}

Access RowMaxima(ProgramBuilder& builder, const Access& in) {
  const Extent& extent = in.extent;
  const Extent rows = {extent.h, extent.w, 1};
  const Access maxima = builder.Temporary(rows, builder.buffer(in).element_bytes);
  // A U85 transposes first if that gives the pool a full brick of channels.
  const int64_t across = extent.w > 1 ? extent.w : extent.h;
  if (builder.npu().is_u85() && across >= 16) {
    const Access turned = builder.Temporary({extent.c, extent.area() / across, across},
                                            builder.buffer(in).element_bytes);
    LowerTranspose(builder, in, turned);
    Pool(builder, kMaximum, {.h = extent.c}, turned, Viewed(maxima, {1, turned.extent.w, across}));
  } else {
    Pool(builder, kMaximum, {.w = extent.c}, Viewed(in, {extent.area(), extent.c, 1}),
         Viewed(maxima, {extent.area(), 1, 1}));
  }
  return maxima;
}

// The input as a plane of reduced positions with the kept inner axes as channels.
struct Reduction {
  Extent input;
  Kernel kernel;
  bool last_axis_only = false;

  Extent output() const { return {input.h / kernel.h, input.w / kernel.w, input.c}; }
};

Reduction Describe(const OpView& op, const Extent& extent) {
  const int64_t rank = op.InputType("x").rank();
  std::array<bool, 3> reduced{};  // H, W, C
  for (const int64_t axis :
       op.Ints(op.Has("axes") ? "axes" : "axis").value_or(std::vector<int64_t>{-1})) {
    reduced[std::clamp<int64_t>(3 + (axis < 0 ? axis : axis - rank), 0, 2)] = true;
  }
  if (!reduced[2]) {
    return {extent, {.h = reduced[0] ? extent.h : 1, .w = reduced[1] ? extent.w : 1}};
  }
  const int64_t rows = (reduced[0] ? extent.h : 1) * (reduced[1] ? extent.w : 1);
  return {{extent.area(), extent.c, 1}, {.h = rows, .w = extent.c}, rows == 1};
}

}  // namespace

// exp(x - max) from a table, a sum, its reciprocal in fixed point, and a product.
void LowerSoftmax(ProgramBuilder& builder, const Access& in, const Access& out) {
  const bool narrow = builder.buffer(in).element_bytes == 1;
  const auto full = [&] { return builder.Temporary(in.extent, kWide); };
  const auto per_row = [&] { return builder.Temporary({in.extent.h, in.extent.w, 1}, kWide); };
  const Access maxima = RowMaxima(builder, in);
  Access shifted = builder.Elementwise(kAdd, {in, maxima}, narrow ? builder.Like(in) : full());
  if (!narrow) {
    shifted =
        builder.WithScalar(kAdd, builder.WithScalar(kMultiply, shifted, full()), builder.Like(in));
  }
  const Access exponentials = narrow ? full() : builder.Like(in);
  builder.Activate(shifted, exponentials, kTable, narrow ? 1024 : 2 * 2048);
  const Access terms = narrow ? builder.WithScalar(kPlain, exponentials, full()) : exponentials;
  const Access sum = per_row();
  builder.Add(Unit::kReduceSum, terms, sum);

  const Access leading_zeros = builder.Elementwise(kPlain, sum, per_row());
  const Access shift = builder.WithScalar(kAdd, leading_zeros, per_row());
  Access reciprocal = builder.Elementwise(kPlain, {sum, leading_zeros}, per_row());
  // Eight bits take three Newton steps of five commands each; sixteen take another table.
  for (int step = 0; step < (narrow ? 18 : 4); ++step) {
    reciprocal =
        builder.Elementwise(kMultiply, {reciprocal, step % 5 == 2 ? sum : reciprocal}, per_row());
  }
  builder.Elementwise(
      kPlain, {builder.Elementwise(kMultiply, {exponentials, reciprocal}, full()), shift}, out);
}

void LowerReduction(ProgramBuilder& builder, const OpView& op, const Access& in,
                    const Access& out) {
  const Reduction reduction = Describe(op, in.extent);
  const Access plane = Viewed(in, reduction.input);
  const Access result = Viewed(out, reduction.output());
  if (op.type() == "tfl.SUM" && reduction.last_axis_only) {
    builder.Add(Unit::kReduceSum, in, Viewed(out, {in.extent.h, in.extent.w, 1}));
  } else if (op.type() == "tfl.SUM" || op.type() == "tfl.MEAN") {
    const Access sums = builder.Temporary(result.extent, kWide);
    Filter(builder, reduction.kernel, plane, sums);
    builder.WithScalar(kMultiply, sums, result);
  } else if (op.type() == "tfl.ARG_MAX" && !builder.npu().is_u85()) {
    // The channel's number rides in the low bits of each value through a max pool.
    const Access tagged = builder.Temporary(in.extent, 2);
    const Access best = builder.Temporary(result.extent, 2);
    Filter(builder, {}, in, tagged);
    Pool(builder, kMaximum, reduction.kernel, Viewed(tagged, reduction.input), best);
    const Access number = builder.Like(best);
    builder.Activate(best, number, kTable, 2048);
    builder.WithScalar(kAdd, Viewed(number, out.extent), out);
  } else {
    Pool(builder, kMaximum, reduction.kernel, plane, result);
  }
}

// A U55 or U65 can only double a size as it reads, and smooths with a last average pool.
void LowerResize(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out) {
  const bool bilinear = op.type() == "tfl.RESIZE_BILINEAR";
  const int64_t bytes = builder.buffer(in).element_bytes;
  if (in.extent == out.extent) {
    builder.Copy(in, out);
  } else if (in.extent.area() == 1) {
    builder.Elementwise(kAdd, {builder.Constant(out.extent, bytes), in}, out);
  } else if (builder.npu().is_u85()) {
    builder.Add(Unit::kResize, in, out);
  } else if (bilinear && op.Bool("half_pixel_centers") == true) {
    const Access bordered =
        builder.Temporary({in.extent.h + 2, in.extent.w + 2, in.extent.c}, bytes);
    builder.Copy(in, Part(bordered, in.extent));
    const auto [h, w, c] = in.extent;
    for (const Extent& edge : {Extent{1, w, c}, {1, w, c}, {h + 2, 1, c}, {h + 2, 1, c}}) {
      builder.Copy(Part(bordered, edge), Part(bordered, edge));
    }
    // Each corner writes every other element, and Vela times it as if it wrote them all.
    builder.buffer(out).linear = true;
    for (int corner = 0; corner < 4; ++corner) {
      Filter(builder, {.h = 2, .w = 2}, Part(bordered, {h + 1, w + 1, c}),
             Part(out, {2 * h - 1, 2 * w - 1, c}));
    }
  } else {
    const int64_t factor = std::min<int64_t>(
        std::max(CeilDiv(out.extent.h, in.extent.h), CeilDiv(out.extent.w, in.extent.w)), 8);
    Access current = in;
    for (int64_t reached = 2; reached < factor; reached *= 2) {
      const Access doubled =
          builder.Temporary({current.extent.h * 2, current.extent.w * 2, in.extent.c}, bytes);
      Pool(builder, kPlain, {.upscale = 2}, current, doubled);
      current = doubled;
    }
    const int64_t side = bilinear ? factor : 1;
    Pool(builder, kPlain, {.h = side, .w = side, .upscale = 2}, current, out);
  }
}

// One slope is a table. Slopes up to 1 make max(x, slope * x); others need both halves summed.
void LowerPrelu(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out) {
  const ValueId alpha = op.Input("alpha");
  const auto slopes = alpha.valid() ? CenteredWeights(op.module()[alpha]) : std::nullopt;
  const Quantization* quantization = slopes ? op.module()[alpha].quantization.get() : nullptr;
  if (quantization != nullptr && !quantization->scales.empty()) {
    const auto [least, most] = std::ranges::minmax(*slopes);
    if (least == most) return builder.Activate(in, out, kTable, 256);
    if (most * quantization->scales[0] <= 1) {
      const Access scaled =
          builder.Elementwise(kMultiply, {in, builder.At(alpha)}, builder.Like(out));
      const bool same =
          SameQuantization(op.module()[op.Input("x")], op.module()[op.op().results[0]]);
      builder.Elementwise(
          kPlain, {scaled, same ? in : builder.WithScalar(kMultiply, in, builder.Like(out))}, out);
      return;
    }
  }
  const Access positive = builder.Like(out);
  builder.Copy(in, positive).activation = kClamp;
  const Access negative = builder.WithScalar(kPlain, in, builder.Like(out));
  builder.Elementwise(
      kAdd,
      {builder.Elementwise(kMultiply, {negative, builder.At(alpha)}, builder.Like(out)), positive},
      out);
}

void LowerSquaredDifference(ProgramBuilder& builder, const OpView& op, const Access& in,
                            const Access& out) {
  const auto widen = [&](const Access& access) {
    return builder.WithScalar(kMultiply, access, builder.Temporary(access.extent, kWide));
  };
  const auto full = [&] { return builder.Temporary(out.extent, kWide); };
  const Access left = widen(in);
  const Access difference =
      builder.Elementwise(kAdd, {left, widen(builder.At(op.Input("y")))}, full());
  builder.WithScalar(kMultiply, builder.Elementwise(kMultiply, {difference, difference}, full()),
                     out);
}

// One step of one sequence, repeated. Gates and the cell are 16 bits wide.
void LowerLstm(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out) {
  const Extent units = {1, 1, out.extent.c};
  const auto vector = [&] { return builder.Temporary(units, 2); };
  const Access input = Part(in, {1, 1, in.extent.c});
  const Access state = Part(builder.At(op.Input("output_state")), units);
  const Access cell = Part(builder.At(op.Input("cell_state")), units);
  for (const Access& kept : {state, cell}) builder.Copy(kept, kept);

  builder.Begin(op.id(), in.extent.area());
  const auto product = [&](const Access& operand, const std::string& name) {
    const Access result = vector();
    const int weights =
        op.Input(name).valid() ? builder.Weights(op.Input(name)) : builder.UniformWeights();
    builder.Add(Unit::kVectorProduct, operand, result).weights = weights;
    return result;
  };
  const auto squash = [&](const Access& operand) {
    const Access result = vector();
    builder.Activate(operand, result, kTable, builder.npu().is_u85() ? 2048 : 0);
    return result;
  };
  const auto gate = [&](const std::string& name) {
    const Access recurrent = product(state, "r_" + name);
    const Access value =
        squash(builder.Elementwise(kAdd, {product(input, "w_" + name), recurrent}, vector()));
    // A command of its own keeps a sigmoid off the ends of its range.
    if (name != "cell") builder.Activate(value, value, kClamp, 0);
    return value;
  };
  const Access output_gate = gate("output");
  const Access added = builder.Elementwise(kMultiply, {gate("input"), gate("cell")}, vector());
  const Access kept = builder.Elementwise(kMultiply, {gate("forget"), cell}, vector());
  builder.Elementwise(kAdd, {kept, added}, cell);
  builder.Elementwise(kMultiply, {squash(cell), output_gate}, state);
  builder.Copy(state, Part(out, units));
}

void LowerTranspose(ProgramBuilder& builder, const Access& in, const Access& out) {
  builder.Add(builder.npu().is_u85() ? Unit::kPooling : Unit::kTransfer, in, out).reorders = true;
}

// The hardware wants both matrices with the contracted axis last. A U55 or U65 has no matrix
// product, and multiplies and sums once for each column.
void LowerMatmul(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out) {
  const auto turned = [&](const Access& access) {
    const Extent& extent = access.extent;
    const Access result =
        builder.Temporary({extent.h, extent.c, extent.w}, builder.buffer(access).element_bytes);
    LowerTranspose(builder, access, result);
    return result;
  };
  const bool batched = op.Has("y");
  Access right = builder.At(op.Input(batched ? "y" : "weight"));
  if (batched && op.Bool("adj_y") != true) right = turned(right);
  const int64_t depth = right.extent.c;
  const Extent rows =
      batched ? Extent{out.extent.h, out.extent.w, 1} : Extent{1, out.extent.area(), 1};
  const Access left =
      Viewed(op.Bool("adj_x") == true ? turned(in) : in, ExtentOf({rows.h, rows.w, depth}));
  if (builder.npu().is_u85()) {
    builder.Add(Unit::kVectorProduct, {left, right}, Viewed(out, {rows.h, rows.w, out.extent.c}));
    return;
  }
  builder.Begin(op.id(), out.extent.c);
  const Access products = builder.Temporary(left.extent, kWide);
  builder.buffer(products).scratch = true;
  builder.buffer(products).linear = true;
  builder.Elementwise(kMultiply, {left, Part(right, {1, 1, depth})}, products);
  builder.buffer(out).linear = true;
  builder.Add(Unit::kReduceSum, products, Part(out, rows));
}

}  // namespace seamline::ethos
