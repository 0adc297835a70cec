#include "targets/ethos/model/tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace seamline::ethos {
namespace {

constexpr int64_t kBrick = 16;
constexpr int64_t kBankBytes = 1024;

Extent RoundUpExtent(const Extent& extent, const Extent& step) {
  return {RoundUp(extent.h, step.h), RoundUp(extent.w, step.w), RoundUp(extent.c, step.c)};
}

double Occupancy(int64_t used, int64_t step) {
  return static_cast<double>(used) / static_cast<double>(RoundUp(used, step));
}

class Tiler {
 public:
  Tiler(const Accelerator& npu, const Program& program, const Command& command, int64_t rows)
      : npu_(npu),
        command_(command),
        kernel_(command.kernel),
        in_(MainInput(program, command).extent),
        out_(command.output().extent),
        bytes_(std::min<int64_t>(program.buffers[command.input().buffer].element_bytes, 4)) {
    if (rows < out_.h) {
      out_.h = rows;
      in_.h = std::min(in_.h, InputSpan(rows, kernel_.stride_h, kernel_.span_h(), kernel_.upscale));
    }
    // A transpose is tiled as it is read.
    if (command.reorders) out_ = in_;
    if (program.buffers[command.input().buffer].scratch ||
        program.buffers[command.output().buffer].scratch) {
      // The two halves of a U55's matrix product overlap, a third of the rows at a time.
      if (out_.h <= 32 && out_.w <= 64)
        out_.w = CeilDiv(out_.w, std::clamp<int64_t>(out_.w / 4, 1, 3));
    }
    tiling_.sparse = npu.is_u85() && command.weights >= 0 && command.mixes_channels() &&
                     program.weights[command.weights].two_of_four;
    tiling_.wide_accumulators =
        bytes_ == 2 && (command.weights >= 0 || command.unit == Unit::kVectorProduct);
    tiling_.kernel_first = command.unit == Unit::kConvolution && PrefersKernelFirst();
    micro_index_ = ChooseMicroBlock();
    tiling_.micro = npu.micro_blocks[micro_index_];
    step_ = {tiling_.micro.h, tiling_.micro.w, kBrick};
    const int64_t depth = command.output().extent.c;
    if (command.reorders && depth != in_.c && !program.buffers[command.output().buffer].linear) {
      (depth == in_.w ? step_.w : step_.h) = kBrick;
    }
    largest_ = npu.is_u85() ? Extent{128, 128, 1024} : Extent{32, 64, 128};
    limit_ = RoundUpExtent(Clip(largest_, out_), step_);
  }

  Tiling Run() {
    if (npu_.is_u85() && !command_.uses_macs()) {
      tiling_.output = StreamedBlock();
      tiling_.input = tiling_.output;
    } else {
      const bool searches = !npu_.is_u85() || command_.only_moves ||
                            command_.unit == Unit::kConvolution ||
                            command_.unit == Unit::kVectorProduct;
      tiling_.output = searches ? Search() : ProportionalBlock();
      tiling_.input = InputBlock(tiling_.output);
    }
    return tiling_;
  }

 private:
  // Whichever order leaves fewer multipliers idle.
  bool PrefersKernelFirst() const {
    const int64_t taps = kernel_.taps();
    if (!npu_.is_u85()) {
      return in_.c <= 8 ||
             Occupancy(in_.c, 8) * Occupancy(taps, 4 / std::min<int64_t>(bytes_, 2)) >=
                 Occupancy(in_.c, bytes_ == 1 ? 32 : 16);
    }
    const int64_t lanes = tiling_.sparse ? 2 : 1;
    const int64_t idle_taps = std::max<int64_t>(2 * lanes - taps % (5 * lanes), 0);
    return Occupancy(in_.c, 16) * Occupancy(taps, taps + idle_taps) >= Occupancy(in_.c, 64 * lanes);
  }

  // The two smallest U85s keep their deepest micro-block for 8-bit work that keeps channels apart,
  // and for 16-bit products with one tap; the two largest keep theirs for products.
  bool Suits(const Extent& micro) const {
    if (!npu_.is_u85() || !command_.uses_macs()) return true;
    const bool product =
        command_.unit == Unit::kConvolution || command_.unit == Unit::kVectorProduct;
    if (npu_.macs == 512) return true;
    if (npu_.macs > 512) return micro.c == kBrick ? !product || command_.weights >= 0 : product;
    if (bytes_ == 1 && !command_.mixes_channels()) return micro.c == kBrick;
    return micro.c != kBrick || (bytes_ == 2 && product && command_.weights >= 0 &&
                                 kernel_.taps() == 1 && !tiling_.kernel_first);
  }

