// Which nodes of an ETRecord each call of a method was made from.
//
// The record lists debug handles by instruction, but a handle is not unique: the parts of a
// decomposed op share one, and a quantise node shares its neighbour's.
//
//   conv(8) → relu(9) → quantize(9) │ dequantize(9) → upsample(10)
//   delegate: [8, 9, 9]             │ kernel: 9       kernel: 10
//
// So the calls are taken in order, and each claims nodes by their handles, ops and data flow.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ir/formats/executorch/etrecord.h"
#include "ir/formats/executorch/method.h"
#include "ir/support/result.h"

namespace seamline::executorch {

struct Attribution {
  // By call, in the graph's order. A kernel has one, or none if it was added after partitioning.
  std::vector<std::vector<size_t>> nodes;
  std::vector<std::string> names;  // by datum: the record's name for it, or ""
};

// Fails, with the first difference, if the record is of another program.
Result<Attribution> AttributeNodes(const Method& method, const EdgeMethod& record);

}  // namespace seamline::executorch
