#include "ir/ops/nn/model_types.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace seamline {
namespace {

struct ModelType {
  uint32_t number;
  std::string_view name;
};

constexpr auto kModelTypes = std::to_array<ModelType>({
    {300, "glmRegressor"},
    {301, "supportVectorRegressor"},
    {302, "treeEnsembleRegressor"},
    {304, "bayesianProbitRegressor"},
    {400, "glmClassifier"},
    {401, "supportVectorClassifier"},
    {402, "treeEnsembleClassifier"},
    {404, "kNearestNeighborsClassifier"},
    {501, "itemSimilarityRecommender"},
    {555, "customModel"},
    {556, "linkedModel"},
    {560, "classConfidenceThresholding"},
    {600, "oneHotEncoder"},
    {601, "imputer"},
    {602, "featureVectorizer"},
    {603, "dictVectorizer"},
    {604, "scaler"},
    {606, "categoricalMapping"},
    {607, "normalizer"},
    {609, "arrayFeatureExtractor"},
    {610, "nonMaximumSuppression"},
    {900, "identity"},
    {2000, "textClassifier"},
    {2001, "wordTagger"},
    {2002, "visionFeaturePrint"},
    {2003, "soundAnalysisPreprocessing"},
    {2004, "gazetteer"},
    {2005, "wordEmbedding"},
    {2006, "audioFeaturePrint"},
    {3000, "serializedModel"},
});

// One op stands for a whole model, and the sizes of its ends say nothing of its work.
std::optional<double> UnknownWork(const OpView& /*op*/) { return std::nullopt; }

}  // namespace

std::span<const OpInfo> CoreMlOps() {
  static const std::vector<OpInfo> ops = [] {
    std::vector<OpInfo> table;
    table.reserve(kModelTypes.size());
    for (const ModelType& type : kModelTypes) {
      table.push_back({.type = Symbol(fmt::format("coreml.{}", type.name)),
                       .params = Signature("inputs..."),
                       .work = UnknownWork});
    }
    return table;
  }();
  return ops;
}

bool IsWholeModelType(uint32_t number) {
  return std::ranges::count(kModelTypes, number, &ModelType::number) > 0;
}

std::string ModelTypeName(uint32_t number) {
  const auto found = std::ranges::find(kModelTypes, number, &ModelType::number);
  return found != kModelTypes.end() ? std::string(found->name) : fmt::format("modelType{}", number);
}

}  // namespace seamline
