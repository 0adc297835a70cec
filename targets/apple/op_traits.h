// What support may depend on, in the form in which a profile learns it and applies it.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/ops/op_view.h"

namespace seamline::apple {

// Sizes that a device may limit. Those from kRank on mean the same for every op.
// clang-format off
enum class Trait : uint8_t {
  kKernelWidth, kKernelHeight, kStride, kDilation, kInner,
  kRank, kDimension, kWidth,
};
// clang-format on
inline constexpr size_t kNumTraits = static_cast<size_t>(Trait::kWidth) + 1;

std::string_view TraitName(Trait trait);  // "kernel_width"
std::optional<Trait> ParseTrait(std::string_view name);

// By Trait; 0 where the op has no such size.
using Sizes = std::array<int64_t, kNumTraits>;

struct OpTraits {
  int64_t size(Trait trait) const { return sizes[static_cast<size_t>(trait)]; }

  std::string type;  // "mil.conv"
  // The run-time operands and the results, with "?" after a type of unknown size:
  // "indices:int16 x:fp16 -> fp16".
  std::string signature;
  llvm::SmallVector<DType, 2> dtypes;  // of the same values, once each
  Sizes sizes = {};
};

OpTraits TraitsOf(const OpView& op);

}  // namespace seamline::apple
