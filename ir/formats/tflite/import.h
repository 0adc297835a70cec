// TFLite (LiteRT) models as modules of the `tfl` dialect.
//
// Each subgraph is a function with a "subgraph" attribute. Variable tensors are state arguments,
// and a tensor that has no data and that nothing writes is a constant without contents. The
// module's "arena_planned" attribute says that a compiler such as Vela has fixed the tensors'
// addresses.
#pragma once

#include <memory>
#include <string_view>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::tflite {

bool LooksLikeTflite(std::string_view bytes);

// Constants are views into `bytes`, which `owner` keeps alive. Errors do not name the file.
Result<Module> Import(std::string_view bytes, std::shared_ptr<const void> owner);

}  // namespace seamline::tflite
