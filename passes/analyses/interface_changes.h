// What a new export changes for the code that calls the model.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <memory>
#include <string>
#include <vector>

#include "passes/plan/interface.h"
#include "passes/plan/plan.h"

namespace seamline {

struct InterfaceChange {
  enum class Effect : uint8_t {
    kBreaks,    // a call that worked no longer does
    kMayBreak,  // that depends on the caller
    kExtends,
  };

  Effect effect = Effect::kBreaks;
  // "lost-function", "lost-input", "lost-output", "lost-shape", "renamed", "reshaped", "retyped",
  // "default-function", "new-function", "new-input", "new-output" or "new-shape".
  std::string kind;
  std::string function;
  std::string port;  // its old name, if it had one; empty for a change of the function itself
  std::string message;
};

// The gravest first. Nothing counts as new if `before` is partial.
std::vector<InterfaceChange> CompareInterfaces(const ModelInterface& before,
                                               const ModelInterface& after);

// The interface that one of `plans` states; they are all of one model. Failing that, the part of it
// that they show by their own inputs and outputs. Null if they have no tensors.
std::shared_ptr<const ModelInterface> InterfaceOf(llvm::ArrayRef<const Plan*> plans);

}  // namespace seamline
