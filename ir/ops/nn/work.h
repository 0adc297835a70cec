// The arithmetic of the NeuralNetwork layers that do more than one operation per element.
#pragma once

#include <optional>

#include "ir/ops/op_view.h"

namespace seamline::nn {

std::optional<double> ConvolutionWork(const OpView& op);
std::optional<double> Convolution3dWork(const OpView& op);
std::optional<double> PoolingWork(const OpView& op);
std::optional<double> Pooling3dWork(const OpView& op);
std::optional<double> InnerProductWork(const OpView& op);
std::optional<double> MatmulWork(const OpView& op);
std::optional<double> GateWork(const OpView& op, int gates);

template <int kGates>
std::optional<double> RecurrentWork(const OpView& op) {
  return GateWork(op, kGates);
}

}  // namespace seamline::nn
