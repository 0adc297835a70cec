// Working out the types of results from the types of operands, in any dialect.
#pragma once

#include "ir/module.h"
#include "ir/result.h"

namespace seamline {

// Makes every result type in `function` as precise as its dialect's table can, keeping what was
// declared. Small integer tensors are followed by value, so computed shapes resolve. Fails, naming
// the op, if operands do not fit together or contradict a declared type.
Status InferTypes(Module& module, FunctionId function);

}  // namespace seamline
