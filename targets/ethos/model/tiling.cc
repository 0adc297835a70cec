#include "targets/ethos/model/tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>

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
        in_(command.input().extent),
        out_(command.output().extent),
        bytes_(std::min<int64_t>(program.buffers[command.input().buffer].element_bytes, 4)) {
    if (rows < out_.h) {
      out_.h = rows;
      in_.h = std::min(in_.h, InputSpan(rows, kernel_.stride_h, kernel_.span_h(), kernel_.upscale));
    }
    tiling_.sparse = npu.is_u85() && command.weights >= 0 && command.mixes_channels() &&
                     program.weights[command.weights].two_of_four;
    tiling_.wide_accumulators = bytes_ == 2 && command.weights >= 0;
    tiling_.kernel_first = command.unit == Unit::kConvolution && PrefersKernelFirst();
    tiling_.micro = ChooseMicroBlock();
    limit_ =
        RoundUpExtent(Clip(npu.is_u85() ? Extent{128, 128, 1024} : Extent{32, 64, 128}, out_),
                      {tiling_.micro.h, tiling_.micro.w, npu.is_u85() ? kBrick : tiling_.micro.c});
  }

  Tiling Run() {
    if (npu_.is_u85() && !command_.uses_macs()) {
      tiling_.output = StreamedBlock();
      tiling_.input = tiling_.output;
    } else {
      tiling_.output = Search();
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

  // The two smallest U85s keep their deepest micro-block for 8-bit work that keeps channels apart;
  // the two largest keep theirs for work that mixes them.
  bool Suits(const Extent& micro) const {
    if (!npu_.is_u85() || !command_.uses_macs()) return true;
    if (npu_.macs > 256) {
      return micro.c == kBrick || command_.weights < 0 ? micro.c == kBrick
                                                       : command_.mixes_channels();
    }
    return (micro.c == kBrick) == (bytes_ == 1 && !command_.mixes_channels());
  }

  Extent ChooseMicroBlock() const {
    Extent best = npu_.micro_blocks.front();
    int64_t least = std::numeric_limits<int64_t>::max();
    for (const Extent& micro : npu_.micro_blocks) {
      if (Suits(micro) && RoundUpExtent(out_, micro).volume() < least) {
        best = micro;
        least = RoundUpExtent(out_, micro).volume();
      }
    }
    return best;
  }

  int64_t InputDepth(int64_t output_depth) const {
    if (!command_.mixes_channels()) return output_depth;
    if (npu_.is_u85()) {
      return tiling_.kernel_first ? 16 : bytes_ == 4 ? 32 : tiling_.sparse ? 128 : 64;
    }
    if (bytes_ == 2) return RoundUp(std::min<int64_t>(in_.c, 16), 4);
    return RoundUp(std::min<int64_t>(in_.c, tiling_.kernel_first ? 16 : 32), 8);
  }

  Extent InputBlock(const Extent& block) const {
    const Kernel& k = kernel_;
    const Extent needed = {
        InputSpan(block.h, k.stride_h, std::min(k.span_h(), kSubkernel), k.upscale),
        InputSpan(block.w, k.stride_w, std::min(k.span_w(), kSubkernel), k.upscale),
        InputDepth(block.c)};
    // A U85 stores deep inputs pixel by pixel, and shallow ones by the micro-block.
    if (npu_.is_u85() && needed.c * bytes_ > 32) return needed;
    if (npu_.is_u85() && tiling_.micro.area() == 2 && npu_.macs == 256) {
      return RoundUpExtent(needed, {2, 2, 1});
    }
    return RoundUpExtent(needed, {tiling_.micro.h, tiling_.micro.w, 1});
  }

  bool Fits(const Extent& block, const Extent& input) const {
    const int64_t input_bytes = input.area() * RoundUp(input.c * bytes_, 8);
    const int64_t sums = block.area() * RoundUp(block.c, 8);
    if (npu_.is_u85()) {
      // Convolutions fill one half of each buffer while they work on the other.
      const int64_t copies = command_.mixes_channels() || command_.only_moves ? 2 : 1;
      return copies * input_bytes <= npu_.input_buffer_bytes &&
             copies * sums * (tiling_.wide_accumulators ? 8 : 4) <= npu_.accumulator_bytes;
    }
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
  double Cost(const Extent& block, const Extent& input) const {
    if (!command_.uses_macs()) return 1.0 / static_cast<double>(block.volume());
    if (npu_.is_u85() && command_.unit != Unit::kConvolution && !command_.only_moves) {
      const bool by_area = command_.weights >= 0 && command_.mixes_channels();
      if (by_area) return 1.0 / static_cast<double>(block.area());
      return 1.0 / (static_cast<double>(block.area()) + static_cast<double>(block.c) / 2048);
    }
    const Extent count = CountBlocks(out_, block);
    const bool weighted = command_.weights >= 0 && command_.unit != Unit::kVectorProduct;
    const int64_t filters = command_.mixes_channels() ? out_.c : 1;
    const int64_t passes = CeilDiv(kernel_.span_h(), kSubkernel) *
                           CeilDiv(kernel_.span_w(), kSubkernel) *
                           (command_.mixes_channels() ? count.c : 1);
    const double fetched = static_cast<double>(weighted ? kernel_.taps() * filters : 0) *
                               static_cast<double>(count.area()) +
                           static_cast<double>(input.area() * passes) *
                               static_cast<double>(out_.area()) / static_cast<double>(block.area());
    // An input that stays in the buffer is fetched once.
    return in_.volume() < 2 * input.volume() ? fetched / 2 : fetched;
  }

  // Of equally good blocks the shallowest wins, unless they are tiny.
  Extent Search() const {
    const Extent& micro = tiling_.micro;
    const bool single_row = !npu_.is_u85() && out_.h == 1 && kernel_.h == 1;
    Extent best = {micro.h, micro.w, std::min(limit_.c, kBrick)};
    double least = std::numeric_limits<double>::infinity();
    for (int64_t c = kBrick; c < limit_.c + kBrick; c += kBrick) {
      for (int64_t h = micro.h; h <= limit_.h; h += micro.h) {
        int64_t w = micro.w;
        for (; w <= limit_.w; w += micro.w) {
          const Extent block = {single_row ? 1 : h, w, std::min(c, limit_.c)};
          const Extent input = InputBlock({h, w, block.c});
          if (!Fits(block, input)) break;
          const double cost = Cost(block, input);
          if (cost < least * (1 - 1e-9) || (cost <= least * (1 + 1e-9) && h <= 4 && w <= 4)) {
            best = block;
            least = cost;
          }
        }
        if (w == micro.w) break;
      }
    }
    return best;
  }

  // A U85 streams elementwise work through its output buffer, one row of bricks at a time.
  Extent StreamedBlock() const {
    if (command_.unit == Unit::kResize) return {1, limit_.w, kBrick};
    const int64_t bricks = npu_.output_buffer_bytes / (kBrick * bytes_);
    const int64_t depth = std::clamp<int64_t>(bricks / limit_.w, 1, limit_.c / kBrick);
    return {limit_.h, bricks / depth, depth * kBrick};
  }

  const Accelerator& npu_;
  const Command& command_;
  const Kernel& kernel_;
  Extent in_;
  Extent out_;
  int64_t bytes_;  // Per input element.
  Extent limit_;
  Tiling tiling_;
};

}  // namespace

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
