// The .mlmodelc folder that Apple's compiler writes: an ML Program as text, a NeuralNetwork as
// Espresso's JSON, a pipeline as one such folder per stage, or just the type of any other model.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

bool IsCompiledModel(const std::string& path);
Result<Module> LoadCompiledModel(const std::string& path);
// The ModelDescription of the source, or nothing if it cannot be found.
std::string CompiledDescription(const std::string& path);

}  // namespace seamline::coreml
