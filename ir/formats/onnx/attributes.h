// The attributes of ONNX nodes as the IR's.
#pragma once

#include <optional>
#include <string_view>

#include "ir/attribute.h"
#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline::onnx {

// A number, a string or a list of them; null for tensors, graphs and types.
std::optional<Attribute> ReadPlainAttribute(const pb::AttributeProto& attribute);

pb::AttributeProto WritePlainAttribute(std::string_view name, const Attribute& value);
pb::AttributeProto WriteTensorAttribute(std::string_view name, pb::TensorProto tensor);

// Any attribute that a Constant node may have.
Result<Tensor> ReadTensorAttribute(const pb::AttributeProto& attribute, TensorReader& tensors);

}  // namespace seamline::onnx
