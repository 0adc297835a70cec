// The arithmetic that MIL ops do. Each function is an OpInfo::work. A bias is not counted.
#pragma once

#include <optional>

#include "ir/ops/op_view.h"

namespace seamline::mil {

std::optional<double> ConvWork(const OpView& op);
std::optional<double> ConvTransposeWork(const OpView& op);
std::optional<double> PoolWork(const OpView& op);
std::optional<double> LinearWork(const OpView& op);
std::optional<double> MatmulWork(const OpView& op);
std::optional<double> EinsumWork(const OpView& op);
std::optional<double> AttentionWork(const OpView& op);
std::optional<double> RecurrentWork(const OpView& op);
std::optional<double> LocalResponseWork(const OpView& op);
// One operation per element of the first operand.
std::optional<double> ScanWork(const OpView& op);

// `kCount` operations per element of the result.
template <int kCount>
std::optional<double> PerElement(const OpView& op) {
  const std::optional<int64_t> elements = op.ResultType().elements();
  return elements ? std::optional(kCount * static_cast<double>(*elements)) : std::nullopt;
}

}  // namespace seamline::mil
