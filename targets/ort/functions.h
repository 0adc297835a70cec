// What the ONNX rules can ask that the rule language cannot say.
#pragma once

#include "patterns/rules.h"

namespace seamline::ort {

// onnx_opset(op) is the model's opset. onnx_overridable(t) is whether a constant is only the
// default of an input, so that ONNX Runtime does not take it for one.
void AddModelFunctions(RuleSet& rules);

}  // namespace seamline::ort
