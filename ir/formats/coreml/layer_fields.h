// Reads the parameters and weights of one NeuralNetwork layer, as the `nn` table lists them.
#pragma once

#include <memory>
#include <string_view>

#include "ir/module.h"
#include "ir/ops/nn/layers.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Gives `op` the attributes that `bytes`, the layer's own message, sets, and its weights as further
// operands. The weights are views of `bytes`, which `owner` keeps alive.
Status ReadLayerFields(const nn::LayerType& type, std::string_view bytes,
                       const std::shared_ptr<const void>& owner, Module& module, OpId op);

}  // namespace seamline::coreml
