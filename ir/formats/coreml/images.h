// Which of a Core ML model's inputs and outputs are images.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <string>
#include <variant>
#include <vector>

#include "ir/module.h"

namespace seamline::coreml {

// An image's type is that of its pixels, so only the function's attributes tell.
inline bool IsImage(const Function& function, const std::string& name) {
  const auto is_in = [&](const char* list) {
    const auto* names = std::get_if<std::vector<std::string>>(function.attributes.Find(list));
    return names != nullptr && llvm::is_contained(*names, name);
  };
  return is_in("image_inputs") || is_in("image_outputs");
}

}  // namespace seamline::coreml
