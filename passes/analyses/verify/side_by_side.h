// One call of two runners, taken in step, with each tensor compared as soon as both have made it.
#pragma once

#include <optional>

#include "ir/eval/runner.h"
#include "ir/module.h"
#include "passes/analyses/verify/difference.h"

namespace seamline {

struct Observed {
  bool ran = false;
  bool compared = false;  // else `difference` is of the tensor with itself, for its range
  DType dtype = DType::kUnknown;
  Difference difference;  // over all the times that it was made
};
using Observations = IdMap<ValueId, Observed>;

struct Contender {
  const Module& module;
  FunctionId function;
  eval::Runner& runner;  // whose call has begun
};

struct SideBySide {
  Observations values;           // of the subject
  std::optional<Error> stopped;  // the subject failed, and the reference did not
};

// Two runs of one module are compared op by op, also inside loops, and there a NaN that both have
// counts as a difference. Different modules are compared where a tensor has the same name and shape
// in both. Fails if the reference does.
Result<SideBySide> RunSideBySide(const Contender& reference, const Contender& subject,
                                 const eval::Progress& progress);

// Adds one sight of a value. `expected` may be left out.
void Observe(Observed& observed, const eval::Array& actual, const eval::Array& expected);

}  // namespace seamline
