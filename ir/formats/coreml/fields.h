// Field numbers of the Core ML messages that are read in place (see wire.h). Each namespace is a
// message of Apple's specification, and a test compares the numbers with it.
#pragma once

#include <cstdint>

namespace seamline::coreml::fields {

namespace model {
inline constexpr uint32_t kSpecificationVersion = 1;
inline constexpr uint32_t kDescription = 2;
inline constexpr uint32_t kIsUpdatable = 10;
inline constexpr uint32_t kPipelineClassifier = 200;
inline constexpr uint32_t kPipelineRegressor = 201;
inline constexpr uint32_t kPipeline = 202;
inline constexpr uint32_t kNeuralNetworkRegressor = 303;
inline constexpr uint32_t kNeuralNetworkClassifier = 403;
inline constexpr uint32_t kNeuralNetwork = 500;
inline constexpr uint32_t kMlProgram = 502;
}  // namespace model

namespace pipeline {
inline constexpr uint32_t kModels = 1;
inline constexpr uint32_t kNames = 2;
}  // namespace pipeline

namespace pipeline_classifier {
inline constexpr uint32_t kPipeline = 1;
}  // namespace pipeline_classifier

namespace program {
inline constexpr uint32_t kVersion = 1;
inline constexpr uint32_t kFunctions = 2;
}  // namespace program

// Any map's entry.
namespace functions_entry {
inline constexpr uint32_t kKey = 1;
inline constexpr uint32_t kValue = 2;
}  // namespace functions_entry
namespace entry = functions_entry;

namespace function {
inline constexpr uint32_t kInputs = 1;
inline constexpr uint32_t kOpset = 2;
inline constexpr uint32_t kBlockSpecializations = 3;
}  // namespace function

namespace block {
inline constexpr uint32_t kInputs = 1;
inline constexpr uint32_t kOutputs = 2;
inline constexpr uint32_t kOperations = 3;
}  // namespace block

namespace operation {
inline constexpr uint32_t kType = 1;
inline constexpr uint32_t kInputs = 2;
inline constexpr uint32_t kOutputs = 3;
inline constexpr uint32_t kBlocks = 4;
inline constexpr uint32_t kAttributes = 5;
}  // namespace operation

namespace argument {
inline constexpr uint32_t kArguments = 1;
}  // namespace argument

namespace binding {
inline constexpr uint32_t kName = 1;
inline constexpr uint32_t kValue = 2;
}  // namespace binding

namespace named_value_type {
inline constexpr uint32_t kName = 1;
inline constexpr uint32_t kType = 2;
}  // namespace named_value_type

namespace value {
inline constexpr uint32_t kType = 2;
inline constexpr uint32_t kImmediateValue = 3;
inline constexpr uint32_t kBlobFileValue = 5;
}  // namespace value

namespace immediate_value {
inline constexpr uint32_t kTensor = 1;
inline constexpr uint32_t kList = 3;
}  // namespace immediate_value

namespace blob_file_value {
inline constexpr uint32_t kFileName = 1;
inline constexpr uint32_t kOffset = 2;
}  // namespace blob_file_value

namespace tensor_value {
inline constexpr uint32_t kFloats = 1;
inline constexpr uint32_t kInts = 2;
inline constexpr uint32_t kBools = 3;
inline constexpr uint32_t kStrings = 4;
inline constexpr uint32_t kLongInts = 5;
inline constexpr uint32_t kDoubles = 6;
inline constexpr uint32_t kBytes = 7;
}  // namespace tensor_value

// And each of the messages that a tensor's fields hold.
namespace list_value {
inline constexpr uint32_t kValues = 1;
}  // namespace list_value

namespace neural_network_classifier {
inline constexpr uint32_t kLayers = 1;
inline constexpr uint32_t kArrayInputShapeMapping = 5;
inline constexpr uint32_t kImageInputShapeMapping = 6;
inline constexpr uint32_t kLabelProbabilityLayerName = 200;
}  // namespace neural_network_classifier
namespace network = neural_network_classifier;

namespace neural_network_layer {
inline constexpr uint32_t kName = 1;
inline constexpr uint32_t kInput = 2;
inline constexpr uint32_t kOutput = 3;
inline constexpr uint32_t kOutputTensor = 5;
inline constexpr uint32_t kConvolution = 100;
inline constexpr uint32_t kCustom = 500;
inline constexpr uint32_t kBranch = 605;
inline constexpr uint32_t kLoop = 615;
}  // namespace neural_network_layer
namespace layer = neural_network_layer;

namespace tensor {
inline constexpr uint32_t kDimValue = 2;
}  // namespace tensor

namespace convolution_layer_params {
inline constexpr uint32_t kOutputChannels = 1;
inline constexpr uint32_t kKernelChannels = 2;
inline constexpr uint32_t kNGroups = 10;
inline constexpr uint32_t kKernelSize = 20;
inline constexpr uint32_t kStride = 30;
inline constexpr uint32_t kSame = 51;
inline constexpr uint32_t kWeights = 90;
}  // namespace convolution_layer_params

namespace branch_layer_params {
inline constexpr uint32_t kIfBranch = 1;
inline constexpr uint32_t kElseBranch = 2;
}  // namespace branch_layer_params

namespace loop_layer_params {
inline constexpr uint32_t kConditionVar = 2;
inline constexpr uint32_t kConditionNetwork = 3;
inline constexpr uint32_t kBodyNetwork = 4;
}  // namespace loop_layer_params

namespace border_amounts {
inline constexpr uint32_t kBorderAmounts = 10;
}  // namespace border_amounts

namespace edge_sizes {
inline constexpr uint32_t kStartEdgeSize = 1;
inline constexpr uint32_t kEndEdgeSize = 2;
}  // namespace edge_sizes

namespace weight_params {
inline constexpr uint32_t kFloatValue = 1;
inline constexpr uint32_t kFloat16Value = 2;
inline constexpr uint32_t kRawValue = 30;
inline constexpr uint32_t kInt8RawValue = 31;
inline constexpr uint32_t kQuantization = 40;
}  // namespace weight_params

namespace quantization_params {
inline constexpr uint32_t kNumberOfBits = 1;
}  // namespace quantization_params

}  // namespace seamline::coreml::fields
