// fold-scale-axis: a scale per channel moves into the weights of the conv or linear next to it.
//
//   backward   conv -> [add | sub | relu]... -> batch_norm | mul | real_div
//   forward    mul | real_div -> conv
//
// Only a positive scale with no shift can move back through a relu.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "ir/editor.h"
#include "ir/ops/op_view.h"
#include "ir/ops/shapes.h"
#include "ir/uses.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

using Numbers = std::vector<double>;

// y = scale * x + shift, with an entry per channel.
struct Affine {
  explicit Affine(size_t channels) : scale(channels, 1), shift(channels, 0) {}

  void Then(const Affine& next) {
    for (size_t i = 0; i < scale.size(); ++i) {
      scale[i] *= next.scale[i];
      shift[i] = shift[i] * next.scale[i] + next.shift[i];
    }
  }
  bool CommutesWithRelu() const {
    return llvm::all_of(scale, [](double factor) { return factor > 0; }) &&
           llvm::all_of(shift, [](double amount) { return amount == 0; });
  }

  Numbers scale;
  Numbers shift;
};

bool IsScale(const OpView& op) {
  return op.type() == "mil.mul" || op.type() == "mil.real_div" || op.type() == "mil.batch_norm";
}
bool IsShift(const OpView& op) { return op.type() == "mil.add" || op.type() == "mil.sub"; }
bool IsRelu(const OpView& op) { return op.type() == "mil.relu" || op.type() == "mil.leaky_relu"; }

// A conv, conv_transpose or linear with a plain float weight.
struct Weighted {
  // A weight is [A, B / groups, ...]. A counts output channels, but for conv_transpose.
  bool IsFirstAxis(bool output) const { return output != (op.type() == "mil.conv_transpose"); }
  size_t Channels(bool output) const {
    const Dims& dims = weight->type().dims;
    return static_cast<size_t>(IsFirstAxis(output) ? dims[0] : dims[1] * groups);
  }

  OpView op;
  const Tensor* weight;
  int64_t groups;
  int axis;  // of the channels, in both the input and the result
};

std::optional<Weighted> AsLayer(const OpView& op) {
  const bool is_linear = op.type() == "mil.linear";
  if (!is_linear && op.type() != "mil.conv" && op.type() != "mil.conv_transpose") return {};
  const Tensor* weight = op.Constant("weight");
  const int64_t groups = op.Int("groups").value_or(1);
  if (weight == nullptr || !IsFloat(weight->type().dtype) || weight->type().rank() < 2 ||
      weight->type().elements().value_or(0) == 0 || groups < 1 ||
      weight->type().dims[0] % groups != 0 || (op.Has("bias") && op.Constant("bias") == nullptr) ||
      !op.Input("x").valid() || op.op().results.size() != 1 || op.ResultType().rank() < 1) {
    return {};
  }
  return Weighted{op, weight, groups, is_linear ? op.ResultType().rank() - 1 : 1};
}

// Null if a value does not fit the type.
std::optional<Tensor> Finite(const Type& type, const Numbers& values) {
  Tensor tensor = Tensor::FromDoubles(type, values);
  const Result<Numbers> stored = tensor.Doubles();
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!stored.ok() || !llvm::all_of(*stored, is_finite)) return std::nullopt;
  return tensor;
}

void SetOperand(Op& op, std::string_view name, ValueId value) {
  const auto found = llvm::find_if(op.operands, [&](const Operand& o) { return o.name == name; });
  if (found == op.operands.end()) {
    op.operands.push_back({Symbol(name), value});
  } else {
    found->value = value;
  }
}

class Folder {
 public:
  Folder(Module& module, MissingWeights& missing)
      : module_(module), uses_(module), editor_(module), missing_(missing) {}

  Result<int> Run(FunctionId function, bool backward) {
    int count = 0;
    for (const OpId id : module_.Walk(module_[function].body)) {
      if (const std::optional<Weighted> layer = AsLayer(OpView(module_, id))) {
        count += backward ? FoldBackward(*layer) : FoldForward(*layer);
      }
    }
    SL_TRY(editor_.Commit());
    return count;
  }

 private:
  // The one op that reads `value`, if it stands in the same block as its producer.
  std::optional<OpView> SoleUser(ValueId value) const {
    const llvm::ArrayRef<OpId> users = uses_.users(value);
    if (uses_.is_returned(value) || users.size() != 1 || module_[users[0]].results.size() != 1 ||
        module_[users[0]].block != module_[module_[value].producer].block) {
      return std::nullopt;
    }
    return OpView(module_, users[0]);
  }

