// The types and constant values of an ML Program, as protobuf bytes: the reverse of mil_values.h.
#pragma once

#include <string>
#include <string_view>

#include "ir/formats/coreml/weight_writer.h"
#include "ir/support/result.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline::coreml {

// A ValueType, and a NamedValueType.
Result<std::string> EncodeType(const Type& type);
Result<std::string> EncodeNamedType(std::string_view name, const Type& type);

// A Value: with its elements, in a weight file, or as a list of scalars.
Result<std::string> EncodeImmediate(const Tensor& tensor);
Result<std::string> EncodeBlob(const Type& type, const BlobReference& blob);
Result<std::string> EncodeList(const Tensor& tensor);

}  // namespace seamline::coreml
