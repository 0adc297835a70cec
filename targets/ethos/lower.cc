#include "targets/ethos/lower.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"
#include "targets/ethos/builder.h"
#include "targets/ethos/sequences.h"

namespace seamline::ethos {
namespace {

using enum OutputWork;

// Height and width from an attribute, within what the hardware's registers hold.
std::array<int64_t, 2> PairOf(const OpView& op, std::string_view name, int64_t largest) {
  const std::vector<int64_t> values = op.Ints(name).value_or(std::vector<int64_t>{1});
  if (values.empty()) return {1, 1};
  return {std::clamp<int64_t>(values.front(), 1, largest),
          std::clamp<int64_t>(values.back(), 1, largest)};
}

// Within the strides and dilations of the hardware.
Kernel KernelOf(const OpView& op, int64_t h, int64_t w) {
  const auto [stride_h, stride_w] = PairOf(op, "strides", 3);
  const auto [dilation_h, dilation_w] = PairOf(op, "dilations", 2);
  return {h, w, stride_h, stride_w, dilation_h, dilation_w};
}

// A stride above 3 takes a command for each output position, or with padding one for each tap.
void Unroll(const OpView& op, Command& command) {
  const auto [stride_h, stride_w] = PairOf(op, "strides", kLargestTensor);
  Extent& in = command.inputs[0].extent;
  Extent& out = command.outputs[0].extent;
  if ((stride_h <= 3 || out.h == 1) && (stride_w <= 3 || out.w == 1)) return;
  const Kernel kernel = std::exchange(command.kernel, {});
  const bool padded =
      (out.h - 1) * stride_h + kernel.h > in.h || (out.w - 1) * stride_w + kernel.w > in.w;
  int64_t commands = out.area();
  if (padded || command.unit == Unit::kDepthwise) {
    commands = std::min(kernel.taps(), kLargestTensor);
    command.weight_sets = std::min(command.weight_sets * commands, kLargestTensor);
    in = {out.h, out.w, in.c};
  } else {
    command.kernel = {.h = kernel.h, .w = kernel.w};
    in = {kernel.h, kernel.w, in.c};
    out = {1, 1, out.c};
  }
  command.repeats = std::min(command.repeats * commands, kLargestTensor);
  command.inputs[0].partial = command.outputs[0].partial = true;
}

// A fully connected layer runs its batch as a plane that is about square.
Extent BatchPlane(int64_t batch, int64_t channels) {
  auto w = std::max(batch / 16, static_cast<int64_t>(std::ceil(std::sqrt(batch))));
  while (batch % w != 0) w = w < 65536 ? w + 1 : batch;
  return {batch / w, w, channels};
}

class Lowering {
 public:
  Lowering(const Flow& flow, const Accelerator& npu, WeightProfiles& profiles)
      : flow_(flow), module_(flow.module()), builder_(flow, npu, profiles) {}

  Program Run(llvm::ArrayRef<OpId> order) && {
    for (const OpId id : llvm::reverse(order)) {
      if (flow_.fate(id) == Fate::kNpu) WriteInPlace({module_, id});
    }
    for (const OpId id : order) {
      builder_.Begin(id);
      const OpView op(module_, id);
      if (flow_.fate(id) == Fate::kNpu && op.Input("resource").valid()) {
        Variable(op);
      } else if (flow_.fate(id) == Fate::kNpu && !op.op().operands.empty() &&
                 !op.op().results.empty()) {
        LowerOp(op);
      } else {
        PassThrough(op);
      }
    }
    return std::move(builder_).Finish();
  }

 private:
  void PassThrough(const OpView& op) {
    std::vector<Access> inputs;
    std::vector<Access> outputs;
    for (const Operand& operand : op.op().operands) inputs.push_back(builder_.At(operand.value));
    for (const ValueId result : op.op().results) outputs.push_back(builder_.At(result));
    builder_.Add(Unit::kHost, inputs, outputs);
  }

  void Variable(const OpView& op) {
    const bool reads = !op.op().results.empty();
    const Access data = builder_.At(reads ? op.op().results[0] : op.Input("x"));
    const ValueId handle = op.Input("resource");
    if (!builder_.IsBound(handle)) builder_.Bind(handle, builder_.Like(data));
    const Access stored = Viewed(builder_.At(handle), data.extent);
    builder_.buffer(stored).persistent = true;
    builder_.Copy(reads ? stored : data, reads ? data : stored);
  }

