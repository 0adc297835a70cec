// Imports a NeuralNetwork, plain, classifier or regressor, as ops of the `nn` dialect.
//
// Layers pass named blobs, and a later layer may set a name again. So a branch or a loop gets a
// result for each blob that it sets and that is read after it.
#pragma once

#include <memory>
#include <string_view>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/destination.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// `owner` keeps `bytes` alive, since the weights stay where they are. Results have no shapes yet.
Status ImportNetwork(std::string_view bytes, bool is_classifier, const Interface& interface,
                     const std::shared_ptr<const void>& owner, Destination destination);

// Works out the shapes in a module that has such a network, as a whole or as a stage. A layer whose
// inputs do not fit is left without shapes, and the module gets a note.
void InferNetworkShapes(Module& module);

}  // namespace seamline::coreml