  size_t ChooseMicroBlock() const {
    size_t best = 0;
    int64_t least = std::numeric_limits<int64_t>::max();
    for (size_t i = 0; i < npu_.micro_blocks.size(); ++i) {
      const int64_t volume = RoundUpExtent(out_, npu_.micro_blocks[i]).volume();
      if (Suits(npu_.micro_blocks[i]) && volume < least) {
        best = i;
        least = volume;
      }
    }
    return best;
  }

  // The unit in which the input buffer stores a block of this depth.
  Extent InputUnit(int64_t depth) const {
    if (!npu_.is_u85()) return {tiling_.micro.h, tiling_.micro.w, 1};
    Extent unit = npu_.input_units[micro_index_][(depth * bytes_ > 16) + (depth * bytes_ > 32)];
    unit.c /= bytes_;
    return unit;
  }

  int64_t InputDepth(int64_t output_depth) const {
    if (!command_.mixes_channels()) return output_depth;
    if (npu_.is_u85()) {
      if (tiling_.kernel_first) return 16;
      if (tiling_.sparse) return bytes_ == 1 ? 128 : 64;
      return bytes_ == 4 || (npu_.macs <= 256 && tiling_.micro.c == kBrick) ? 32 : 64;
    }
    if (bytes_ == 2) return RoundUp(std::min<int64_t>(in_.c, 16), 4);
    return RoundUp(std::min<int64_t>(in_.c, tiling_.kernel_first ? 16 : 32), 8);
  }

  Extent InputBlock(const Extent& block) const {
    const Kernel& k = kernel_;
    // Nearest-neighbour enlargement reads one more row and column.
    const int64_t more = k.upscale > 1 && command_.unit == Unit::kPooling ? 1 : 0;
    const Extent needed = {
        InputSpan(block.h, k.stride_h, std::min(k.span_h(), kSubkernel) + more, k.upscale),
        InputSpan(block.w, k.stride_w, std::min(k.span_w(), kSubkernel) + more, k.upscale),
        InputDepth(block.c)};
    const Extent unit = InputUnit(needed.c);
    return RoundUpExtent(needed, {unit.h, unit.w, 1});
  }

  int64_t SumBytes() const { return tiling_.wide_accumulators ? 8 : 4; }

  // `copies` is 2 if one half of each of a U85's buffers is filled while the other is in use.
  bool Fits(const Extent& block, const Extent& input, int64_t copies) const {
    if (npu_.is_u85()) {
      const int64_t depth = command_.mixes_channels() ? std::min(input.c, in_.c) : input.c;
      return copies * input.area() * RoundUp(depth, InputUnit(input.c).c) * bytes_ <=
                 npu_.input_buffer_bytes &&
             copies * block.area() * RoundUp(block.c, kBrick) * SumBytes() <=
                 npu_.accumulator_bytes;
    }
    const int64_t input_bytes = input.area() * RoundUp(input.c * bytes_, 8);
    const int64_t sums = block.area() * RoundUp(block.c, 8);
    const auto banks = [](int64_t bytes, int64_t group) {
      return RoundUp(2 * CeilDiv(bytes, kBankBytes), group);
    };
    const bool table = npu_.banks > 16 || command_.activation == OutputWork::kTable;
    const int64_t free_banks = npu_.banks - (table ? 4 : 2);
    const int64_t input_banks = banks(input_bytes, npu_.input_bank_group * (bytes_ == 4 ? 2 : 1));
    if (!command_.uses_macs()) return input_banks * (HasScalarOperand() ? 1 : 2) <= free_banks;
    return input_banks + (tiling_.wide_accumulators
                              ? banks(sums * 5, npu_.wide_accumulator_bank_group)
                              : banks(sums * 4, npu_.accumulator_bank_group)) <=
           free_banks;
  }

  bool HasScalarOperand() const {
    return bytes_ <= 2 && std::ranges::any_of(command_.inputs, [](const Access& access) {
             return access.extent.volume() == 1;
           });
  }

  // What the compiler minimises: the elements fetched for the whole output, or the block count.
  // It works in single precision, and the rounding decides between blocks that are equally good.
  float Cost(const Extent& block, const Extent& input) const {
    const auto single = [](int64_t value) { return static_cast<float>(value); };
    if (npu_.is_u85() && command_.unit == Unit::kVectorProduct && command_.weights >= 0) {
      return 1 / single(block.area());
    }
    if (!command_.uses_macs() || (npu_.is_u85() && command_.unit == Unit::kVectorProduct)) {
      return single(out_.volume()) / single(block.volume());
    }
    const Extent count = CountBlocks(out_, block);
    const bool weighted = command_.weights >= 0 && command_.unit != Unit::kVectorProduct;
    const int64_t passes =
        CeilDiv(kernel_.span_h(), kSubkernel) * CeilDiv(kernel_.span_w(), kSubkernel);
    float weights = single(weighted ? kernel_.taps() : 0) * single(in_.c) * single(count.area());
    float inputs = single(input.area()) * single(in_.c) * single(passes) *
                   (single(out_.w) / single(block.w)) * (single(out_.h) / single(block.h));
    if (command_.mixes_channels()) {
      weights *= single(out_.c) / single(block.c) * single(block.c);
      inputs *= single(count.c);
    }
    return (inputs + weights) / single(out_.volume());
  }

