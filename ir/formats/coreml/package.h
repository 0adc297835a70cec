// The .mlpackage folder: a manifest that names a model file, and the weights beside that file.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ir/formats/coreml/model.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

bool IsPackage(const std::string& path);

// The model file that a manifest names, from the package's Data folder; empty if it names none.
std::string RootModelName(const nlohmann::json& manifest);
// The path of the model file in a package.
Result<std::string> RootModelPath(const std::string& package);

// `path` is a package or a bare model file.
Result<ModelFile> OpenModelFile(const std::string& path);
Result<Module> LoadProtobufModel(const std::string& path);

}  // namespace seamline::coreml
