// Filling in the types that an ONNX file leaves out.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::onnx {

// Declared shapes go stale when a tool edits a model's inputs, and ONNX Runtime only warns about
// them. So if they contradict the ops, they are dropped with a note; it is an error only if the ops
// themselves do not fit together.
Status CompleteTypes(Module& module);

}  // namespace seamline::onnx
