#include "targets/apple/specialise/passes.h"

#include "targets/apple/passes/half_interface.h"

namespace seamline::apple {

std::vector<PassInfo> RewritePasses() {
  return {{.name = "half-interface",
           .summary = "Make fp16 the inputs and outputs that are cast from and to fp32",
           .run = OnEachFunction<HalveInterface>,
           .listed_after = "freeze-shapes"},
          {.name = "freeze-unless-generating",
           .summary = "As freeze-shapes, but not where a size is a decoder's position",
           .run = FreezeUnlessGenerating,
           .listed_after = "half-interface"},
          {.name = "fold-shape-arithmetic",
           .summary = "Compute what all enumerated shapes agree on, and keep them all",
           .run = OnEachFunction<FoldShapeArithmetic>,
           .listed_after = "freeze-unless-generating"},
          {.name = "function-per-shape",
           .summary = "Add a static function for each enumerated shape",
           .run = AddFunctionPerShape,
           .listed_after = "fold-shape-arithmetic"},
          {.name = "decoder-functions",
           .summary = "Make static decode and prefill functions of a stateful decoder",
           .run = MakeDecoderFunctions,
           .listed_after = "function-per-shape"},
          {.name = "return-parts",
           .summary = "Return in parts an output that is too large for the accelerator to join",
           .run = ReturnParts,
           .needs = Stage::kAnnotated,
           .listed_after = "decoder-functions"}};
}

}  // namespace seamline::apple
