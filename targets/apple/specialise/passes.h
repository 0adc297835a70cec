// The passes behind the rewrites that change a function's shapes or interface, which the rule
// language cannot say. One that finds its kind of model and cannot prove it safe changes nothing,
// and says why in the state's notes.
#pragma once

#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/pass_manager.h"

namespace seamline::apple {

// All of them, and half-interface, for the family's catalogue.
std::vector<PassInfo> RewritePasses();

// As freeze-shapes, unless a size is how the model knows how far it has generated.
Result<int> FreezeUnlessGenerating(PlanState& state, std::string_view argument);

// Computes ahead what all enumerated shapes agree on, and moves what is left of the integer work to
// the start. The function still takes every shape.
Result<int> FoldShapeArithmetic(Module& module, FunctionId function, const PlanOptions& options);

// Adds a static copy of the function for each enumerated shape, or for each of `lengths`.
Result<int> AddFunctionPerShape(PlanState& state, std::string_view argument);

// Turns a stateful decoder with flexible lengths into the static functions `decode` and `prefill`.
Result<int> MakeDecoderFunctions(PlanState& state, std::string_view argument);

// Returns the operands of an output's concat in its place, where the accelerator refuses it.
Result<int> ReturnParts(PlanState& state, std::string_view argument);

}  // namespace seamline::apple
