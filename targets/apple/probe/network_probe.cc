// Probes of NeuralNetwork layers. A layer is copied as protobuf, so every parameter survives.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/description.pb.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/package.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/nn/layers.h"
#include "ir/ops/nn/shapes.h"
#include "targets/apple/probe/builders.h"

namespace seamline {
namespace {

using namespace coreml;

// The oldest specification in which an input can have any rank.
constexpr int64_t kExactShapesVersion = 4;

Result<std::string> StandInWeight(std::string_view bytes, const Type& type) {
  using namespace fields::weight_params;
  if (type.elements().value_or(0) == 0) return std::string(bytes);
  SL_ASSIGN(const Message weight, Message::Parse(bytes));
  uint32_t number = type.dtype == DType::kInt8 ? kInt8RawValue : kRawValue;
  if (IsFloat(type.dtype)) number = type.dtype == DType::kFp16 ? kFloat16Value : kFloatValue;
  const Tensor tensor = StandIn(type);
  SL_ASSIGN(const std::string_view values, tensor.Bytes());
  std::string out = Wrap(number, values);
  AppendOthers(out, weight, {number});
  return out;
}

// Gives the weights at `path` stand-in values. They are, in order, the op's operands in `weights`.
Result<std::string> ReplaceWeights(std::string_view bytes, llvm::ArrayRef<uint32_t> path,
                                   const OpView& op, llvm::ArrayRef<ValueId>& weights) {
  if (path.empty()) {
    if (weights.empty()) return std::string(bytes);
    const Type& type = op.TypeOf(weights.front());
    weights = weights.drop_front();
    return StandInWeight(bytes, type);
  }
  SL_ASSIGN(const Message message, Message::Parse(bytes));
  std::string out;
  AppendOthers(out, message, {path.front()});
  for (const std::string_view child : message.All(path.front())) {
    SL_ASSIGN(const std::string replaced, ReplaceWeights(child, path.drop_front(), op, weights));
    AppendBytes(out, path.front(), replaced);
  }
  return out;
}

// The field of a layer that holds its type and parameters.
Result<std::string> Parameters(std::string_view layer_bytes, const OpView& op) {
  SL_ASSIGN(const Message layer, Message::Parse(layer_bytes));
  for (const Field& field : layer.fields()) {
    const nn::LayerType* type = nn::FindLayerType(field.number);
    if (type == nullptr) continue;
    if (field.number == fields::layer::kCustom) return Fail("a custom layer needs its app's code");
    std::string bytes(field.bytes);
    for (const nn::LayerField& weight : type->fields) {
      if (weight.kind != nn::LayerField::Kind::kWeight) continue;
      const auto operands = op.Inputs(weight.name);
      llvm::ArrayRef<ValueId> left = operands;
      SL_ASSIGN(bytes, ReplaceWeights(bytes, weight.path, op, left));
    }
    return Wrap(field.number, bytes);
  }
  return Fail("its type is not known");
}

Result<std::string> ContextParameters() {
  using namespace fields::convolution_layer_params;
  std::string conv;
  AppendInt(conv, kOutputChannels, kContextChannels);
  AppendInt(conv, kKernelChannels, kContextChannels);
  AppendInt(conv, kNGroups, 1);
  for (int axis = 0; axis < 2; ++axis) {
    AppendInt(conv, kKernelSize, kContextKernel);
    AppendInt(conv, kStride, 1);
  }
  AppendBytes(conv, kSame, "");
  const Dims dims = {kContextChannels, kContextChannels, kContextKernel, kContextKernel};
  SL_ASSIGN(const std::string weight, StandInWeight("", Type::Tensor(DType::kFp16, dims)));
  AppendBytes(conv, kWeights, weight);
  return Wrap(fields::layer::kConvolution, conv);
}

class NetworkWriter {
 public:
  std::string AddInput(std::string name, llvm::ArrayRef<int64_t> dims) {
    Describe(*description_.add_input(), name).mutable_shape()->Add(dims.begin(), dims.end());
    return name;
  }
  void AddOutput(const std::string& name) { Describe(*description_.add_output(), name); }

  // Returns the names of its outputs.
  std::vector<std::string> AddLayer(const std::string& name, std::string_view parameters,
                                    llvm::ArrayRef<std::string> inputs, size_t count = 1) {
    std::string layer = Wrap(fields::layer::kName, name);
    for (const std::string& input : inputs) AppendBytes(layer, fields::layer::kInput, input);
    std::vector<std::string> outputs;
    for (size_t i = 0; i < count; ++i) {
      outputs.push_back(i == 0 ? name : fmt::format("{}_{}", name, i));
      AppendBytes(layer, fields::layer::kOutput, outputs.back());
    }
    AppendBytes(network_, fields::network::kLayers, layer.append(parameters));
    return outputs;
  }

