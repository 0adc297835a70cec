#include "targets/apple/op_traits.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <vector>

namespace seamline::apple {
namespace {

constexpr std::array<std::string_view, kNumTraits> kTraitNames = {
    "kernel_width", "kernel_height", "stride", "dilation", "inner", "rank", "dimension", "width"};

void Raise(OpTraits& traits, Trait trait, int64_t value) {
  int64_t& size = traits.sizes[static_cast<size_t>(trait)];
  size = std::max(size, value);
}

// Returns the type as a signature spells it.
std::string AddValue(OpTraits& traits, const Type& type) {
  if (!llvm::is_contained(traits.dtypes, type.dtype)) traits.dtypes.push_back(type.dtype);
  Raise(traits, Trait::kRank, type.rank());
  for (int64_t dim : type.dims) Raise(traits, Trait::kDimension, dim);
  if (type.rank() >= 3) Raise(traits, Trait::kWidth, type.dims.back());
  return std::string(DTypeName(type.dtype)) + (type.is_static() ? "" : "?");
}

void AddWindow(OpTraits& traits, const OpView& op) {
  const std::vector<int64_t> none;
  std::vector<int64_t> kernel = op.Ints("kernel_sizes").value_or(none);
  const Dims& weight = op.InputType("weight").dims;
  if (weight.size() > 2) kernel.assign(weight.begin() + 2, weight.end());
  if (!kernel.empty()) Raise(traits, Trait::kKernelWidth, kernel.back());
  if (kernel.size() > 1) Raise(traits, Trait::kKernelHeight, kernel[kernel.size() - 2]);
  for (int64_t stride : op.Ints("strides").value_or(none)) Raise(traits, Trait::kStride, stride);
  for (int64_t gap : op.Ints("dilations").value_or(none)) Raise(traits, Trait::kDilation, gap);
}

void AddInner(OpTraits& traits, const OpView& op) {
  const Dims& dims = op.InputType("x").dims;
  const size_t from_end = op.Bool("transpose_x").value_or(false) && dims.size() > 1 ? 2 : 1;
  if (!dims.empty()) Raise(traits, Trait::kInner, dims[dims.size() - from_end]);
}

}  // namespace

std::string_view TraitName(Trait trait) { return kTraitNames[static_cast<size_t>(trait)]; }

std::optional<Trait> ParseTrait(std::string_view name) {
  const auto* found = std::ranges::find(kTraitNames, name);
  if (found == kTraitNames.end()) return std::nullopt;
  return static_cast<Trait>(found - kTraitNames.begin());
}

OpTraits TraitsOf(const OpView& op) {
  OpTraits traits{.type = std::string(op.type().str())};
  std::set<std::string> operands;
  for (const Operand& operand : op.op().operands) {
    if (IsWeight(op.module(), operand.value)) continue;
    operands.insert(std::string(operand.name.str()) + ":" +
                    AddValue(traits, op.TypeOf(operand.value)));
  }
  for (const std::string& operand : operands) traits.signature += operand + " ";
  traits.signature += "->";
  std::set<std::string> results;
  for (ValueId result : op.op().results) results.insert(AddValue(traits, op.TypeOf(result)));
  for (const std::string& result : results) traits.signature += " " + result;

  const OpKind kind = op.kind();
  if (kind == OpKind::kConv || kind == OpKind::kConvTranspose || kind == OpKind::kPool) {
    AddWindow(traits, op);
  }
  if (kind == OpKind::kLinear || kind == OpKind::kMatmul) AddInner(traits, op);
  return traits;
}

}  // namespace seamline::apple
