// Following the contents of small tensors through one op, for shape inference.
#pragma once

#include "ir/module.h"
#include "ir/ops/op_view.h"

namespace seamline {

// Records in `known` what can be told of the results of `op`, whose types are already inferred.
// Never opens a weight file.
void PropagateValues(const Module& module, OpId op, KnownValues& known);

}  // namespace seamline
