// The arithmetic that ONNX ops do. Each function is an OpInfo::work. A bias is not counted.
#pragma once

#include <optional>

#include "ir/ops/op_view.h"

namespace seamline::onnx {

std::optional<double> ConvWork(const OpView& op);
std::optional<double> PoolWork(const OpView& op);
std::optional<double> MatMulWork(const OpView& op);
std::optional<double> EinsumWork(const OpView& op);
std::optional<double> AttentionWork(const OpView& op);
std::optional<double> RecurrentWork(const OpView& op);

}  // namespace seamline::onnx
