#include "targets/apple/cost/cost_features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "ir/ops/work.h"

namespace seamline::apple {
namespace {

// clang-format off
constexpr std::array<std::string_view, kNumCostKinds> kKindNames = {
    "bytes", "relu", "gelu", "add", "mul", "concat", "transpose", "gather", "upsample_bilinear",
    "conv", "conv_transpose", "conv_transpose_1d", "linear", "matmul", "pool", "lstm", "rnn",
    "layer", "floor"};
// clang-format on

// An unknown size is NaN here, so that it spreads through the formulas.
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

double Known(std::optional<int64_t> size) { return size ? static_cast<double>(*size) : kUnknown; }
double Elements(const Type& type) { return Known(type.elements()); }
double Flops(const OpView& op) { return CountWork(op).flops.value_or(kUnknown); }

double Bytes(const Type& type) {
  const bool sizeless = type.dtype == DType::kString || type.kind == TypeKind::kOpaque;
  return sizeless ? 0 : Known(type.bytes());
}

double ProductOf(const std::optional<std::vector<int64_t>>& factors) {
  double product = 1;
  for (int64_t factor : factors.value_or(std::vector<int64_t>())) {
    product *= static_cast<double>(std::max<int64_t>(factor, 1));
  }
  return product;
}

double Dim(const Type& type, int axis) {
  if (axis < 0) axis += type.rank();
  const bool known = axis >= 0 && axis < type.rank() && type.dims[axis] >= 0;
  return known ? static_cast<double>(type.dims[axis]) : kUnknown;
}

double FirstResultBytes(const OpView& op) {
  return op.op().results.empty() ? 0 : Bytes(op.ResultType());
}

// Every parameter, constants included, and the first result. A variadic parameter counts once,
// but for an einsum's.
double TrafficOf(const OpView& op) {
  const std::string_view name = op.type().base();
  if (op.type().dialect() == "mil" &&
      (name == "layer_norm" || name == "batch_norm" || op.kind() == OpKind::kPool)) {
    return Bytes(op.InputType("x")) + FirstResultBytes(op);
  }
  double bytes = FirstResultBytes(op);
  Symbol previous;
  for (const Operand& operand : op.op().operands) {
    const bool counts = operand.name.empty() || operand.name != previous || name == "einsum";
    if (counts) bytes += Bytes(op.TypeOf(operand.value));
    previous = operand.name;
  }
  // Inferred: attention leaves the CPU at a smaller size than its operands explain
  // (vx-lang/Vx#437), as it would if its matrix of scores counted too.
  if (name == "scaled_dot_product_attention") {
    const Type& query = op.InputType("query");
    bytes += Bytes(query) / std::max(Dim(query, -1), 1.0) * Dim(op.InputType("key"), -2);
  }
  return bytes;
}

double OperandElements(const OpView& op) {
  double elements = 0;
  for (const Operand& operand : op.op().operands) elements += Elements(op.TypeOf(operand.value));
  return elements;
}

CostKind KindOfMilOp(const OpView& op) {
  static constexpr std::pair<std::string_view, CostKind> kByName[] = {
      {"relu", CostKind::kRelu},
      {"gelu", CostKind::kGelu},
      {"add", CostKind::kAdd},
      {"sub", CostKind::kAdd},
      {"mul", CostKind::kMul},
      {"concat", CostKind::kConcat},
      {"transpose", CostKind::kTranspose},
      {"gather", CostKind::kGather},
      {"upsample_bilinear", CostKind::kUpsampleBilinear},
      {"conv", CostKind::kConv},
      {"conv_transpose", CostKind::kConvTranspose},
      {"linear", CostKind::kLinear},
      {"matmul", CostKind::kMatmul},
      {"einsum", CostKind::kMatmul},
      {"max_pool", CostKind::kPool},
      {"avg_pool", CostKind::kPool},
      {"lstm", CostKind::kLstm},
      {"rnn", CostKind::kRnn}};
  const auto* found =
      std::ranges::find(kByName, op.type().base(), &std::pair<std::string_view, CostKind>::first);
  if (found == std::end(kByName)) return CostKind::kBytes;
  const bool is_1d = found->second == CostKind::kConvTranspose && op.ResultType().rank() == 3;
  return is_1d ? CostKind::kConvTranspose1d : found->second;
}

// An older planner places a NeuralNetwork, and none of its estimates has been recorded.
CostKind KindOfLayer(const OpView& op) {
  switch (op.kind()) {
    case OpKind::kConv:
    case OpKind::kConvTranspose:
    case OpKind::kLinear:
    case OpKind::kMatmul:
      return CostKind::kLayer;
    default:
      return CostKind::kBytes;
  }
}

// An int8 layer goes to the ANE at a size where its fp16 twin stays on the CPU. One operation for
// each compressed weight explains that; no estimate of such a layer is on record.
double UnpackingWork(const OpView& op) {
  const ValueId weight = op.Input("weight");
  const OpId maker = weight.valid() ? op.module()[weight].producer : OpId();
  const bool is_packed = maker.valid() && op.module()[maker].type.base().starts_with("constexpr");
  return is_packed ? Elements(op.TypeOf(weight)) : 0;
}

double MilWork(const OpView& op, CostKind kind) {
  const double outputs = Elements(op.ResultType());
  const Type& weight = op.InputType("weight");
  const double bias = op.Input("bias").valid() ? 1 : 0;
  switch (kind) {
    case CostKind::kAdd:
    case CostKind::kMul:
      return OperandElements(op);
    case CostKind::kGather:
      return Elements(op.InputType("x")) + Elements(op.InputType("indices"));
    case CostKind::kConv: {
      const double window = Elements(weight) / Dim(weight, 0) / ProductOf(op.Ints("dilations"));
      return outputs * (2 * window + bias);
    }
    case CostKind::kConvTranspose:
    case CostKind::kConvTranspose1d: {
      const double window = Elements(weight) / Dim(op.ResultType(), 1);
      return outputs * (2 * window / ProductOf(op.Ints("strides")) + bias);
    }
    case CostKind::kLinear:
      // Core ML counts 2 M K K, not 2 M K N: widening a layer's output costs next to nothing.
      return 2 * Elements(op.InputType("x")) * Dim(weight, 1) + Dim(weight, 0) + UnpackingWork(op);
    case CostKind::kPool:
      return outputs * ProductOf(op.Ints("kernel_sizes"));
    case CostKind::kMatmul:
    case CostKind::kLstm:
    case CostKind::kRnn:
      return Flops(op);
    default:
      return outputs;
  }
}

double StepOf(const CostFeatures& features) {
  switch (features.kind) {
    case CostKind::kConv:
      return features.work / std::max(features.bytes, 1.0);
    case CostKind::kLinear:
    case CostKind::kTranspose:
      return features.bytes;
    default:
      return 0;
  }
}

}  // namespace

std::string_view CostKindName(CostKind kind) { return kKindNames[static_cast<size_t>(kind)]; }

std::optional<CostKind> ParseCostKind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<CostKind>(found - kKindNames.begin());
}

std::optional<CostFeatures> FeaturesOf(const OpView& op) {
  const bool is_mil = op.type().dialect() == "mil";
  if (!is_mil && std::isnan(Flops(op))) return std::nullopt;
  CostFeatures features{.kind = is_mil ? KindOfMilOp(op) : KindOfLayer(op), .bytes = TrafficOf(op)};
  if (features.kind == CostKind::kBytes) {
    features.work = features.bytes;
  } else {
    features.work = is_mil ? MilWork(op, features.kind) : Flops(op);
  }
  if (!std::isfinite(features.bytes) || !std::isfinite(features.work)) return std::nullopt;
  features.step = StepOf(features);
  return features;
}

}  // namespace seamline::apple
