#include "targets/ort/passes/freeze.h"

#include "ir/formats/onnx/overridable.h"
#include "passes/transforms/canonicalise.h"
#include "passes/transforms/transforms.h"

namespace seamline {

Result<int> OrtFreezeShapes(Module& module, FunctionId function, const PlanOptions& options) {
  if (module[function].flexible_inputs.empty() || !HasDialect(module, function, "onnx")) return 0;
  // Nothing may change unless an input becomes static, so the sizes are found on a copy.
  Module bound = module;
  SL_TRY(BindShapes(bound, function, options));
  PlanOptions completed = options;
  for (const FlexibleInput& input : bound[function].flexible_inputs) {
    Type type = bound[input.value].type;
    if (type.rank() > 1 && type.dims[0] == kUnknownDim) type.dims[0] = 1;
    if (type.is_static()) completed.shapes[bound[input.value].name] = type.dims;
  }
  if (completed.shapes.empty()) return 0;
  SL_ASSIGN(const int frozen, FreezeShapes(module, function, completed));
  SL_TRY(DynamicToStatic(module, function, completed));
  SL_TRY(RemoveDeadCode(module, function, completed));
  return frozen;
}

Result<int> OrtFreezeInitializers(Module& module, FunctionId /*function*/,
                                  const PlanOptions& /*options*/) {
  const auto count = static_cast<int>(onnx::OverridableNames(module).size());
  if (count > 0) onnx::SetOverridable(module, {});
  return count;
}

}  // namespace seamline