  std::string Finish(int64_t version) {
    AppendInt(network_, fields::network::kArrayInputShapeMapping, 1);  // shapes are exact
    std::string model;
    AppendInt(model, fields::model::kSpecificationVersion, std::max(version, kExactShapesVersion));
    AppendBytes(model, fields::model::kDescription, description_.SerializeAsString());
    AppendBytes(model, fields::model::kNeuralNetwork, network_);
    return model;
  }

 private:
  static pb::ArrayFeatureType& Describe(pb::FeatureDescription& feature, const std::string& name) {
    feature.set_name(name);
    pb::ArrayFeatureType& array = *feature.mutable_type()->mutable_multi_array_type();
    array.set_data_type(ArrayTypeCode(DType::kFp32).value_or(0));
    return array;
  }

  pb::ModelDescription description_;
  std::string network_;
};

}  // namespace

Result<NetworkLayers> NetworkLayers::Read(const std::string& path) {
  SL_ASSIGN(const ModelFile source, OpenModelFile(path));
  NetworkLayers layers;
  layers.file_ = source.file;
  SL_TRY(layers.Collect(source.file->bytes(), Symbol(), 0));
  return layers;
}

Status NetworkLayers::Collect(std::string_view bytes, Symbol path, int depth) {
  using namespace fields::model;
  if (depth > kMaxBlockDepth) return Fail("pipelines nest deeper than {}", kMaxBlockDepth);
  SL_ASSIGN(const Message model, Message::Parse(bytes));
  for (const uint32_t number :
       {kNeuralNetwork, kNeuralNetworkClassifier, kNeuralNetworkRegressor}) {
    if (!model.Has(number)) continue;
    SL_ASSIGN(const Message network, model.Child(number));
    layers_[std::string(path.str())] = network.All(fields::network::kLayers);
    version_ = std::max(version_, model.Int(kSpecificationVersion));
  }
  for (const uint32_t number : {kPipeline, kPipelineClassifier, kPipelineRegressor}) {
    SL_ASSIGN(Message pipeline, model.Child(number));
    if (number != kPipeline) {
      SL_ASSIGN(pipeline, pipeline.Child(fields::pipeline_classifier::kPipeline));
    }
    int32_t stage = 0;
    for (const std::string_view inner : pipeline.All(fields::pipeline::kModels)) {
      SL_TRY(Collect(inner, StagePath(path, stage++), depth + 1));
    }
  }
  return {};
}

// The convs are not wired to the layer, since the layers that could join two shapes are themselves
// said to leave the ANE. A network runs in the order written.
Result<std::string> NetworkLayers::BuildProbe(const OpView& op, Padding padding) const {
  const Types types = nn::InputTypes(op);
  if (types.empty() || op.op().results.empty() || !op.op().blocks.empty()) {
    return Fail("it cannot stand alone");
  }
  const Layer& layer = op.module()[op.op().origins.front()];
  const auto network = layers_.find(layer.path.str());
  if (network == layers_.end() || layer.index >= std::ssize(network->second)) {
    return Fail("it is inside a branch or a loop");
  }
  SL_ASSIGN(const std::string parameters, Parameters(network->second[layer.index], op));
  SL_ASSIGN(const std::string conv, ContextParameters());

  NetworkWriter writer;
  std::vector<std::string> inputs;
  for (const Type& type : types) {
    if (!type.is_static()) return Fail("a size of its input is unknown");
    inputs.push_back(writer.AddInput(fmt::format("x_{}", inputs.size()), type.dims));
  }
  std::vector<std::string> context;
  if (padding.convs > 0) {
    context = {writer.AddInput("context", {1, 1, kContextChannels, kContextSize, kContextSize})};
  }
  const auto add_convs = [&](std::string_view side) {
    for (int i = 0; i < padding.convs; ++i) {
      context = writer.AddLayer(fmt::format("{}_{}", side, i), conv, context);
    }
  };
  add_convs("before");
  std::vector<std::string> results =
      writer.AddLayer(std::string(kSubject), parameters, inputs, op.op().results.size());
  for (int copy = 1; copy < padding.copies; ++copy) {
    inputs[0] = results[0];
    results = writer.AddLayer(fmt::format("{}_copy{}", kSubject, copy), parameters, inputs);
  }
  add_convs("after");
  for (const std::string& name : llvm::concat<std::string>(results, context))
    writer.AddOutput(name);
  return writer.Finish(version_);
}

}  // namespace seamline
