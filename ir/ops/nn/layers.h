// The `nn` dialect: the layers of a Core ML NeuralNetwork, under the names that its specification
// gives them and their parameters, as in nn.convolution with the attribute kernelSize.
//
// A layer's inputs are the operands x, y and more..., in that order. Its weights are constant
// operands. An enumeration is a string in lower case.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/op_info.h"

namespace seamline::nn {

// A parameter, and where it is in the layer's protobuf message.
struct LayerField {
  enum class Kind : uint8_t {
    kInt,
    kFloat,
    kBool,
    kString,
    kInts,
    kFloats,
    kEdges,   // a start and an end for each axis: top, bottom, left, right
    kEnum,    // `words` names its values
    kOneOf,   // which field of the message at `path` is set; `words` are "NUMBER:name"
    kWeight,  // `words` names the attributes that make up its shape
  };

  std::string name;
  Kind kind = Kind::kInt;
  llvm::SmallVector<uint32_t, 2> path;  // field numbers, from the layer's own message down
  std::vector<std::string> words;
};

struct LayerType {
  const OpInfo* info = nullptr;
  std::vector<LayerField> fields;
};

std::span<const OpInfo> Ops();

// `number` is the layer's field in NeuralNetworkLayer. Null if it is newer than the table.
const LayerType* FindLayerType(uint32_t number);

// The name of the operand for the input at `position`.
Symbol InputName(size_t position);

}  // namespace seamline::nn
