#include <vector>

#include "passes/transforms/canonicalise.h"
#include "passes/transforms/transforms.h"

namespace seamline {

Result<int> FreezeShapes(Module& module, FunctionId function, const PlanOptions& options) {
  std::vector<FlexibleInput>& inputs = module[function].flexible_inputs;
  if (inputs.empty()) return 0;
  SL_TRY(BindShapes(module, function, options));
  return static_cast<int>(std::erase_if(
      inputs, [&](const FlexibleInput& input) { return module[input.value].type.is_static(); }));
}

}  // namespace seamline
