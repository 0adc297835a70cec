#include "ir/ops/propagate.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace seamline {
namespace {

constexpr int64_t kMaxFollowed = 256;
constexpr int64_t kMaxPartial = 16;

bool IsSmall(const Type& type, int64_t limit) {
  return type.kind == TypeKind::kTensor && type.elements().value_or(limit + 1) <= limit;
}

bool IsSmallWhole(const Type& type) {
  return (IsInteger(type.dtype) || type.dtype == DType::kBool) && IsSmall(type, kMaxPartial);
}

bool MovesData(OpKind kind) {
  return kind == OpKind::kReshape || kind == OpKind::kTranspose || kind == OpKind::kSlice ||
         kind == OpKind::kConcat || kind == OpKind::kTile || kind == OpKind::kGather;
}

bool IsElementwise(OpKind kind) {
  return kind == OpKind::kCast || kind == OpKind::kUnary || kind == OpKind::kBinary ||
         kind == OpKind::kCompare || kind == OpKind::kSelect;
}

std::optional<std::vector<Tensor>> Evaluate(const OpView& op) {
  Result<std::vector<Tensor>> tensors = op.info()->evaluate(op);
  if (!tensors.ok() || tensors->size() != op.op().results.size()) return std::nullopt;
  for (size_t i = 0; i < tensors->size(); ++i) {
    if ((*tensors)[i].type() != op.ResultType(i) || !(*tensors)[i].in_memory()) return std::nullopt;
  }
  return *std::move(tensors);
}

Tensor Filled(const Type& type, const PartialInts& partial, int64_t stand_in) {
  llvm::SmallVector<int64_t, 8> values;
  for (const std::optional<int64_t> value : partial) values.push_back(value.value_or(stand_in));
  return Tensor::FromInts(type, values);
}

KnownValue Known(const Type& type, PartialInts partial) {
  const auto gaps = static_cast<size_t>(llvm::count(partial, std::nullopt));
  if (gaps == 0) return {.contents = std::make_shared<const Tensor>(Filled(type, partial, 0))};
  if (gaps == partial.size()) return {};
  return {.partial = std::make_shared<const PartialInts>(std::move(partial))};
}

void PropagateShape(const OpView& op, KnownValues& known) {
  const std::optional<std::vector<Tensor>> tensors = Evaluate(op);
  if (!tensors) return;
  for (size_t i = 0; i < tensors->size(); ++i) {
    const Result<std::vector<int64_t>> sizes = (*tensors)[i].Ints();
    if (!sizes.ok()) continue;
    PartialInts partial;
    for (const int64_t size : *sizes) {
      partial.push_back(size < 0 ? std::nullopt : std::optional(size));
    }
    known[op.op().results[i]] = Known(op.ResultType(i), std::move(partial));
  }
}

// An operand with unknown elements.
struct Gapped {
  ValueId value;
  PartialInts elements;
  bool is_moved;  // its elements reach the result as they are, or not at all
};

// Null if the gaps of some operand cannot be followed, such as those in an index.
std::optional<std::vector<Gapped>> FindGaps(const OpView& op) {
  if (op.info()->params.empty()) return std::nullopt;
  std::vector<Gapped> gapped;
  for (const Operand& operand : op.op().operands) {
    if (op.Contents(operand.value) != nullptr) continue;
    const bool is_first = operand.name == op.info()->params.front().name;
    const bool is_moved = op.kind() == OpKind::kSelect ? !is_first : MovesData(op.kind());
    if (!IsSmallWhole(op.TypeOf(operand.value)) || (MovesData(op.kind()) && !is_first)) {
      return std::nullopt;
    }
    gapped.push_back({operand.value, op.Partial(operand.value).value_or(PartialInts()), is_moved});
  }
  return gapped;
}

// Gaps that are computed with read as 1, by which it is safe to divide.
std::optional<std::vector<Tensor>> EvaluateWith(const OpView& op, llvm::ArrayRef<Gapped> gapped,
                                                int64_t stand_in, KnownValues& known) {
  for (const Gapped& operand : gapped) {
    known[operand.value].contents = std::make_shared<const Tensor>(
        Filled(op.TypeOf(operand.value), operand.elements, operand.is_moved ? stand_in : 1));
  }
  std::optional<std::vector<Tensor>> tensors = Evaluate(op);
  for (const Gapped& operand : gapped) known[operand.value].contents = nullptr;
  return tensors;
}

// Evaluates twice, with two stand-ins for the gaps: what differs was moved out of a gap. Arithmetic
// could hide the difference, so there a gap in an operand is a gap in the result.
void PropagatePartly(const OpView& op, KnownValues& known) {
  const std::optional<std::vector<Gapped>> gapped = FindGaps(op);
  if (!gapped) return;
  const auto zeros = EvaluateWith(op, *gapped, 0, known);
  const auto ones = EvaluateWith(op, *gapped, 1, known);
  if (!zeros || !ones) return;
  for (size_t i = 0; i < zeros->size(); ++i) {
    const Result<std::vector<int64_t>> first = (*zeros)[i].Ints();
    const Result<std::vector<int64_t>> second = (*ones)[i].Ints();
    if (!first.ok() || !second.ok()) continue;
    PartialInts partial(first->begin(), first->end());
    for (size_t at = 0; at < partial.size(); ++at) {
      const auto spoils = [&](const Gapped& operand) {
        return !operand.is_moved &&
               (operand.elements.size() != partial.size() || !operand.elements[at]);
      };
      if ((*first)[at] != (*second)[at] || llvm::any_of(*gapped, spoils)) partial[at].reset();
    }
    known[op.op().results[i]] = Known(op.ResultType(i), std::move(partial));
  }
}

}  // namespace

void PropagateValues(const Module& module, OpId id, KnownValues& known) {
  const OpView op(module, id, &known);
  if (op.info() == nullptr || op.info()->evaluate == nullptr || op.effect() != Effect::kNone)
    return;
  const auto& results = op.op().results;
  for (const ValueId result : results) {
    if (!IsSmall(module[result].type, kMaxFollowed)) return;
  }
  if (op.kind() == OpKind::kShape) return PropagateShape(op, known);

  bool all_known = true;
  for (const Operand& operand : op.op().operands) {
    const Tensor* contents = op.Contents(operand.value);
    if (contents == nullptr) {
      all_known = false;
    } else if (!contents->in_memory() || !IsSmall(contents->type(), OpView::kMaxParamElements)) {
      return;
    }
  }
  if (!all_known) {
    const auto may_have_gaps = [&](ValueId result) { return IsSmallWhole(module[result].type); };
    const bool follows = MovesData(op.kind()) || IsElementwise(op.kind());
    if (follows && llvm::all_of(results, may_have_gaps)) PropagatePartly(op, known);
  } else if (std::optional<std::vector<Tensor>> tensors = Evaluate(op)) {
    for (size_t i = 0; i < results.size(); ++i) {
      known[results[i]].contents = std::make_shared<const Tensor>(std::move((*tensors)[i]));
    }
  }
}

}  // namespace seamline
