// The `coreml` dialect: the Core ML model types that are not networks or pipelines. Each is one op,
// as in coreml.nonMaximumSuppression.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/ops/op_info.h"

namespace seamline {

std::span<const OpInfo> CoreMlOps();

// `number` is the type's field in the Model message.
bool IsWholeModelType(uint32_t number);
// "glmClassifier", or "modelType1234" for a type that is newer than this table.
std::string ModelTypeName(uint32_t number);

}  // namespace seamline
