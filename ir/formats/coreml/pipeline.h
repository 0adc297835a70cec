// Pipelines, whose stages are models that pass features to each other by name.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/destination.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Builds one core.stage op for each of `stage_names` (which may be empty strings), has
// `import_stage` fill it, and connects it. Without an `interface`, what no stage makes is an input,
// and the last stage's outputs are the pipeline's.
Status ImportPipeline(const Interface* interface, const std::vector<std::string>& stage_names,
                      llvm::function_ref<Status(size_t, Destination)> import_stage,
                      Destination destination);

// A model that is no neural network, as the one op "coreml.TYPE" from its inputs to its outputs.
void ImportWholeModel(std::string_view type, const Interface& interface, Destination destination);

}  // namespace seamline::coreml
