#include "ir/formats/coreml/description_writer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/description.pb.h"
#include "ir/formats/coreml/wire.h"

namespace seamline::coreml {
namespace {

using Features = google::protobuf::RepeatedPtrField<pb::FeatureDescription>;

// An input with unknown sizes that declares no shapes may have any size there.
FlexibleInput AnySize(const Type& type) {
  FlexibleInput flexible;
  for (const int64_t dim : type.dims) flexible.ranges.push_back({dim < 0 ? 1 : dim, dim});
  return flexible;
}

void SetFlexibleShapes(pb::ArrayFeatureType& array, const FlexibleInput& flexible) {
  Dims shape = flexible.enumerated.empty() ? Dims() : flexible.enumerated.front();
  for (const Dims& allowed : flexible.enumerated) {
    array.mutable_enumerated_shapes()->add_shapes()->mutable_shape()->Add(allowed.begin(),
                                                                          allowed.end());
  }
  for (const FlexibleInput::Range& range : flexible.ranges) {
    if (!flexible.enumerated.empty()) break;
    pb::SizeRange& sizes = *array.mutable_shape_range()->add_size_ranges();
    sizes.set_lower_bound(static_cast<uint64_t>(range.lower));
    sizes.set_upper_bound(range.upper);
    shape.push_back(range.lower);
  }
  shape = flexible.default_shape.value_or(shape);
  array.mutable_shape()->Assign(shape.begin(), shape.end());
}

// `flexible` is null for an output, whose shape Core ML need not know.
Status UpdateArray(pb::ArrayFeatureType& array, const Type& type, const FlexibleInput* flexible) {
  const std::optional<int32_t> code = ArrayTypeCode(type.dtype);
  if (!code || type.kind == TypeKind::kList || (flexible != nullptr && type.rank() < 1)) {
    return Fail("is {}, but Core ML takes and gives only arrays of fp16, fp32, int8 or int32",
                type.ToString());
  }
  array.set_data_type(*code);
  if (type.is_static()) {
    array.clear_enumerated_shapes();
    array.clear_shape_range();
    array.mutable_shape()->Assign(type.dims.begin(), type.dims.end());
  } else if (flexible != nullptr && !array.has_enumerated_shapes() && !array.has_shape_range()) {
    SetFlexibleShapes(array, *flexible);
  }
  return {};
}

Status UpdateImage(pb::ImageFeatureType& image, const Type& type, const Type& before) {
  if (type.rank() != 4 || type.dtype != before.dtype) {
    return Fail("is an image, so it cannot become {}", type.ToString());
  }
  if (!type.is_static()) return {};
  image.set_height(type.dims[2]);
  image.set_width(type.dims[3]);
  image.clear_enumerated_sizes();
  image.clear_image_size_range();
  return {};
}

class InterfaceWriter {
 public:
  InterfaceWriter(const Module& module, const DescribedFunction& function, const Interface& before)
      : module_(module), function_(function) {
    for (const Feature& feature : llvm::concat<const Feature>(before.inputs, before.outputs)) {
      old_types_[feature.name] = feature.type;
    }
  }

  // For a ModelDescription or a FunctionDescription.
  template <typename Generated>
  Status Update(Generated& message) {
    std::vector<Port> inputs;
    std::vector<Port> states;
    for (const Port& port : function_.written->arguments) {
      (module_[port.value].type.kind == TypeKind::kState ? states : inputs).push_back(port);
    }
    SL_TRY(UpdateAll(*message.mutable_input(), inputs, "input"));
    SL_TRY(UpdateAll(*message.mutable_state(), states, "state"));
    SL_TRY(UpdateAll(*message.mutable_output(), function_.written->results, "output"));
    if (llvm::none_of(function_.written->results, [&](const Port& port) {
          return port.name == message.predicted_feature_name();
        })) {
      message.clear_predicted_feature_name();
      message.clear_predicted_probabilities_name();
    }
    return {};
  }