  // Depths of whole bricks and whole micro-blocks, and last the output's own.
  int64_t NextDepth(int64_t depth) const {
    depth += tiling_.micro.c;
    return depth < out_.c ? RoundUp(depth, kBrick) : depth;
  }

  // Of equally good blocks the shallowest wins, unless they are tiny.
  Extent Search(int64_t copies = 2) const {
    const Extent& micro = tiling_.micro;
    const bool single_row = !npu_.is_u85() && out_.h == 1 && kernel_.h == 1;
    const bool any_tie =
        npu_.is_u85() && command_.unit == Unit::kVectorProduct && command_.weights < 0;
    const int64_t deepest =
        RoundUp(std::clamp(out_.c, npu_.is_u85() ? kBrick : 1, largest_.c), micro.c);
    Extent best = {micro.h, micro.w, std::max(micro.c, std::min(deepest, kBrick))};
    float least = std::numeric_limits<float>::infinity();
    int64_t most_covered = 0;
    for (int64_t c = best.c; c <= deepest; c = NextDepth(c)) {
      for (int64_t h = step_.h; h <= limit_.h; h += step_.h) {
        int64_t w = step_.w;
        for (; w <= limit_.w; w += step_.w) {
          const Extent block = {single_row ? 1 : h, w, c};
          const Extent input = InputBlock({h, w, c});
          if (!Fits(block, input, copies)) break;
          // An input that stays in the buffer is fetched once.
          const float cost = Cost(block, input) / (in_.volume() < 2 * input.volume() ? 2.0F : 1.0F);
          const int64_t covered = Clip(input, in_).area();
          const bool better = cost < least;
          if (better ||
              (cost == least && covered >= most_covered && (any_tie || (h <= 4 && w <= 4)))) {
            best = {h, w, c};
            least = cost;
            most_covered = better ? 0 : covered;
          }
        }
        if (w == step_.w) break;
      }
    }
    return std::isinf(least) && npu_.is_u85() && copies > 1 ? Search(1) : best;
  }

  // The width of at most `widest` that leaves the last block in a row fullest.
  int64_t EvenWidth(int64_t widest) const {
    const int64_t whole = RoundUp(out_.w, step_.w);
    const auto last = [&](int64_t w) { return (whole - 1) % w + 1; };
    if (whole % widest == 0) return widest;
    const int64_t even = std::max(RoundUp(whole / (whole / widest + 1), step_.w), step_.w);
    int64_t best = widest;
    for (int64_t w = widest; w >= std::max({even - 2 * step_.w, (even + 1) / 2, step_.w});
         w -= step_.w) {
      if (last(w) > last(best)) best = w;
    }
    return best;
  }

  // Elements of the input buffer that a block takes.
  int64_t StoredInput(const Extent& block) const {
    const Extent input = InputBlock(block);
    return RoundUpExtent(input, InputUnit(input.c)).volume();
  }

  // The largest block of this depth that fits a U85, with about the proportions of the output.
  std::optional<Extent> LargestPlane(int64_t depth) const {
    const Extent whole = RoundUpExtent(out_, step_);
    const double aspect = Real(whole.h) / Real(whole.w);
    const int64_t sums = npu_.accumulator_bytes / SumBytes();
    const int64_t unit = tiling_.micro.area() * kBrick;
    const int64_t all_input = RoundUpExtent(in_, InputUnit(InputDepth(depth))).volume();
    const auto down = [](double size, int64_t step) {
      return std::max(static_cast<int64_t>(size) / step * step, step);
    };
    for (int64_t room = sums; room >= unit;) {
      const double area = Real(room / depth);
      const double across = std::clamp(std::sqrt(area / aspect), 1.0, std::max(area, 1.0));
      int64_t w = std::min(down(across, step_.w), limit_.w);
      const int64_t plane = w * std::min(down(area / across + 1e-9, step_.h), limit_.h);
      if (w < whole.w) w = EvenWidth(w);
      const Extent block = {down(Real(plane / w), step_.h), w, depth};
      const double spare = std::min(
          Real(sums) / Real(block.volume()),
          Real(npu_.input_buffer_bytes / bytes_) / Real(std::min(StoredInput(block), all_input)));
      if (spare >= 1) return block;
      room = std::min(room, block.volume()) / unit;
      room = std::min(static_cast<int64_t>(Real(room) * spare), room - 1) * unit;
    }
    return std::nullopt;
  }