  // Whether all that `op` reads besides `data` is constant, and varies only along the channels.
  static bool IsPerChannel(const OpView& op, ValueId data, const Weighted& layer, size_t channels) {
    const bool is_norm = op.type() == "mil.batch_norm";
    if (is_norm && (layer.axis != 1 || !op.Has("mean") || !op.Has("variance"))) return false;
    if (op.Input("x") != data && (is_norm || !op.info()->commutative)) return false;
    if (!is_norm && (!op.Has("x") || !op.Has("y") || op.Input("x") == op.Input("y"))) return false;
    const int rank = layer.op.ResultType().rank();
    return llvm::all_of(op.op().operands, [&](const Operand& operand) {
      const Type& type = op.TypeOf(operand.value);
      if (operand.value == data) return !is_norm || operand.name == "x";
      if (op.Contents(operand.value) == nullptr || type.rank() > rank) return false;
      const int64_t count = type.elements().value_or(0);
      return count == 1 || (std::cmp_equal(count, channels) &&
                            (is_norm || DimAt(type, layer.axis - rank) == count));
    });
  }

  std::optional<Numbers> Read(const OpView& op, std::string_view name, size_t channels,
                              double absent) {
    const Tensor* tensor = op.Constant(name);
    if (tensor == nullptr) return Numbers(channels, op.Double(name).value_or(absent));
    if (!missing_.Check(*tensor, op.id())) return std::nullopt;
    Result<Numbers> values = tensor->Doubles();
    if (values.ok() && values->size() == 1) return Numbers(channels, values->front());
    if (!values.ok() || values->size() != channels) return std::nullopt;
    return *std::move(values);
  }

  std::optional<Affine> ReadNorm(const OpView& op, size_t channels) {
    const auto mean = Read(op, "mean", channels, 0);
    const auto variance = Read(op, "variance", channels, 1);
    const auto gamma = Read(op, "gamma", channels, 1);
    const auto beta = Read(op, "beta", channels, 0);
    const auto epsilon = Read(op, "epsilon", channels, 0);
    if (!mean || !variance || !gamma || !beta || !epsilon) return std::nullopt;
    Affine affine(channels);
    for (size_t i = 0; i < channels; ++i) {
      affine.scale[i] = (*gamma)[i] / std::sqrt((*variance)[i] + (*epsilon)[i]);
      affine.shift[i] = (*beta)[i] - (*mean)[i] * affine.scale[i];
    }
    return affine;
  }

  std::optional<Affine> ReadAffine(const OpView& op, ValueId data, size_t channels) {
    if (op.type() == "mil.batch_norm") return ReadNorm(op, channels);
    std::optional<Numbers> values = Read(op, op.Input("x") == data ? "y" : "x", channels, 0);
    if (!values) return std::nullopt;
    for (double& value : *values) {
      if (op.type() == "mil.real_div") value = 1 / value;
      if (op.type() == "mil.sub") value = -value;
    }
    Affine affine(channels);
    (IsShift(op) ? affine.shift : affine.scale) = *std::move(values);
    return affine;
  }

  std::optional<Tensor> ScaledWeight(const Weighted& layer, const Numbers& scale, bool output) {
    Result<Numbers> values = layer.weight->Doubles();
    if (!values.ok()) return std::nullopt;
    const auto rows = static_cast<size_t>(layer.weight->type().dims[0]);
    const auto columns = static_cast<size_t>(layer.weight->type().dims[1]);
    const size_t kernel = values->size() / rows / columns;
    const size_t rows_per_group = rows / static_cast<size_t>(layer.groups);
    const bool by_row = layer.IsFirstAxis(output);
    for (size_t i = 0; i < values->size(); ++i) {
      const size_t row = i / kernel / columns;
      (*values)[i] *= scale[by_row ? row : row / rows_per_group * columns + i / kernel % columns];
    }
    return Finite(layer.weight->type(), *values);
  }

  // The ops after `layer` that could be folded by their shapes, up to the last one that scales.
  std::vector<OpView> ChainAfter(const Weighted& layer) const {
    std::vector<OpView> chain;
    ValueId value = layer.op.op().results[0];
    while (const std::optional<OpView> next = SoleUser(value)) {
      if (!IsRelu(*next) && !((IsScale(*next) || IsShift(*next)) &&
                              IsPerChannel(*next, value, layer, layer.Channels(true)))) {
        break;
      }
      chain.push_back(*next);
      value = next->op().results[0];
    }
    TrimToScale(chain);
    return chain;
  }

  static void TrimToScale(std::vector<OpView>& chain) {
    while (!chain.empty() && !IsScale(chain.back())) chain.pop_back();
  }

