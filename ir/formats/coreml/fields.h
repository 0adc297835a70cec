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
inline constexpr uint32_t kBlocks = 4;
}  // namespace operation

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

}  // namespace seamline::coreml::fields
