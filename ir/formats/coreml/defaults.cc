#include "ir/formats/coreml/defaults.h"

#include <algorithm>
#include <optional>
#include <string>

namespace seamline::coreml {
namespace {

// The op table has no default for a parameter that older opsets lack.
std::optional<Attribute> LaterDefault(std::string_view name, std::string_view opset) {
  if (opset >= "ios16" && name == "batch_dims") return int64_t{0};
  if (opset >= "ios16" && (name == "sort" || name == "return_indices")) return true;
  if (opset >= "ios17" && name == "validate_indices") return false;
  if (opset >= "ios17" && name == "output_indices_dtype") return std::string("int32");
  return std::nullopt;
}

// A float parameter has the type of the data, except for crop_resize's scale. In fp16, a tiny
// epsilon must not become 0.
Tensor ToParameter(const Attribute& value, std::string_view name, DType data) {
  const double* number = std::get_if<double>(&value);
  const bool follows = name == "constant_val" || (data == DType::kFp16 && name != "spatial_scale");
  if (number == nullptr || !follows) return ToTensor(value);
  constexpr double kSmallestHalf = 0x1p-24;
  return Tensor::FromDoubles(Type::Scalar(data),
                             {*number > 0 ? std::max(*number, kSmallestHalf) : *number});
}

}  // namespace

std::vector<std::pair<std::string_view, Tensor>> OmittedParameters(const OpView& op,
                                                                   std::string_view opset) {
  std::vector<std::pair<std::string_view, Tensor>> omitted;
  if (op.info() == nullptr) return omitted;
  for (const Param& param : op.info()->params) {
    const std::string_view name = param.name.str();
    if (op.Input(name).valid()) continue;
    std::optional<Attribute> value = op.Get(name);
    if (!value) value = LaterDefault(name, opset);
    if (!value && name == "output_dtype" && op.kind() == OpKind::kReduce && opset >= "ios17") {
      value = std::string("int32");
    }
    if (!value && name == "pad_value" && op.type() == "mil.crop_resize" && opset >= "ios16") {
      value = 0.0;
    }
    if (const Type& weight = op.InputType("weight");
        name == "bias" && op.type() == "mil.linear" && weight.rank() == 2 && weight.is_static()) {
      const std::vector<double> zeros(static_cast<size_t>(weight.dims[0]));
      omitted.emplace_back(
          name, Tensor::FromDoubles(Type::Tensor(weight.dtype, {weight.dims[0]}), zeros));
    }
    if (value) omitted.emplace_back(name, ToParameter(*value, name, op.InputType("x").dtype));
  }
  return omitted;
}

}  // namespace seamline::coreml