  // What `chain` does in all. Cuts it short where its values are in the way.
  Affine Compose(const Weighted& layer, std::vector<OpView>& chain) {
    const size_t channels = layer.Channels(true);
    Affine total(channels);
    Affine at_last_scale = total;
    ValueId value = layer.op.op().results[0];
    bool after_relu = false;
    for (auto op = chain.begin(); op != chain.end(); value = (op++)->op().results[0]) {
      after_relu |= IsRelu(*op);
      if (IsRelu(*op)) continue;
      const std::optional<Affine> step = ReadAffine(*op, value, channels);
      if (!step || (after_relu && !step->CommutesWithRelu())) {
        chain.erase(op, chain.end());
        break;
      }
      total.Then(*step);
      if (IsScale(*op)) at_last_scale = total;
    }
    TrimToScale(chain);
    return at_last_scale;
  }

  int FoldBackward(const Weighted& layer) {
    std::vector<OpView> chain = ChainAfter(layer);
    if (chain.empty() || !missing_.Check(*layer.weight, layer.op.id())) return 0;
    const Affine affine = Compose(layer, chain);
    const size_t channels = affine.scale.size();
    Affine bias(channels);
    const std::optional<Numbers> old_bias = Read(layer.op, "bias", channels, 0);
    if (chain.empty() || !old_bias) return 0;
    bias.shift = *old_bias;
    bias.Then(affine);
    const DType dtype =
        (layer.op.Has("bias") ? layer.op.InputType("bias") : layer.weight->type()).dtype;
    const auto new_bias = Finite(Type::Tensor(dtype, {static_cast<int64_t>(channels)}), bias.shift);
    const auto new_weight = ScaledWeight(layer, affine.scale, true);
    if (!new_bias || !new_weight) return 0;

    Op folded = WithWeight(layer, *new_weight);
    if (layer.op.Has("bias") || llvm::any_of(bias.shift, [](double b) { return b != 0; })) {
      SetOperand(folded, "bias", editor_.AddConstant("bias", *new_bias));
    }
    return Rebuild(layer, std::move(folded), chain);
  }

  Op WithWeight(const Weighted& layer, Tensor weight) {
    Op op = layer.op.op();
    op.results.clear();
    const std::string& name = module_[layer.op.Input("weight")].name;
    SetOperand(op, "weight", editor_.AddConstant(name, std::move(weight)));
    return op;
  }

  // Puts `folded` and copies of the relus in the place of `layer` and `chain`.
  int Rebuild(const Weighted& layer, Op folded, const std::vector<OpView>& chain) {
    const Type& type = layer.op.ResultType();
    const OpId added = editor_.InsertBefore(layer.op.id(), std::move(folded), {type});
    editor_.Erase(layer.op.id());
    ValueId value = module_[added].results[0];
    int count = 0;
    for (const OpView& op : chain) {
      editor_.Erase(op.id());
      if (IsRelu(op)) {
        Op relu = op.op();
        relu.results.clear();
        SetOperand(relu, "x", value);
        value = module_[editor_.InsertBefore(op.id(), std::move(relu), {type})].results[0];
      } else {
        editor_.Inherit(added, op.id());
        ++count;
      }
    }
    editor_.Replace(chain.empty() ? layer.op.op().results[0] : chain.back().op().results[0], value);
    return count;
  }

  int FoldForward(const Weighted& layer) {
    const ValueId scaled = layer.op.Input("x");
    if (!module_[scaled].producer.valid() || !SoleUser(scaled)) return 0;
    const OpView op(module_, module_[scaled].producer);
    if (op.type() != "mil.mul" && op.type() != "mil.real_div") return 0;
    const ValueId data = op.Input(op.Constant("x") != nullptr ? "y" : "x");
    const size_t channels = layer.Channels(false);
    // The scale must not be what gives the input its channels or its rank.
    if (op.TypeOf(data) != op.ResultType() ||
        std::cmp_not_equal(DimAt(op.ResultType(), layer.axis), channels) ||
        !IsPerChannel(op, data, layer, channels) || !missing_.Check(*layer.weight, layer.op.id())) {
      return 0;
    }
    const std::optional<Affine> affine = ReadAffine(op, data, channels);
    const auto weight = affine ? ScaledWeight(layer, affine->scale, false) : std::nullopt;
    if (!weight) return 0;
    Op folded = WithWeight(layer, *weight);
    SetOperand(folded, "x", data);
    llvm::append_range(folded.origins, op.op().origins);
    editor_.Erase(op.id());
    return 1 + Rebuild(layer, std::move(folded), {});
  }

  Module& module_;
  const Uses uses_;
  Editor editor_;
  MissingWeights& missing_;
};

}  // namespace

Result<int> FoldScaleAxis(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  MissingWeights missing;
  SL_ASSIGN(const int backward, Folder(module, missing).Run(function, true));
  SL_ASSIGN(const int forward, Folder(module, missing).Run(function, false));
  missing.Note(module, "fold-scale-axis");
  return backward + forward;
}

}  // namespace seamline
