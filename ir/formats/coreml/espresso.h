// Imports a compiled NeuralNetwork: Espresso's model.espresso.net, and the shapes beside it.
//
// A layer keeps Espresso's name for its type. Its op is the `nn` op that it corresponds to, or
// "espresso.TYPE" where that is not known.
#pragma once

#include <string>
#include <string_view>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/destination.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

bool LooksLikeEspresso(std::string_view bytes);

// `path` is the .net file. The `interface` may be empty.
Status ImportEspresso(const std::string& path, const Interface& interface, Destination destination);
Result<Module> LoadEspresso(const std::string& path);

}  // namespace seamline::coreml
