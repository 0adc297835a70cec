// Opening a model in any format, recognised by its content.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// `path` is a file or a bundle. The module is verified; weights are not read and may be missing.
Result<Module> LoadModel(const std::string& path);

}  // namespace seamline
