#include "ir/ops/nn/shapes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/ops/nn/layers.h"

namespace seamline::nn {

Types InputTypes(const OpView& op) {
  constexpr size_t kFullRank = 5;
  const bool widen = op.Bool("rank5") == true;
  Types types;
  for (const Operand& operand : op.op().operands) {
    if (operand.name != InputName(types.size())) break;
    Type type = op.TypeOf(operand.value);
    type.dtype = DType::kFp32;
    if (widen && type.ranked && type.dims.size() < kFullRank) {
      if (type.rank() < 3) type.dims.append({1, 1});
      type.dims.insert(type.dims.begin(), kFullRank - type.dims.size(), 1);
    }
    types.push_back(std::move(type));
  }
  return types;
}

Type InputType(const OpView& op, size_t position) {
  const Types types = InputTypes(op);
  return position < types.size() ? types[position] : Type::Unranked(DType::kFp32);
}

int64_t IntOf(const OpView& op, std::string_view name) { return op.Int(name).value_or(0); }

int64_t SizeOf(const OpView& op, std::string_view name) {
  return std::max(op.Int(name).value_or(kUnknownDim), kUnknownDim);
}

std::vector<int64_t> ListOf(const OpView& op, std::string_view name) {
  return op.Ints(name).value_or(std::vector<int64_t>());
}

int64_t ItemOf(const OpView& op, std::string_view name, size_t position, int64_t otherwise) {
  const std::vector<int64_t> list = ListOf(op, name);
  return position < list.size() ? list[position] : otherwise;
}

Type Blob(llvm::ArrayRef<int64_t> dims) {
  Type type = Type::Tensor(DType::kFp32, dims);
  for (int64_t& dim : type.dims) dim = std::max(dim, kUnknownDim);
  return type;
}

Result<Type> WithLastDims(const Type& x, llvm::ArrayRef<int64_t> dims) {
  if (!x.ranked) return x;
  if (x.dims.size() < dims.size()) {
    return Fail("needs an input of rank {} or more, not {}", dims.size(), x.rank());
  }
  Dims all = x.dims;
  llvm::copy(dims, all.end() - dims.size());
  return Blob(all);
}

Result<Types> ForEachResult(const OpView& op, Result<Types> types) {
  const auto& results = op.op().results;
  if (llvm::all_of(results, [&](ValueId result) { return op.TypeOf(result).is_static(); })) {
    return Types();
  }
  if (!types.ok() || types->empty()) return types;
  types->resize(results.size(), Type(types->back()));
  // There are no scalars: what would be one has a dimension of 1.
  for (Type& type : *types) {
    if (type.rank() == 0) type.dims = {1};
    if (type.rank() > kMaxRank) return Fail("would have rank {}", type.rank());
  }
  return types;
}

}  // namespace seamline::nn
