#include "ir/ops/nn/work.h"

#include <algorithm>

#include "ir/ops/factors.h"
#include "ir/ops/nn/shapes.h"

namespace seamline::nn {
namespace {

int64_t Inputs(const OpView& op) { return op.InputType("x").elements().value_or(kUnknownDim); }
int64_t Outputs(const OpView& op) { return op.ResultType().elements().value_or(kUnknownDim); }

int64_t PerGroup(const OpView& op, std::string_view channels) {
  const int64_t count = SizeOf(op, channels);
  return count < 0 ? kUnknownDim : count / std::max<int64_t>(SizeOf(op, "nGroups"), 1);
}

int64_t Kernel3d(const OpView& op) {
  return Product(
      {SizeOf(op, "kernelDepth"), SizeOf(op, "kernelHeight"), SizeOf(op, "kernelWidth")});
}

// A transposed convolution spreads each input over a window, rather than gathering each output.
std::optional<double> WindowWork(const OpView& op, int64_t channels_read, int64_t kernel) {
  if (op.Bool("isDeconvolution") == true) {
    return Times({2, Inputs(op), PerGroup(op, "outputChannels"), kernel});
  }
  return Times({2, Outputs(op), channels_read, kernel});
}

}  // namespace

std::optional<double> ConvolutionWork(const OpView& op) {
  return WindowWork(op, SizeOf(op, "kernelChannels"), Product(ListOf(op, "kernelSize")));
}

std::optional<double> Convolution3dWork(const OpView& op) {
  return WindowWork(op, PerGroup(op, "inputChannels"), Kernel3d(op));
}

std::optional<double> PoolingWork(const OpView& op) {
  if (op.Bool("globalPooling") == true) return Times({Inputs(op)});
  return Times({Outputs(op), Product(ListOf(op, "kernelSize"))});
}

std::optional<double> Pooling3dWork(const OpView& op) { return Times({Outputs(op), Kernel3d(op)}); }

std::optional<double> InnerProductWork(const OpView& op) {
  return Times({2, Outputs(op), SizeOf(op, "inputChannels")});
}

std::optional<double> MatmulWork(const OpView& op) {
  const Type x = InputType(op);
  const bool transposed = op.Has("y") && op.Bool("transposeA") == true && x.rank() > 1;
  return Times({2, Outputs(op), DimAt(x, transposed ? -2 : -1)});
}

// At each step, a gate multiplies the input and the state by a matrix each.
std::optional<double> GateWork(const OpView& op, int gates) {
  const Type x = InputType(op);
  const int64_t state = SizeOf(op, "outputVectorSize");
  return Times(
      {2, gates, DimAt(x, 0), DimAt(x, 1), state, AddDims(SizeOf(op, "inputVectorSize"), state)});
}

}  // namespace seamline::nn