  // Where it can, the producer of a part of a concatenation or a padded tensor writes it there.
  void WriteInPlace(const OpView& op) {
    const bool pads = op.type() == "tfl.PAD" || op.type() == "tfl.PADV2";
    if ((op.kind() != OpKind::kConcat && !pads) || flow_.is_view(op.id()) ||
        op.op().results.empty()) {
      return;
    }
    const ValueId result = op.op().results[0];
    const Access whole = builder_.At(result);
    for (const ValueId part : op.Inputs(pads ? "x" : "xs")) {
      const Extent extent = ExtentOf(module_[part].type.dims);
      const bool at_the_end = pads || part == op.op().operands.back().value;
      if (extent.c != whole.extent.c && extent.c % 16 != 0 && !at_the_end) {
        builder_.buffer(whole).linear = true;
      }
      if (flow_.IsWrittenInPlace(part)) builder_.Bind(part, Part(whole, extent));
    }
  }

  void LowerOp(const OpView& op) {
    const ValueId x = op.Input("x").valid() ? op.Input("x") : op.op().operands[0].value;
    const ValueId result = op.op().results[0];
    if (op.kind() == OpKind::kSlice) return Slice(op, x);
    const bool folds = op.kind() == OpKind::kQuantize && HasData(module_, x);
    if ((flow_.is_view(op.id()) || folds) && !builder_.IsBound(result)) {
      const Access source = builder_.At(x);
      const bool reshapes = op.kind() == OpKind::kReshape;
      return builder_.Bind(result,
                           reshapes ? Viewed(source, ExtentOf(op.ResultType().dims)) : source);
    }
    const Access out = builder_.At(result);
    Compute(op, builder_.At(x), out);
    const std::string activation = op.String("activation").value_or("NONE");
    if (activation != "NONE") builder_.FinishWith(activation == "TANH" ? kTable : kClamp);
  }

  void Compute(const OpView& op, const Access& in, const Access& out) {
    switch (op.kind()) {
      case OpKind::kConv:
      case OpKind::kConvTranspose:
        return Convolution(op, in, out);
      case OpKind::kLinear:
        return FullyConnected(op, in, out);
      case OpKind::kMatmul:
        return LowerMatmul(builder_, op, in, out);
      case OpKind::kRecurrent:
        return op.Has("w_input") ? LowerLstm(builder_, op, in, out) : Elementwise(op, in, out);
      case OpKind::kPool:
        return Pool(op, in, out);
      case OpKind::kActivation:
      case OpKind::kUnary:
        return Function(op, in, out);
      case OpKind::kSoftmax:
        return LowerSoftmax(builder_, in, Viewed(out, in.extent));
      case OpKind::kReduce:
        return LowerReduction(builder_, op, in, out);
      case OpKind::kResize:
        return LowerResize(builder_, op, in, out);
      case OpKind::kTranspose:
        if (const auto order = op.Ints("perm"); order && std::ranges::is_sorted(*order)) {
          return Join(op.Inputs("x"), out);
        }
        return LowerTranspose(builder_, in, out);
      case OpKind::kConcat:
        return Join(op.Inputs("xs"), out);
      case OpKind::kPad:
        return Pad(op, in, out);
      case OpKind::kTile:
      case OpKind::kGather:
      case OpKind::kScatter:
        builder_.Add(Unit::kTransfer, Viewed(in, out.extent), out);
        return;
      case OpKind::kReshape:
        builder_.Copy(in, Viewed(out, in.extent));
        return;
      case OpKind::kQuantize:
        builder_.Copy(in, out).only_moves = false;
        return;
      default:
        return Elementwise(op, in, out);
    }
  }

  // Images of a batch run one after another.
  std::pair<Access, Access> OneImage(const OpView& op, const Access& in, const Access& out) {
    const Dims& dims = op.ResultType().dims;
    const int64_t batch = dims.size() == 4 ? dims[0] : 1;
    if (batch <= 1 || in.extent.h % batch != 0 || out.extent.h % batch != 0) return {in, out};
    builder_.Begin(op.id(), batch);
    return {Part(in, {in.extent.h / batch, in.extent.w, in.extent.c}),
            Part(out, {out.extent.h / batch, out.extent.w, out.extent.c})};
  }

