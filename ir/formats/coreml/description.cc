#include "ir/formats/coreml/description.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/formats/coreml/description.pb.h"
#include "ir/formats/coreml/wire.h"

namespace seamline::coreml {
namespace {

constexpr auto kArrayTypes = std::to_array<std::pair<int32_t, DType>>({
    {65552, DType::kFp16},
    {65568, DType::kFp32},
    {65600, DType::kFp64},
    {131080, DType::kInt8},
    {131104, DType::kInt32},
});

template <typename Size>
int64_t ToDim(Size size) {
  return std::max(static_cast<int64_t>(size), kUnknownDim);
}

template <typename Sizes>
Dims ToDims(const Sizes& sizes) {
  Dims dims;
  for (const int64_t size : sizes) dims.push_back(ToDim(size));
  return dims;
}

FlexibleInput::Range ToRange(const pb::SizeRange& range) {
  return {std::max<int64_t>(ToDim(range.lower_bound()), 0), ToDim(range.upper_bound())};
}

// Sets the feature's type to what all of its shapes have in common.
void SetShapes(Feature& feature, DType dtype, Dims shape, FlexibleInput flexible) {
  if (shape.empty() && !flexible.enumerated.empty()) shape = flexible.enumerated.front();
  if (shape.empty()) {
    for (const FlexibleInput::Range& range : flexible.ranges) shape.push_back(range.lower);
  }
  feature.type = shape.empty() ? Type::Unranked(dtype) : Type::Tensor(dtype, shape);
  if (flexible.ranges.size() != shape.size()) flexible.ranges.clear();
  if (flexible.ranges.empty() && flexible.enumerated.empty()) return;

  for (size_t i = 0; i < shape.size(); ++i) {
    const auto differs = [&](const Dims& other) {
      return other.size() != shape.size() || other[i] != shape[i];
    };
    if (llvm::any_of(flexible.enumerated, differs) ||
        (!flexible.ranges.empty() && flexible.ranges[i].lower != flexible.ranges[i].upper)) {
      feature.type.dims[i] = kUnknownDim;
    }
  }
  flexible.default_shape = std::move(shape);
  feature.flexible = std::move(flexible);
}

void ReadArray(const pb::ArrayFeatureType& array, Feature& feature) {
  FlexibleInput flexible;
  for (const auto& shape : array.enumerated_shapes().shapes()) {
    flexible.enumerated.push_back(ToDims(shape.shape()));
  }
  for (const auto& range : array.shape_range().size_ranges()) {
    flexible.ranges.push_back(ToRange(range));
  }
  DType dtype = DType::kUnknown;
  for (const auto& [code, known] : kArrayTypes) {
    if (code == array.data_type()) dtype = known;
  }
  SetShapes(feature, dtype, ToDims(array.shape()), std::move(flexible));
}

void ReadImage(const pb::ImageFeatureType& image, Feature& feature) {
  constexpr int32_t kGrayscale = 10;
  constexpr int32_t kGrayscaleFp16 = 40;
  const bool half = image.color_space() == kGrayscaleFp16;
  const int64_t channels = half || image.color_space() == kGrayscale ? 1 : 3;
  FlexibleInput flexible;
  for (const auto& size : image.enumerated_sizes().sizes()) {
    flexible.enumerated.push_back({1, channels, ToDim(size.height()), ToDim(size.width())});
  }
  if (image.has_image_size_range()) {
    flexible.ranges = {{1, 1},
                       {channels, channels},
                       ToRange(image.image_size_range().height_range()),
                       ToRange(image.image_size_range().width_range())};
  }
  feature.is_image = true;
  SetShapes(feature, half ? DType::kFp16 : DType::kFp32,
            {1, channels, ToDim(image.height()), ToDim(image.width())}, std::move(flexible));
}

Feature ReadFeature(const pb::FeatureDescription& description) {
  Feature feature{.name = description.name(), .type = {.kind = TypeKind::kOpaque}};
  const pb::FeatureType& type = description.type();
  feature.is_optional = type.is_optional();
  if (type.has_int64_type()) feature.type = Type::Scalar(DType::kInt64);
  if (type.has_double_type()) feature.type = Type::Scalar(DType::kFp64);
  if (type.has_string_type()) feature.type = Type::Scalar(DType::kString);
  if (type.has_image_type()) ReadImage(type.image_type(), feature);
  if (type.has_multi_array_type()) ReadArray(type.multi_array_type(), feature);
  if (type.has_state_type()) {
    ReadArray(type.state_type().array_type(), feature);
    feature.type.kind = TypeKind::kState;
  }
  return feature;
}

template <typename Generated>
Interface ReadInterface(const Generated& message, std::string function) {
  Interface interface{.function = std::move(function)};
  for (const auto& feature : message.input()) interface.inputs.push_back(ReadFeature(feature));
  for (const auto& feature : message.state()) interface.states.push_back(ReadFeature(feature));
  for (const auto& feature : message.output()) interface.outputs.push_back(ReadFeature(feature));
  return interface;
}

}  // namespace

const Interface& Description::Of(std::string_view function) const {
  const auto found = std::ranges::find(functions, function, &Interface::function);
  return found != functions.end() ? *found : model;
}

Result<Description> ReadDescription(std::string_view bytes) {
  pb::ModelDescription message;
  SL_TRY(ParseInto(bytes, message));
  if (message.functions_size() > kMaxFunctions) {
    return Fail("describes more than {} functions", kMaxFunctions);
  }
  Description description{.model = ReadInterface(message, ""),
                          .default_function = message.default_function_name()};
  for (const pb::FunctionDescription& function : message.functions()) {
    description.functions.push_back(ReadInterface(function, function.name()));
  }
  for (const Feature& input : description.model.inputs) {
    if (input.type.rank() > kMaxRank) {
      return Fail("the input '{}' has more than {} dimensions", input.name, kMaxRank);
    }
  }
  return description;
}

void DescribeInputs(const Interface& interface, BlockId body, const Destination& destination,
                    bool with_shapes) {
  const Module& module = destination.module();
  llvm::StringMap<ValueId> arguments;
  for (const ValueId argument : module[body].arguments) arguments[module[argument].name] = argument;

  std::vector<std::string> images;
  std::vector<std::string> optional;
  for (const Feature& input : interface.inputs) {
    const ValueId argument = arguments.lookup(input.name);
    if (!argument.valid()) continue;
    if (input.is_image) images.push_back(input.name);
    if (input.is_optional) optional.push_back(input.name);
    const Type& type = module[argument].type;
    if (with_shapes && input.flexible && !type.is_static() && type.rank() == input.type.rank()) {
      FlexibleInput flexible = *input.flexible;
      flexible.value = argument;
      destination.AddFlexibleInput(std::move(flexible));
    }
  }
  if (!images.empty()) destination.attributes().Set("image_inputs", std::move(images));
  if (!optional.empty()) destination.attributes().Set("optional_inputs", std::move(optional));

  std::vector<std::string> image_outputs;
  for (const Feature& output : interface.outputs) {
    if (output.is_image) image_outputs.push_back(output.name);
  }
  if (!image_outputs.empty()) destination.attributes().Set("image_outputs", image_outputs);
}

std::optional<int32_t> ArrayTypeCode(DType dtype) {
  for (const auto& [code, known] : kArrayTypes) {
    if (known == dtype) return code;
  }
  return std::nullopt;
}

}  // namespace seamline::coreml
