// Which op is to blame for wrong outputs, given how every tensor compared.
//
// The first tensor that differs is often innocent: a mask overflows to -inf and softmax takes it as
// meant. So the search goes back from the outputs that failed, and an overflow counts only if
// something on the way was hurt by it.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <vector>

#include "ir/module.h"
#include "passes/analyses/verify/side_by_side.h"
#include "passes/analyses/verify/verify.h"

namespace seamline {

struct Diagnosis {
  std::vector<TracedOp> trace;
  std::optional<NumericFault> first_fault;
  std::vector<NumericFault> harmless;  // only if nothing failed
};

// `failed` are outputs and states. With `finds_onset`, a drift starts where the error leaps, even
// if it passes the tolerance only later.
Diagnosis Diagnose(const Module& module, FunctionId function, const Observations& values,
                   llvm::ArrayRef<ValueId> failed, double tolerance, bool finds_onset);

}  // namespace seamline