  void Convolution(const OpView& op, const Access& whole_in, const Access& whole_out) {
    const ValueId weight = op.Input("weight");
    const Dims& filter = op.TypeOf(weight).dims;
    const int64_t size = Product(filter);
    if (filter.size() != 4 || size <= 0 || size > kLargestTensor) {
      return Elementwise(op, whole_in, whole_out);
    }
    auto [in, out] = OneImage(op, whole_in, whole_out);
    Kernel kernel = KernelOf(op, filter[1], filter[2]);
    Unit unit = Unit::kConvolution;
    int64_t groups = std::clamp<int64_t>(in.extent.c / filter[3], 1, filter[0]);
    int64_t depth = filter[3];
    int64_t channels = filter[0] / groups;
    if (op.type() == "tfl.DEPTHWISE_CONV_2D") {
      // One input channel makes it an ordinary convolution.
      const bool single = in.extent.c == 1 && filter[3] > 1;
      unit = single ? Unit::kConvolution : Unit::kDepthwise;
      groups = single ? 1 : std::max<int64_t>(filter[3] / in.extent.c, 1);
      channels = filter[3] / groups;
      depth = single ? 1 : channels;
    } else if (op.kind() == OpKind::kConvTranspose) {
      // A U55 or U65 spreads its input by 2. Otherwise each phase is a convolution of its own.
      const auto [stride_h, stride_w] = PairOf(op, "strides", 256);
      kernel = {.h = filter[1], .w = filter[2], .upscale = std::max(stride_h, stride_w)};
      if (kernel.upscale > 2 || builder_.npu().is_u85()) {
        return Phases(weight, {filter[1], filter[2], stride_h, stride_w}, in, out);
      }
    }
    const int weights = builder_.Weights(weight);
    Command& command = builder_.Add(unit, Part(in, ExtentOf({in.extent.h, in.extent.w, depth})),
                                    Part(out, ExtentOf({out.extent.h, out.extent.w, channels})));
    command.kernel = kernel;
    command.weights = weights;
    command.weight_sets = groups;
    command.repeats =
        std::min(command.repeats * std::min(command.weight_sets, kLargestTensor), kLargestTensor);
    if (op.kind() == OpKind::kConv) Unroll(op, command);
  }

  // Each phase of a transposed convolution writes every stride-th element with its own taps. Vela
  // times it as if it wrote all the elements between them too.
  void Phases(ValueId weight, const Kernel& whole, const Access& in, const Access& out) {
    // Phases beyond this many along an axis count as repeats of the last.
    constexpr int64_t kDistinct = 4;
    if (whole.stride_w > 1) builder_.buffer(out).linear = true;
    const auto less = [](int64_t size, int64_t phase) {
      return std::max<int64_t>(size - phase, 1);
    };
    const auto alike = [](int64_t stride, int64_t phase) {
      return phase + 1 < kDistinct ? 1 : stride - phase;
    };
    for (int64_t y = 0; y < std::min(whole.stride_h, kDistinct); ++y) {
      for (int64_t x = 0; x < std::min(whole.stride_w, kDistinct); ++x) {
        const int weights = builder_.PartOfWeights(weight);
        const Extent written = {less(out.extent.h, y), less(out.extent.w, x), out.extent.c};
        Command& command = builder_.Add(Unit::kConvolution, in, Part(out, written));
        command.kernel = {.h = CeilDiv(less(whole.h, y), whole.stride_h),
                          .w = CeilDiv(less(whole.w, x), whole.stride_w)};
        command.weights = weights;
        command.weight_sets = alike(whole.stride_h, y) * alike(whole.stride_w, x);
        command.repeats = std::min(command.repeats * command.weight_sets, kLargestTensor);
      }
    }
  }

  void FullyConnected(const OpView& op, const Access& in, const Access& out) {
    const ValueId weight = op.Input("weight");
    if (!weight.valid()) return Elementwise(op, in, out);
    if (!module_[weight].is_constant()) return LowerMatmul(builder_, op, in, out);
    const Extent matrix = ExtentOf(op.TypeOf(weight).dims);
    const int64_t batch = std::max<int64_t>(
        std::min(in.extent.volume() / matrix.c, out.extent.volume() / matrix.area()), 1);
    const int weights = builder_.Weights(weight);
    builder_
        .Add(Unit::kVectorProduct, Viewed(in, BatchPlane(batch, matrix.c)),
             Viewed(out, BatchPlane(batch, matrix.area())))
        .weights = weights;
  }

  void Pool(const OpView& op, const Access& whole_in, const Access& whole_out) {
    const auto [in, out] = OneImage(op, whole_in, whole_out);
    const auto [h, w] = PairOf(op, "window", 65536);
    Command& command = builder_.Add(Unit::kPooling, in, out);
    command.kernel = KernelOf(op, h, w);
    command.work = op.type() == "tfl.MAX_POOL_2D" ? kMaximum : kPlain;
    Unroll(op, command);
  }

