// An Operation of an ML Program, read in place. Most of a model's file is these.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <string_view>

namespace seamline::coreml {

// Views of the file's bytes.
struct OperationView {
  // A NamedValueType, whose `bytes` are a ValueType; or an attribute, whose are a Value.
  struct Named {
    // False if `message` is damaged.
    bool Read(std::string_view message);

    std::string_view name;
    std::string_view bytes;
  };
  // What a parameter is bound to: a name, or else a Value.
  struct Binding {
    std::string_view parameter;
    std::string_view name;
    std::string_view value;
    bool has_value = false;
  };

  // False if `message` is damaged.
  bool Read(std::string_view message);

  std::string_view type;
  llvm::SmallVector<Binding, 12> inputs;
  llvm::SmallVector<Named, 1> outputs;
  llvm::SmallVector<Named, 4> attributes;
  llvm::SmallVector<std::string_view, 2> blocks;
};

}  // namespace seamline::coreml