 private:
  // Features that stay keep their order, which is that of the generated Swift interface.
  Status UpdateAll(Features& features, const std::vector<Port>& ports, std::string_view role) {
    llvm::StringMap<ValueId> left;
    for (const Port& port : ports) left[port.name] = port.value;
    Features updated;
    const auto add = [&](const pb::FeatureDescription& feature) -> Status {
      const ValueId value = std::exchange(left[feature.name()], ValueId());
      if (!value.valid()) return {};
      const Status status = UpdateOne(*updated.Add() = feature, value, role == "output");
      if (!status.ok()) return Fail("the {} '{}' {}", role, feature.name(), status.error().message);
      return {};
    };
    for (const pb::FeatureDescription& feature : features) SL_TRY(add(feature));
    for (const Port& port : ports) {
      pb::FeatureDescription feature;
      feature.set_name(port.name);
      SL_TRY(add(feature));
    }
    features.Swap(&updated);
    return {};
  }

  Status UpdateOne(pb::FeatureDescription& feature, ValueId value, bool is_output) const {
    const Type& type = module_[value].type;
    const auto declared = std::ranges::find(*function_.flexible, value, &FlexibleInput::value);
    const bool is_declared = declared != function_.flexible->end() &&
                             !(declared->ranges.empty() && declared->enumerated.empty());
    const FlexibleInput flexible = is_declared ? *declared : AnySize(type);
    const bool is_new = !feature.has_type();
    pb::FeatureType& kind = *feature.mutable_type();
    if (type.kind == TypeKind::kState) {
      return UpdateArray(*kind.mutable_state_type()->mutable_array_type(), type, &flexible);
    }
    if (kind.has_image_type()) {
      return UpdateImage(*kind.mutable_image_type(), type, old_types_.lookup(feature.name()));
    }
    // What is left is a classifier's label or probabilities.
    if (!is_new && !kind.has_multi_array_type()) return {};
    return UpdateArray(*kind.mutable_multi_array_type(), type, is_output ? nullptr : &flexible);
  }

  const Module& module_;
  const DescribedFunction& function_;
  llvm::StringMap<Type> old_types_;
};

}  // namespace

Result<std::string> WriteDescription(const Module& module, std::string_view before,
                                     const std::vector<DescribedFunction>& functions,
                                     std::string_view default_function) {
  pb::ModelDescription message;
  SL_TRY(ParseInto(before, message));
  SL_ASSIGN(const Description old, ReadDescription(before));
  if (!default_function.empty()) message.set_default_function_name(std::string(default_function));
  for (const DescribedFunction& function : functions) {
    InterfaceWriter writer(module, function, old.Of(function.name));
    if (message.default_function_name().empty()) {
      SL_TRY(writer.Update(message));
      continue;
    }
    auto& listed = *message.mutable_functions();
    const auto found =
        llvm::find_if(listed, [&](const auto& f) { return f.name() == function.name; });
    pb::FunctionDescription& described = found != listed.end() ? *found : *listed.Add();
    described.set_name(function.name);
    SL_TRY(writer.Update(described));
  }
  return message.SerializeAsString();
}

Result<std::string> ListFunctions(std::string_view before,
                                  const std::vector<std::pair<std::string, std::string>>& sources) {
  pb::ModelDescription message;
  SL_TRY(ParseInto(before, message));
  pb::FunctionDescription only;
  only.mutable_input()->Swap(message.mutable_input());
  only.mutable_state()->Swap(message.mutable_state());
  only.mutable_output()->Swap(message.mutable_output());
  if (message.has_predicted_feature_name()) {
    only.set_predicted_feature_name(message.predicted_feature_name());
    only.set_predicted_probabilities_name(message.predicted_probabilities_name());
  }
  message.clear_predicted_feature_name();
  message.clear_predicted_probabilities_name();
  google::protobuf::RepeatedPtrField<pb::FunctionDescription> old;
  old.Swap(message.mutable_functions());
  for (const auto& source : sources) {
    const auto found = llvm::find_if(old, [&](const auto& f) { return f.name() == source.second; });
    (*message.add_functions() = found != old.end() ? *found : only).set_name(source.first);
  }
  return message.SerializeAsString();
}

Result<std::string> DescriptionOfFunction(std::string_view before, std::string_view function) {
  pb::ModelDescription message;
  SL_TRY(ParseInto(before, message));
  for (const pb::FunctionDescription& described : message.functions()) {
    if (described.name() != function) continue;
    *message.mutable_input() = described.input();
    *message.mutable_state() = described.state();
    *message.mutable_output() = described.output();
    message.set_predicted_feature_name(described.predicted_feature_name());
    message.set_predicted_probabilities_name(described.predicted_probabilities_name());
  }
  message.clear_functions();
  message.clear_default_function_name();
  return message.SerializeAsString();
}

}  // namespace seamline::coreml