  // A function of one element: a clamp, a table, or a command of its own.
  void Function(const OpView& op, const Access& in, const Access& out) {
    const std::string_view name = op.type().base();
    const bool narrow = builder_.buffer(in).element_bytes == 1;
    if (name == "PRELU") return LowerPrelu(builder_, op, in, out);
    if (name.starts_with("RELU")) return builder_.Activate(in, out, kClamp, 0);
    if (name == "ABS" || name == "NEG" || name == "LOGICAL_NOT" ||
        (name == "LEAKY_RELU" && !narrow)) {
      return Elementwise(op, in, out);
    }
    const bool built_in =
        !narrow && !builder_.npu().is_u85() && (name == "LOGISTIC" || name == "TANH");
    builder_.Activate(in, out, kTable, narrow ? 256 : built_in ? 0 : 2048);
  }

  void Elementwise(const OpView& op, const Access& in, const Access& out) {
    const std::string_view name = op.type().base();
    if (name == "SQUARED_DIFFERENCE") return LowerSquaredDifference(builder_, op, in, out);
    const OutputWork work = name == "ADD" || name == "SUB" || name == "NEG" ? kAdd
                            : name == "MUL"                                 ? kMultiply
                            : name == "DIV"                                 ? kDivide
                                                                            : kPlain;
    llvm::SmallVector<Access, 2> inputs = {in};
    if (op.Input("y").valid()) inputs.push_back(builder_.At(op.Input("y")));
    if (op.Input("condition").valid()) {
      // Each side is masked, and the two are merged.
      const Access mask = builder_.At(op.Input("condition"));
      for (Access& side : inputs) {
        side = builder_.Elementwise(kPlain, {side, mask}, builder_.Like(out));
      }
    }
    const auto is_broadcast = [&](const Access& access) {
      return access.extent.volume() < out.extent.volume();
    };
    if (!builder_.npu().is_u85() && inputs.size() == 2 && llvm::all_of(inputs, is_broadcast)) {
      // Only one operand can be broadcast, so the other is first added to zeros.
      const Access zeros = builder_.Constant(out.extent, builder_.buffer(in).element_bytes);
      inputs[0] = builder_.Elementwise(kAdd, {zeros, in}, builder_.Like(zeros));
    }
    builder_.Elementwise(work, inputs, out);
  }

  void Slice(const OpView& op, ValueId x) {
    const Access whole = builder_.At(x);
    for (const ValueId result : op.op().results) {
      const Access window = Part(whole, ExtentOf(module_[result].type.dims));
      if (window.extent.c != whole.extent.c && window.extent.c % 16 != 0) {
        builder_.buffer(whole).linear = true;
      }
      if (flow_.IsWindow(result)) {
        builder_.Bind(result, window);
      } else {
        builder_.Copy(window, builder_.At(result));
      }
    }
  }

  void Join(llvm::ArrayRef<ValueId> parts, const Access& out) {
    for (const ValueId part : parts) {
      const Access in = builder_.At(part);
      if (in.buffer != out.buffer) builder_.Copy(in, Part(out, in.extent));
    }
  }

  // Each border is copied from a constant, or for a mirror from the input.
  void Pad(const OpView& op, const Access& in, const Access& out) {
    const std::vector<int64_t> sides = op.Ints("paddings").value_or(std::vector<int64_t>());
    const Dims& dims = op.ResultType().dims;
    std::vector<Extent> borders;
    for (size_t side = 0; side < sides.size() && side / 2 < dims.size(); ++side) {
      Dims border = dims;
      border[side / 2] = sides[side];
      if (sides[side] > 0) borders.push_back(ExtentOf(border));
    }
    if (!borders.empty()) {
      const Extent largest = std::ranges::max(borders, {}, &Extent::volume);
      const Access source = op.type() == "tfl.MIRROR_PAD"
                                ? in
                                : builder_.Constant(largest, builder_.buffer(out).element_bytes);
      for (const Extent& border : borders) builder_.Copy(Part(source, border), Part(out, border));
      if (out.extent.c != in.extent.c && in.extent.c % 16 != 0) builder_.buffer(out).linear = true;
    }
    Join(op.Inputs("x"), out);
  }

  const Flow& flow_;
  const Module& module_;
  ProgramBuilder builder_;
};

}  // namespace

Program Lower(const Flow& flow, llvm::ArrayRef<OpId> order, const Accelerator& npu,
              WeightProfiles& profiles) {
  return Lowering(flow, npu, profiles).Run(order);
}

}  // namespace seamline::ethos
