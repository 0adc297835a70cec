#include "ir/formats/coreml/model.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/network.h"
#include "ir/formats/coreml/pipeline.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/nn/model_types.h"

namespace seamline::coreml {
namespace {

using namespace fields::model;

// The model's type is the number of the field that holds it.
constexpr uint32_t kFirstType = kPipelineClassifier;

class ModelImporter {
 public:
  ModelImporter(const ModelFile& source, ProgramLayout* layout)
      : source_(source), layout_(layout) {}

  Status Import(std::string_view bytes, Destination destination) {
    SL_ASSIGN(const Message model, Message::Parse(bytes));
    SL_ASSIGN(const Description description, ReadDescription(model.Bytes(kDescription)));
    const auto is_model = [](const Field& field) { return field.number >= kFirstType; };
    const Field* body = llvm::find_if(model.fields(), is_model);
    if (body == model.fields().end())
      return Fail("is truncated: it describes a model but has none");
    if (std::any_of(body + 1, model.fields().end(), is_model)) return Fail("holds several models");
    if (!destination.is_stage()) {
      destination.module().attributes.Set("specification_version",
                                          model.Int(kSpecificationVersion));
    }

    switch (body->number) {
      case kMlProgram:
        return ImportProgram(body->bytes, description, source_.location, destination, layout_);
      case kNeuralNetwork:
      case kNeuralNetworkRegressor:
      case kNeuralNetworkClassifier:
        return ImportNetwork(body->bytes, body->number == kNeuralNetworkClassifier,
                             description.model, source_.file, destination);
      case kPipeline:
        return ImportStages(body->bytes, description, destination);
      case kPipelineClassifier:
      case kPipelineRegressor: {
        SL_ASSIGN(const Message wrapper, Message::Parse(body->bytes));
        return ImportStages(wrapper.Bytes(fields::pipeline_classifier::kPipeline), description,
                            destination);
      }
      default:
        ImportWholeModel(ModelTypeName(body->number), description.model, destination);
        return {};
    }
  }

 private:
  Status ImportStages(std::string_view bytes, const Description& description,
                      Destination destination) {
    SL_ASSIGN(const Message pipeline, Message::Parse(bytes));
    const std::vector<std::string_view> models = pipeline.All(fields::pipeline::kModels);
    const std::vector<std::string_view> given = pipeline.All(fields::pipeline::kNames);
    std::vector<std::string> names(given.begin(), given.end());
    names.resize(models.size());
    return ImportPipeline(
        &description.model, names,
        [&](size_t i, Destination stage) { return Import(models[i], stage); }, destination);
  }

  const ModelFile& source_;
  ProgramLayout* layout_;
};

}  // namespace

bool LooksLikeModel(std::string_view bytes) {
  Field field;
  if (!TakeField(bytes, field) || field.number != kSpecificationVersion ||
      field.encoding != Field::Encoding::kVarint) {
    return false;
  }
  // ONNX has its producer's name where Core ML has the description. That starts with an input, or
  // with the functions.
  if (bytes.starts_with('\x12')) {
    const auto length_end =
        std::find_if(bytes.begin() + 1, bytes.end(), [](char c) { return (c & 0x80) == 0; });
    const std::string_view description(length_end, bytes.end());
    if (description.size() > 1 && description[0] != 0 &&
        (description[1] == '\x0a' || description[1] == '\xa2')) {
      return true;
    }
  }
  while (TakeField(bytes, field) &&
         (field.number == kDescription || field.number == kIsUpdatable)) {
  }
  return field.number >= kFirstType;
}

Status ImportModel(const ModelFile& source, Destination destination, ProgramLayout* layout) {
  return ModelImporter(source, layout).Import(source.file->bytes(), destination);
}

Status ImportEmbeddedModel(std::string_view bytes, const ModelFile& source,
                           Destination destination) {
  return ModelImporter(source, nullptr).Import(bytes, destination);
}

}  // namespace seamline::coreml
