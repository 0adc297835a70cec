// What a Core ML model declares about its inputs, states and outputs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/formats/coreml/destination.h"
#include "ir/module.h"
#include "ir/support/limits.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Far more than Core ML allows. They keep the work on a damaged file in proportion to its size.
inline constexpr int kMaxRank = kMaxTensorRank;
inline constexpr int kMaxFunctions = 4096;

struct Feature {
  std::string name;
  // An image is [1, channels, height, width]. A dimension that may vary is unknown.
  Type type;
  std::optional<FlexibleInput> flexible;  // without its value
  bool is_image = false;
  bool is_optional = false;
};

struct Interface {
  std::string function;  // empty if the model has just the one
  std::vector<Feature> inputs;
  std::vector<Feature> states;
  std::vector<Feature> outputs;
};

struct Description {
  // The interface of that function, or else the model's own.
  const Interface& Of(std::string_view function) const;

  Interface model;
  std::vector<Interface> functions;
  std::string default_function;
};

// `bytes` is a ModelDescription.
Result<Description> ReadDescription(std::string_view bytes);

// Records which inputs and outputs are images (the attributes "image_inputs" and "image_outputs"),
// which inputs may be left out ("optional_inputs") and, unless `with_shapes` is false, which shapes
// the arguments of the function's `body` may take.
void DescribeInputs(const Interface& interface, BlockId body, const Destination& destination,
                    bool with_shapes = true);

// The number of an ArrayFeatureType's element type, or null if an array cannot hold it.
std::optional<int32_t> ArrayTypeCode(DType dtype);

}  // namespace seamline::coreml
