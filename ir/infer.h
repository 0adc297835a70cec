// Working out the types of results from the types of operands, in any dialect.
//
// Small tensors are followed by value through every op that has an evaluate function, so computed
// shapes resolve, even those of which only some sizes are known. An op's blocks are inferred before
// the op. Operands named `loop_vars` are the arguments of each of the op's blocks, and its last
// block returns their next values: they keep the sizes that no iteration changes.
#pragma once

#include <optional>
#include <vector>

#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/support/result.h"

namespace seamline {

struct Inference {
  KnownValues values;
  // One per op whose operands do not fit together or contradict a declared type, in program order.
  // Such an op keeps its declared types.
  std::vector<Error> errors;
  // The first of them that every call meets, being in no branch or loop.
  std::optional<Error> certain_error;
  int refined = 0;  // results whose types became more precise
};

// Makes every result type in `function` as precise as its dialect's table can, keeping what was
// declared.
Inference Infer(Module& module, FunctionId function);

// The same for each of `functions`, failing with the first error.
Status InferTypes(Module& module, llvm::ArrayRef<FunctionId> functions);

}  // namespace seamline
