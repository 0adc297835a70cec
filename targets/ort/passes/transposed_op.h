// What an ONNX op becomes when a Transpose moves from its inputs to its results.
//
//   op(transpose(x, perm))   =>   transpose(op'(x), result_perm)
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"

namespace seamline::ort {

using Perm = std::vector<int64_t>;

// How many of the op's first operands a Transpose can move through. 0 for most ops.
size_t CountTransposable(const OpView& op);

struct TransposedOp {
  std::vector<std::pair<std::string_view, std::vector<int64_t>>> parameters;  // those that change
  Perm result_perm;
};
// Null if the op's parameters are not constants, or do not allow it.
std::optional<TransposedOp> Transposed(const OpView& op, const Perm& perm);

// Null for any other op, and for a Transpose that does not state a valid one.
std::optional<Perm> PermOf(const OpView& op);
// The same for a Reshape that only moves axes of size 1.
std::optional<Perm> PermOfReshape(const OpView& op);

Perm Inverse(const Perm& perm);
// Element i of the result is values[perm[i]].
template <typename List>
List Permuted(const List& values, const Perm& perm) {
  List result = values;
  for (size_t i = 0; i < perm.size(); ++i) result[i] = values[perm[i]];
  return result;
}

}  // namespace seamline::ort
