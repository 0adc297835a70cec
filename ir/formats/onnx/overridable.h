// An initializer that is also an input of the graph is only a default, which a caller may override.
// It is imported as a constant, since nearly nobody does, and the module lists it by name.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/module.h"

namespace seamline::onnx {

inline void SetOverridable(Module& module, std::vector<std::string> names) {
  std::ranges::sort(names);
  module.attributes.Set("overridable", std::move(names));
}

inline llvm::ArrayRef<std::string> OverridableNames(const Module& module) {
  const auto* names = std::get_if<std::vector<std::string>>(module.attributes.Find("overridable"));
  return names != nullptr ? llvm::ArrayRef<std::string>(*names) : llvm::ArrayRef<std::string>();
}

inline bool IsOverridable(const Module& module, ValueId value) {
  const llvm::ArrayRef<std::string> names = OverridableNames(module);
  return module[value].is_constant() &&
         std::binary_search(names.begin(), names.end(), module[value].name);
}

}  // namespace seamline::onnx
