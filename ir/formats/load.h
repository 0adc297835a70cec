// Opening a model in any format, recognised by its content.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// `path` is a file or a bundle. The module is verified; weights are not read and may be missing.
// `etrecord` is the path of an ExecuTorch program's ETRecord, if there is one.
Result<Module> LoadModel(const std::string& path, const std::string& etrecord = {});

}  // namespace seamline
