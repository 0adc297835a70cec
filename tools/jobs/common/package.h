// Writing a changed model as a .mlpackage or a .onnx file, by the output's extension.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/output.h"
#include "ir/support/result.h"

namespace seamline {

// `module` came from the file `model`. Gives a warning as when the model lacks weights, or "".
Result<std::string> SavePackage(const Module& module, const std::string& model,
                                const Output& output);

}  // namespace seamline
