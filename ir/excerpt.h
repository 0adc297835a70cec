// One function of a large model, as a module of its own. Side tables are sized by the module, so
// work on each of many functions is linear only if it is done on excerpts.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <string>
#include <vector>

#include "ir/module.h"

namespace seamline {

// It has the function, as its default one, and all that it calls. Ids keep their order, and passes
// give new values the names that they would have in the whole.
struct Excerpt {
  // Also of a layer that was added to the excerpt.
  LayerId InWhole(LayerId layer) const {
    return layer.index < layers.size() ? layers[layer.index]
                                       : LayerId(whole_layers + (layer.index - layers.size()));
  }

  Module module;
  std::vector<LayerId> layers;  // of the whole, by the excerpt's
  size_t whole_layers = 0;
};

// `whole` must be valid, and outlive it. Safe across threads.
class Excerpter {
 public:
  explicit Excerpter(const Module& whole);

  // In time that goes by the excerpt's size.
  Excerpt Of(FunctionId function) const;

 private:
  struct Parts;

  Parts PartsOf(FunctionId function) const;

  const Module& whole_;
  llvm::DenseMap<uint32_t, std::vector<LayerId>> layers_;  // by a function's name
  std::vector<std::string> opsets_;
};

}  // namespace seamline
