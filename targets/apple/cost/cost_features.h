// What Core ML's estimate of an op depends on. These are Core ML's own counts, recovered from its
// estimates, quirks included; they are not the op's real work (see ir/ops/work.h for that).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/ops/op_view.h"

namespace seamline::apple {

// The groups of ops that share a rate. Most ops are kBytes: they cost their memory traffic.
// clang-format off
enum class CostKind : uint8_t {
  kBytes, kRelu, kGelu, kAdd, kMul, kConcat, kTranspose, kGather, kUpsampleBilinear,
  kConv, kConvTranspose, kConvTranspose1d, kLinear, kMatmul, kPool, kLstm, kRnn,
  kLayer,  // a NeuralNetwork's convolutions and products
  kFloor,  // no op is of this kind: its rate, in ops, sets the least that any op costs
};
// clang-format on
inline constexpr size_t kNumCostKinds = static_cast<size_t>(CostKind::kFloor) + 1;

std::string_view CostKindName(CostKind kind);
std::optional<CostKind> ParseCostKind(std::string_view name);

struct CostFeatures {
  CostKind kind = CostKind::kBytes;
  double bytes = 0;
  double work = 0;  // in the kind's own unit: bytes, elements or FLOPs
  double step = 0;  // what selects among the kind's rates; 0 if it has only one
};

// Null where a size is unknown.
std::optional<CostFeatures> FeaturesOf(const OpView& op);

}  // namespace seamline::apple
