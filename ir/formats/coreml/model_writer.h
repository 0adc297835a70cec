// Writes a module as a Core ML model in protobuf: the content of a package's model file.
#pragma once

#include <string>
#include <string_view>

#include "ir/formats/coreml/baseline.h"
#include "ir/formats/coreml/weight_writer.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// `before`, the Model that the module was loaded from, with what has changed since. It is an ML
// Program or a pipeline, whose other stages are copied.
Result<std::string> RewriteModel(const Module& module, std::string_view before,
                                 const Baseline& baseline, WeightWriter& weights);

// A new ML Program. `description` is a ModelDescription to start from, or empty.
Result<std::string> WriteNewModel(const Module& module, std::string_view description,
                                  const Baseline& baseline, WeightWriter& weights);

}  // namespace seamline::coreml