  // For a U85's pools and depthwise convolutions: the depth whose block covers most of the plane
  // (with one tap, of a row), less what makes room to fetch the next row of input.
  Extent ProportionalBlock() const {
    const Extent whole = RoundUpExtent(out_, step_);
    const bool one_tap = kernel_.taps() == 1;
    Extent block = step_;
    double least = std::numeric_limits<double>::infinity();
    for (int64_t c = kBrick; c <= limit_.c; c += kBrick) {
      const std::optional<Extent> plane = LargestPlane(c);
      if (!plane) break;
      const int64_t unit = InputUnit(InputDepth(c)).c;
      const double times = one_tap ? Real(whole.w * whole.c) / Real(plane->w * c)
                                   : Real(whole.area()) / Real(plane->area());
      const double cost = (1 + std::abs(times - 1)) * (0.9 + 0.1 * Real(limit_.c) / Real(c)) *
                          (1 + 0.1 * Real(RoundUp(c, unit) - c) / Real(unit));
      if (cost < least) block = *plane;
      least = std::min(least, cost);
    }
    while (Clip(block, whole) != whole &&
           (StoredInput(block) + StoredInput({step_.h, block.w, block.c})) * bytes_ >
               npu_.input_buffer_bytes) {
      const int64_t unit = InputUnit(InputDepth(block.c)).c;
      const bool lower = block.h > step_.h;
      const bool narrower = block.w > step_.w;
      // A side that spans the whole output gives way last.
      const bool height_first = lower && block.h != whole.h;
      if (!height_first && block.c > unit &&
          (block.c > block.w || !narrower || block.w == whole.w)) {
        block.c -= unit;
      } else if (!height_first && narrower && (block.w != whole.w || !lower)) {
        block.w -= step_.w;
      } else if (lower) {
        block.h -= step_.h;
      } else if (block.c > kBrick) {
        block.c = std::max(block.c / 2, kBrick);
      } else {
        break;
      }
    }
    return block;
  }

  // A U85 streams elementwise work through its output buffer, one row of bricks at a time. An
  // operand that is broadcast over channels or rows must fit the smaller chaining buffer.
  Extent StreamedBlock() const {
    if (command_.unit == Unit::kResize) return {1, limit_.w, kBrick};
    Extent least = out_;
    for (int i = 0; i < command_.own_inputs(); ++i) {
      if (command_.inputs[i].extent.volume() > 1) least = Clip(least, command_.inputs[i].extent);
    }
    const int64_t row = npu_.output_buffer_bytes / (kBrick * bytes_);
    const int64_t bricks =
        least.c < out_.c || least.h < out_.h
            ? std::max<int64_t>(npu_.chain_buffer_bricks / bytes_ / tiling_.micro.h, 1)
            : row;
    const int64_t spare = std::max<int64_t>(bricks / std::min(limit_.w, row), 1);
    if (least.c < out_.c) {
      const int64_t rows = least.area() < out_.area() ? 1 : std::min(spare, limit_.h / step_.h);
      return RoundUpExtent({rows > 1 ? rows * step_.h : limit_.h, bricks / rows, limit_.c}, step_);
    }
    const int64_t depth = std::min(spare, limit_.c / kBrick);
    return RoundUpExtent({limit_.h, bricks / depth, depth * kBrick}, step_);
  }

  const Accelerator& npu_;
  const Command& command_;
  const Kernel& kernel_;
  Extent in_;
  Extent out_;
  int64_t bytes_;  // Per input element.
  size_t micro_index_ = 0;
  Extent step_;     // Blocks are multiples of this.
  Extent largest_;  // What the registers can describe.
  Extent limit_;
  Tiling tiling_;
};

}  // namespace

Command Portion(const Command& command, int64_t rows, int64_t channels) {
  Command part = command;
  Extent& out = part.outputs[0].extent;
  const Kernel& kernel = command.kernel;
  if (rows < out.h) {
    const Extent read = {InputSpan(rows, kernel.stride_h, kernel.span_h(), kernel.upscale),
                         InputSpan(out.w, kernel.stride_w, kernel.span_w(), kernel.upscale)};
    for (Access& in : part.inputs) in.extent = Clip(in.extent, {read.h, read.w, in.extent.c});
    out.h = rows;
  }
  out.c = channels;
  return part;
}

Extent Clip(const Extent& block, const Extent& whole) {
  return {std::min(block.h, whole.h), std::min(block.w, whole.w), std::min(block.c, whole.c)};
}

Extent CountBlocks(const Extent& whole, const Extent& block) {
  return {CeilDiv(whole.h, block.h), CeilDiv(whole.w, block.w), CeilDiv(whole.c, block.c)};
}

Tiling ChooseTiling(const Accelerator& npu, const Program& program, const Command& command,
                    int64_t rows) {
  return Tiler(npu, program, command, rows).Run();
}

}  // namespace seamline::ethos
