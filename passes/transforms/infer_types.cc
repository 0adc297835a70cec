// infer-types: makes each result's type as precise as its operands allow.
#include "ir/support/strings.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {

Inference InferAndNote(Module& module, FunctionId function) {
  Inference inference = Infer(module, function);
  if (!inference.errors.empty()) {
    const size_t count = inference.errors.size();
    AddNote(module, fmt::format("shape inference failed at {}, so some sizes may be unknown{} {}",
                                Plural(static_cast<int64_t>(count), "op"),
                                count == 1 ? ":" : "; first at", inference.errors[0].message));
  }
  return inference;
}

Result<int> InferTypesPass(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  return InferAndNote(module, function).refined;
}

}  // namespace seamline
